"""The page in headless Chromium, over a home with 10,000 entries. The tests share that home."""

import re
import webbrowser
from queue import SimpleQueue

import pytest
from playwright.sync_api import expect

from bench.facts import facts
from lorelog import NotFoundError
from lorelog.drafts.draft import Evidence, Source
from lorelog.memory.internals import replica_of
from lorelog_cli.web.sign_in import opened_in_browser
from tests.builders import files_holding, sync, texts
from tests.cli.web.driving import choose, contest, go, hears, item, key, press, visit
from tests.hooks import Agent
from tests.program import eventually
from tests.tokens import github_token

LOADED_ENTRIES = 10_000


@pytest.fixture(scope="module", autouse=True)
def _loaded(team):
    team[0].remember_many(fact.for_lorelog() | {"scope": "me"} for fact in facts(LOADED_ENTRIES))


def test_the_link_is_not_left_in_the_address_and_no_cookie_is_set(page, ui):
    page.reload()

    expect(page.locator(".entry")).to_have_count(50)
    assert (page.url, page.context.cookies()) == (f"{ui.origin}/", [])


def test_the_file_that_is_opened_leads_to_the_page_and_a_stranger_sees_nothing(
    browser, ui, monkeypatch
):
    opened = SimpleQueue()
    monkeypatch.setattr(webbrowser, "open", opened.put)

    with browser.browser.new_page() as page:
        page.goto(ui.origin)
        expect(page.get_by_text("This browser has not been let in")).to_be_visible()
        expect(page.locator(".entry")).to_have_count(0)
        with opened_in_browser(ui.link):
            ui.take_link(lambda _: page.goto(opened.get(), wait_until="commit"))
        expect(page.locator(".entry")).to_have_count(50)


def test_a_line_is_added_found_pinned_and_shared(page, a):
    page.get_by_label("New memory", exact=True).fill("The kiln cools overnight")
    page.get_by_label("Tags of the new memory").fill("pottery, safety")
    press(page, "Remember")
    hears(page, "Remembered for you only, globally")
    expect(page.get_by_label("New memory", exact=True)).to_be_focused()

    page.get_by_role("searchbox").fill("kilns")
    expect(page.locator(".entry .text")).to_have_text(["The kiln cools overnight"])
    choose(item(page, "kiln"), "Pin")
    expect(item(page, "kiln")).to_contain_text("Pinned")
    choose(item(page, "kiln"), "Share")
    press(page.get_by_role("dialog"), "Share")
    hears(page, "Shared")

    (entry,) = a.list(tags=["pottery"])
    assert (entry.scope, entry.tags, entry.pinned) == ("team", ["pottery", "safety"], True)


def test_the_list_is_paged_and_a_tag_narrows_it(page, a):
    a.remember("Glaze needs two coats", tags=["glaze"])
    expect(item(page, "Glaze")).to_be_visible()

    press(page, "Next")
    expect(page.locator(".entry .text")).to_have_text([e.text for e in a.list(limit=100)[50:]])
    press(page, "Previous")
    press(item(page, "Glaze"), "#glaze")
    expect(page.locator(".entry")).to_have_count(1)


def test_a_secret_is_refused_in_one_line_and_what_was_typed_stays(page, a):
    token, field = github_token(), page.get_by_label("New memory", exact=True)

    field.fill(f"use {token}")
    field.press("Enter")

    expect(page.locator(".composer .problem")).to_contain_text("this looks like a secret")
    expect(field).to_have_value(f"use {token}")
    assert files_holding(a.home, token) == []


def test_a_long_entry_is_edited_whole_and_an_earlier_version_can_be_put_back(page, a):
    text = "Ferry times\n" + "and so on " * 200
    id = a.remember(text, tags=["old"]).id

    press(item(page, "Ferry times"), "Edit")
    expect(page.get_by_label("Text", exact=True)).to_have_value(text)
    page.get_by_label("Text", exact=True).fill("Ferry leaves at nine")
    page.get_by_label("Tags", exact=True).fill("new")
    press(page, "Save")
    item(page, "Ferry leaves").get_by_role("link", name="Open").click()
    expect(page.locator(".timeline .text")).to_have_text(["Ferry leaves at nine", text])
    assert a.get(id).tags == ["new"]

    press(page, "Use this text")
    eventually(lambda: a.get(id).text == text)


def test_an_edit_from_a_stale_view_shows_the_newer_text_before_replacing_it(page, a):
    id = a.remember("Lunch is at noon").id
    press(item(page, "Lunch"), "Edit")
    page.get_by_label("Text", exact=True).fill("Lunch is at one")
    a.edit(id, "Lunch is cancelled")

    press(page, "Save")
    expect(page.locator(".editor .problem")).to_contain_text("Lunch is cancelled")
    assert a.get(id).text == "Lunch is cancelled"

    press(page, "Save")
    eventually(lambda: a.get(id).text == "Lunch is at one")


def test_forgetting_asks_first_and_leaves_the_text_nowhere(page, a):
    id = a.remember("The walrus knows the way").id

    choose(item(page, "walrus"), "Forget")
    press(page.get_by_role("dialog"), "Cancel")
    assert a.get(id)
    choose(item(page, "walrus"), "Forget")
    press(page.get_by_role("dialog"), "Forget")

    hears(page, "Forgotten")
    expect(page.locator("body")).not_to_contain_text("walrus")
    assert files_holding(a.home, "walrus knows") == []


def test_writes_of_other_processes_and_peers_show_without_disturbing_the_typing(
    page, a, b, computer
):
    a.remember("Half a thought")
    press(item(page, "Half a thought"), "Edit")
    page.keyboard.type(", and")

    computer.run("remember", "Said in a terminal")
    expect(item(page, "Said in a terminal")).to_be_visible()
    b.remember_many({"text": f"Lantern {number}", "scope": "team"} for number in range(60))
    sync(a, b)
    expect(item(page, "Lantern 59")).to_be_visible()

    page.keyboard.type(" the rest\n")
    eventually(lambda: "Half a thought, and the rest" in texts(a, limit=70))


def test_drafts_are_approved_reworded_and_dismissed(page, a):
    a.propose("Otters hold hands", evidence="they drift apart otherwise")
    for text in ("Herons stand still", "Moles dig", "Geese are friendly"):
        a.propose(text)
    go(page, "Drafts")
    expect(item(page, "Otters")).to_contain_text("they drift apart otherwise")
    expect(page.locator("#drafts-count")).to_have_text("4")

    press(item(page, "Otters"), "Approve for me")
    expect(item(page, "Otters")).to_have_count(0)
    press(item(page, "Herons"), "Approve for the team")
    expect(item(page, "Herons")).to_have_count(0)
    press(item(page, "Geese"), "Dismiss")
    press(item(page, "Moles"), "Reword")
    page.keyboard.type(" at night\n")

    expect(page.get_by_text("No draft waits")).to_be_visible()
    assert [(entry.text, entry.scope) for entry in a.list(limit=3)] == [
        ("Moles dig at night", "me"),
        ("Herons stand still", "team"),
        ("Otters hold hands", "me"),
    ]


def test_an_agents_request_to_forget_a_teammates_entry_is_confirmed(page, a, b):
    id = b.remember("The old wiki is the truth", scope="team").id
    sync(a, b)
    a.delegate.forget(id, agent="codex")
    go(page, "Drafts")

    press(item(page, "old wiki"), "Forget it")
    expect(page.get_by_role("dialog")).to_contain_text("This was written by b.")
    press(page.get_by_role("dialog"), "Forget")

    hears(page, "Forgotten")
    with pytest.raises(NotFoundError):
        a.get(id)


def test_contested_lines_stand_side_by_side_and_are_settled_one_by_one(page, a, b):
    id = contest(
        a, b, "port 1\nstaging\nuser x", "port 2\nstaging\nuser y", "port 3\nstaging\nuser z"
    )
    go(page, "Contested")
    ours, theirs = (page.get_by_role("radio", name=n) for n in ("a1 port 2", "b1 port 3"))
    theirs.check()
    assert ours.bounding_box()["y"] == theirs.bounding_box()["y"]

    page.get_by_role("radio", name="a1 user y").check()
    press(page, "Settle")

    expect(page.get_by_text("Nothing is contested")).to_be_visible()
    assert (a.get(id).text, a.get(id).contested) == ("port 3\nstaging\nuser y", False)


def test_a_session_shows_as_it_is_captured_and_can_be_forgotten(page, a):
    go(page, "Sessions")
    Agent(a.home, "live/1").hears("Why does the heron wait?")

    item(page, "live/1").get_by_role("link").click()
    expect(page.locator(".prompt", has_text="Why does the heron wait?")).to_be_visible()
    press(page, "Forget")
    press(page.get_by_role("dialog"), "Forget")

    expect(page.get_by_text("There is no such session")).to_be_visible()
    assert files_holding(a.home, "heron wait") == []


def test_a_hand_typed_address_with_a_bare_percent_sign_finds_no_session(page):
    visit(page, "session/%")

    expect(page.get_by_text("There is no such session")).to_be_visible()


def test_the_network_shows_a_devices_lag_until_it_syncs(page, a, b):
    sync(a, b)
    a.remember_many({"text": f"News {number}", "scope": "team"} for number in range(3))
    go(page, "Network")
    picture = page.locator(".picture svg")

    expect(picture).to_contain_text(re.compile("b1.*3 behind"))
    sync(a, b)
    expect(picture).to_contain_text(re.compile("b1.*up to date"))


def test_settings_change_unless_a_command_or_a_variable_decides_them(page, a):
    go(page, "Settings")

    page.get_by_label("Let agents start the service").click()
    page.get_by_label("Never share from").fill("example.com/x/y, example.com/x/z")
    page.keyboard.press("Enter")

    eventually(lambda: replica_of(a).settings.read().autostart)
    eventually(lambda: replica_of(a).settings.read().never_share[1:] == ("example.com/x/z",))
    expect(item(page, "LORELOG_EMBEDDER is set")).to_contain_text("keyword")
    expect(item(page, "Send personal entries")).to_contain_text("lorelog config set embed_personal")
    expect(item(page, "Send personal entries").locator("input")).to_have_count(0)


def test_the_keyboard_alone_adds_finds_edits_and_forgets(page, a):
    keys = page.keyboard
    keys.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Next and previous item")
    keys.press("Escape")
    keys.press("7")
    expect(page.get_by_role("heading", name="Network")).to_be_focused()

    keys.type("nQuinces ripen late\n")
    hears(page, "Remembered")
    keys.press("Escape")
    keys.type("/quince")
    expect(page.locator(".entry")).to_have_count(1)
    keys.press("Enter")
    expect(item(page, "Quinces")).to_be_focused()
    key(page, "e")
    keys.type(" in autumn\n")
    expect(item(page, "Quinces ripen late in autumn")).to_be_focused()

    key(page, "x")
    expect(page.get_by_role("dialog")).to_contain_text("Forget this entry?")
    keys.press("Tab")
    keys.press("Enter")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    assert not a.recall("quince")


def test_markup_in_any_stored_field_stays_text_and_fits_a_narrow_screen(page, a, b):
    markup = "<img/src=x/onerror=alert(1)><i>" + "w" * 30
    labels = dict.fromkeys(("agent", "repo", "session"), markup)
    b.network.rename(person=markup, device=markup)
    contested = contest(a, b, "plain", f"{markup} 1", f"{markup} 2")
    details = {"tags": [markup], "metadata": {markup: markup}, **labels}
    a.remember(markup * 5, **details)
    id = a.remember(markup * 5, namespace=markup, **details).id
    evidence = [Evidence(markup, markup)]
    draft = a.drafts.suggest(f"{markup}?", Source.PLUGIN, evidence=evidence, **labels)
    agent = Agent(a.home, markup)
    agent.hears(markup)
    agent.calls(markup, {"command": markup})
    replica_of(a).settings.set("archive", markup)
    page.set_viewport_size({"width": 380, "height": 700})

    session = "session/" + markup.replace("/", "%2F")
    views = [f"entry/{id}", "entries", "drafts", "contested", "activity", "sessions", session]
    for view in [*views, "network", "settings"]:
        visit(page, view)
        expect(page).to_have_title(
            re.compile(view.partition("/")[0].replace("entries", "memory"), re.I)
        )
        expect(page.locator("section")).to_contain_text(markup[:8])
        expect(page.locator("main :is(img, i)")).to_have_count(0)
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 380, view

    a.drafts.dismiss(draft.id)
    a.forget(contested)
    b.network.rename(person="b", device="b1")
