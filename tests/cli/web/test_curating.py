"""Keeping a team's memory true: retiring, replacing, tidying, and seeing who did what.

Each test runs twice: as it is, and with slow replies and a double click on every button.
"""

import pytest
from playwright.sync_api import expect

from tests.builders import sync, texts
from tests.cli.test_unasked import Session
from tests.cli.web.driving import at_rest, choose, go, hears, item, key, visit
from tests.program import Computer
from tests.repositories import needs_git, repository, write

pytestmark = needs_git

SHOP = "example.com/acme/shop"


@pytest.fixture(scope="module")
def computer(team):
    computer = Computer(team[0].home.parent, "a1")
    computer.cwd = repository(computer.cwd / "shop", origin=f"https://{SHOP}")
    write(computer.cwd, {"src/rates.py": ""}, commit=True)
    return computer


@pytest.fixture
def page(emptied_tab):
    return emptied_tab


def test_one_key_retires_an_entry_and_another_brings_it_back(page, a):
    id = a.remember("We use the old wiki", scope="team").id
    a.remember("The next one", created_at="1d")
    expect(page.locator(".entry")).to_have_count(2)
    item(page, "old wiki").focus()

    key(page, "r")
    hears(page, "Retired")
    assert a.get(id).retired
    key(page, "u")

    expect(item(page, "old wiki")).to_be_focused()
    assert not a.get(id).retired


def test_an_edit_is_undone_and_the_entry_is_confirmed(page, a, press):
    id = a.remember("Lunch is at noon", tags=["food"]).id
    press(item(page, "Lunch"), "Edit")
    page.get_by_label("Text", exact=True).fill("Lunch is at one")
    page.get_by_label("Tags", exact=True).fill("office")
    press(page, "Save")
    hears(page, "Saved")

    press(page, "Undo")
    hears(page, "The edit is undone")
    choose(item(page, "at noon"), "Confirm", press)

    expect(item(page, "at noon")).to_contain_text("Confirmed")
    assert (a.get(id).tags, a.get(id).confirmed) == (["food"], True)


def test_a_retired_entry_is_found_with_its_reason_and_can_be_brought_back(page, a, press):
    a.remember("We use the old wiki")
    choose(item(page, "old wiki"), "Retire with a reason", press)
    page.get_by_label("Reason").fill("It was shut down")
    press(page.locator(".editor"), "Retire")

    press(page, "is:retired")
    expect(item(page, "old wiki")).to_contain_text("Retired by a: It was shut down")
    press(page, "Bring back")
    hears(page, "Brought back")
    press(page, "Undo")

    expect(item(page, "old wiki")).to_contain_text("Retired by a: It was shut down")
    press(page, "Stop filtering by is:retired")


def test_a_replacement_keeps_the_audience_and_labels_and_can_be_undone(page, a, press):
    old = a.remember("We build with Node 20", scope="team", tags=["build"], repo=SHOP)
    press(item(page, "Node 20"), "Replace")
    page.get_by_label("What holds now").fill("We build with Node 22")
    press(page.locator(".editor"), "Replace")

    expect(page.locator(".entry > .text")).to_have_text(["We build with Node 22"])
    [new] = a.list()
    assert (new.scope, new.tags, new.repo) == ("team", ["build"], SHOP)
    assert a.get(old.id).replaced_by == [new.id]

    press(page, "Undo")
    expect(page.locator(".entry > .text")).to_have_text(["We build with Node 20"])


def test_a_move_is_undone_but_an_undo_overwrites_no_later_change(page, a):
    id = a.remember("Prices are in cents").id
    a.remember("Something about the shop", repo=SHOP)

    def move():
        item(page, "Prices").focus()
        key(page, "m")
        page.get_by_label("Repository", exact=True).fill("shop")
        key(page, "Enter")
        hears(page, f"Moved to {SHOP}")

    move()
    key(page, "u")
    hears(page, "Made global")
    move()
    a.edit(id, "Prices are in euros")
    key(page, "u")

    hears(page, "has changed meanwhile")
    assert (a.get(id).text, a.get(id).repo) == ("Prices are in euros", SHOP)


def test_disputes_are_settled_either_way_among_the_contested(page, a, b, computer):
    kept = a.remember("Deploy on Tuesdays", scope="team", pinned=True)
    lost = a.remember("Reviews take a day", scope="team", pinned=True)
    sync(a, b)
    agent = b.as_caller(computer.cwd, "codex").caller
    agent.remember("Deploy on Fridays", scope="team", replaces=kept.id)
    agent.remember("Reviews take an hour", scope="team", replaces=lost.id)
    sync(a, b)
    go(page, "Contested")
    expect(page.locator("#contested-count")).to_have_text("2")
    expect(item(page, "Tuesdays")).to_contain_text("Disputed by b's agent codex")

    key(page, "j")
    key(page, "c")
    hears(page, "The other side of the dispute is retired")
    key(page, "r")

    expect(page.get_by_text("Nothing is contested")).to_be_visible()
    assert texts(a) == ["Deploy on Tuesdays", "Reviews take an hour"]


def test_tidy_shows_pairs_side_by_side_and_each_takes_one_key(page, a):
    older = a.remember("The cache for product pages expires after 10 minutes")
    newer = a.remember("The cache for product pages expires after 2 minutes")
    a.remember("Never edit <i>src/gone.py</i> or src/gone.py by hand", repo=SHOP)
    go(page, "Tidy")
    expect(item(page, "The cache")).to_be_focused()
    left, right = (side.bounding_box() for side in item(page, "The cache").locator(".side").all())
    assert left["y"] == right["y"] and left["x"] < right["x"]
    expect(page.locator("mark")).to_have_text(["10", "2"])
    expect(page.locator("main i")).to_have_count(0)

    key(page, "r")
    expect(item(page, "src/gone.py is missing")).to_be_focused()
    assert a.get(older.id).replaced_by == [newer.id]
    key(page, "u")
    expect(item(page, "The cache")).to_be_focused()
    key(page, "c")
    expect(item(page, "src/gone.py is missing")).to_be_focused()
    key(page, "r")

    expect(page.get_by_text("Nothing to tidy")).to_be_visible()
    assert [entry.confirmed for entry in a.list()] == [True, True]


def test_activity_tells_people_from_their_agents(page, a, b, computer):
    a.remember("From long ago", created_at="20d")
    id = b.remember("Written by hand", scope="team").id
    b.as_caller(computer.cwd, "codex").caller.retire(id, reason="It has changed")
    sync(a, b)
    go(page, "Activity")
    events = page.locator(".event", has_text="Written by hand").locator(".byline")
    expect(events).to_have_text(["codex for b retired", "b added"])
    expect(item(page, "long ago")).to_have_count(0)

    page.get_by_role("radio", name="Agents").check()
    expect(events).to_have_text(["codex for b retired"])
    page.get_by_role("radio", name="People").check()
    page.get_by_role("radio", name="30 days").check()
    expect(item(page, "long ago")).to_be_visible()
    page.get_by_role("button", name="b added").click()

    expect(item(page, "long ago")).to_have_count(0)
    expect(events).to_have_text(["b added"])


def test_an_entry_shows_its_files_and_use_and_a_session_what_it_was_given(page, a, computer):
    a.remember("Never edit src/rates.py by hand", repo=SHOP)
    assert Session(a.home, computer.cwd).reads("src/rates.py")
    expect(item(page, "Never edit")).to_contain_text("given to agents 1")
    expect(page.locator(".file")).to_have_text(["src/rates.py"])

    visit(page, "session/s1")

    expect(item(page, "Given for the file")).to_contain_text("Never edit src/rates.py by hand")


def test_the_team_switch_shows_and_writes_to_the_chosen_team_alone(page, a, computer, press):
    name = f"client{len(a.teams.list())}"  # The home keeps the team of an earlier run.
    a.teams.create(name)
    client = a.as_caller(computer.cwd, team=name)
    client.remember("The client's fact", scope="team")
    a.remember("Our fact", scope="team")
    a.remember("My note")
    rows = page.locator(".entry > .text")
    expect(rows).to_have_text(["My note", "Our fact"])

    page.get_by_role("combobox", name="Team").select_option(name)
    expect(rows).to_have_text(["My note", "The client's fact"])
    choose(item(page, "My note"), "Share", press)
    expect(page.get_by_role("dialog")).to_contain_text(f"Share this with the team “{name}”?")
    press(page.get_by_role("dialog"), "Share")
    hears(page, f"Shared with the team “{name}”")
    at_rest(page)
    client.remember("Written meanwhile", scope="team")

    expect(item(page, "Written meanwhile")).to_be_visible()
    assert texts(a, scope="team") == ["Our fact"]
    page.get_by_role("combobox", name="Team").select_option("first")
    expect(item(page, "Our fact")).to_be_visible()
