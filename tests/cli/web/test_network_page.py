"""The Network view, for a peer that was never met and on a computer that has been removed."""

from playwright.sync_api import expect

from tests.builders import join, sync
from tests.cli.web.serving import running_ui
from tests.program import Computer


def test_it_says_what_is_known_through_others_and_then_that_it_was_removed(browser, homes):
    hub, a = homes.team("h", "a")
    join(b := homes.open("b"), hub)
    sync(a, hub)
    with running_ui(Computer(homes.folder, "a1")) as ui, browser.new_page() as page:
        ui.take_link(page.goto)
        page.get_by_role("link", name="Network").click()
        row = page.locator("ul.rows li", has_text="b1")
        expect(row).to_contain_text("not known")

        sync(b, hub)
        sync(a, hub)
        expect(row).to_contain_text("up to date")
        expect(row).to_contain_text("last heard from through others")

        hub.network.remove("a")
        sync(a, hub)
        expect(page.get_by_text("lorelog leave")).to_be_visible()
        expect(row).to_have_count(0)
