"""Where a page can do what its user did not mean, or say what did not happen.

Each test runs twice: as it is, and with slow replies and a double click on every button.
"""

import re

import pytest
from playwright.sync_api import expect

from lorelog import Memory, load_embedder
from lorelog_cli import configuration
from tests.builders import QUICK_MODEL, files_holding, sync, texts
from tests.cli.web.driving import (
    at_rest,
    button,
    choose,
    click_again,
    contest,
    go,
    hears,
    item,
    key,
    visit,
)
from tests.cli.web.serving import running_ui
from tests.hooks import Agent
from tests.program import Computer, eventually
from tests.repositories import needs_git, repository

pytestmark = needs_git

SHOP = "github.com/acme/shop"


@pytest.fixture(scope="module")
def computer(team):
    """It works in a clone, and its embedder is a setting that a test can change."""
    computer = Computer(team[0].home.parent, "a1")
    computer.cwd = repository(computer.cwd / "shop", origin=f"https://{SHOP}")
    team[0].settings.set("embedder", computer.variables.pop("LORELOG_EMBEDDER"))
    return computer


@pytest.fixture(scope="module")
def ui(computer):
    with running_ui(computer, may_log=("extracting failed", "archiving failed")) as ui:
        yield ui


@pytest.fixture
def page(emptied_tab):
    return emptied_tab


@pytest.fixture
def never_share(a):
    a.repos.set_marks("never_share", SHOP)
    yield
    a.repos.set_marks("never_share", "")


@pytest.mark.parametrize("decision", ["Approve for the team", "Dismiss"])
def test_a_decision_does_not_reach_the_card_that_moves_under_the_pointer(page, a, press, decision):
    a.propose("Read before deciding")
    a.propose("Unread and personal")
    go(page, "Drafts")

    press(item(page, "Read before"), decision)
    expect(page.locator(".card")).to_have_count(1)
    at_rest(page)
    click_again(page)
    at_rest(page)

    assert [draft.text for draft in a.drafts.pending()] == ["Unread and personal"]


def test_a_press_just_after_the_cards_have_moved_or_a_key_held_down_decides_nothing(page, a):
    first, second = a.propose("Decided in a terminal"), a.propose("Still unread")
    go(page, "Drafts")
    item(page, "Decided in").focus()
    page.locator(".cards").evaluate("""list => {
        const pressAtOnce = () => list.querySelector("[data-key=t]")?.click();
        new MutationObserver(pressAtOnce).observe(list, { childList: true });
    }""")

    a.drafts.approve(first.id)
    expect(item(page, "Still unread")).to_be_focused()
    at_rest(page)
    item(page, "Still unread").dispatch_event("keydown", {"key": "t", "repeat": True})
    at_rest(page)

    assert a.drafts.approve(second.id).entry.scope == "me"


def test_remember_stores_once_and_shows_no_error(page, a, press):
    page.get_by_label("New memory", exact=True).fill("Once only")

    press(page, "Remember")
    expect(item(page, "Once only")).to_be_visible()
    at_rest(page)
    click_again(page)
    page.get_by_label("New memory", exact=True).press("Enter")
    at_rest(page)

    expect(page.locator(".composer .problem")).to_be_empty()
    assert [one.action for one in a.activity() if one.text] == ["added"]


def test_an_open_editor_does_not_follow_to_the_next_entry(page, a, press):
    first, second = a.remember("The first"), a.remember("The second")
    visit(page, f"entry/{first.id}")
    press(page, "Edit")
    page.get_by_label("Text", exact=True).fill("Half typed")

    visit(page, f"entry/{second.id}")
    expect(page.locator(".entry")).to_contain_text("The second")
    press(page, "Edit")
    page.get_by_label("Text", exact=True).fill("The second, edited")
    press(page, "Save")

    hears(page, "Saved")
    assert texts(a) == ["The first", "The second, edited"]


def test_a_session_is_never_shown_at_the_address_of_another(page, a):
    for name in ("first", "second"):
        Agent(a.home, name).hears(f"The {name} prompt")
    visit(page, "session/first")
    expect(button(page, "Forget")).to_be_visible()

    at_once = page.evaluate("""async () => {
        location.hash = "/session/second";
        await new Promise((done) => addEventListener("hashchange", done));
        await new Promise(requestAnimationFrame);
        return document.querySelector("main").textContent;
    }""")

    assert "first" not in at_once
    expect(page.locator(".subject")).to_contain_text("The second prompt")


@pytest.mark.usefixtures("never_share")
def test_in_a_never_share_repository_nothing_is_written_to_the_team(page, a, press):
    id = a.remember("For all", scope="team").id
    page.get_by_label("New memory", exact=True).focus()
    expect(page.locator(".composer").get_by_role("radio", name="Team")).to_be_disabled()
    expect(page.locator(".composer .note")).to_contain_text(f"{SHOP} is marked never-share")

    press(item(page, "For all"), "Edit")
    page.get_by_label("Text", exact=True).fill("Learned here")
    press(page, "Save")

    expect(page.locator(".editor .problem")).to_contain_text(f"{SHOP} is marked never-share")
    assert a.get(id).text == "For all"


def test_settling_needs_a_choice_for_every_line_and_a_choice_wipes_no_typing(page, a, b, press):
    id = contest(a, b, "port 1\nand\nuser x", "port 2\nand\nuser y", "port 3\nand\nuser z")
    go(page, "Contested")
    expect(button(page, "Settle")).to_be_disabled()

    (own := page.get_by_label("Your own words for line 1")).fill("port 4")
    own.press("Enter")
    expect(page.locator(".problem")).to_contain_text("Choose for every line")
    page.get_by_role("radio", name="port 3").check()
    expect(button(page, "Settle")).to_be_disabled()
    page.get_by_role("radio", name="Your own words").first.check()
    page.get_by_role("radio", name="user z").check()
    press(page, "Settle")

    hears(page, "Settled")
    assert (a.get(id).text, a.get(id).contested) == ("port 4\nand\nuser z", False)


def test_settling_never_changes_other_lines_that_read_like_the_contested_ones(page, a, b, press):
    id = contest(a, b, *(f"on\noff\non\nnow:\n{last}" for last in ("unknown", "on", "off")))
    go(page, "Contested")

    page.get_by_role("radio", name="off").check()
    press(page, "Settle")

    hears(page, "Settled")
    assert (a.get(id).text, a.get(id).contested) == ("on\noff\non\nnow:\noff", False)


def test_a_forgotten_entry_leaves_the_page_even_while_it_is_typed_in(page, a, b, press):
    plain = a.remember("Wombat one").id
    press(item(page, "Wombat one"), "Edit")
    expect(page.locator(".editor")).to_be_visible()
    a.forget(plain)
    expect(page.locator(".entry")).to_have_count(0)

    contested = contest(a, b, "Wombat", "Wombat two", "Wombat three")
    go(page, "Contested")
    page.get_by_label("Your own words for line 1").fill("Mine")
    a.forget(contested)

    expect(page.locator("body")).not_to_contain_text("Wombat")


def test_a_message_says_what_has_happened(page, a, press):
    id = a.remember("Lunch is at noon").id
    press(item(page, "Lunch"), "Edit")
    press(page, "Save")
    hears(page, "Nothing was changed")

    press(item(page, "Lunch"), "Edit")
    expect(page.locator(".editor")).to_be_visible()
    a.edit(id, "Lunch is cancelled")
    press(page, "Save")
    expect(page.locator(".editor .problem")).to_contain_text("Lunch is cancelled")
    press(page, "Save")
    hears(page, "Saved")
    assert a.get(id).text == "Lunch is at noon"

    a.forget(id)
    visit(page, f"entry/{id}")
    expect(page.locator(".empty")).to_contain_text("was forgotten by a")
    visit(page, f"entry/{'ab' * 32}")
    expect(page.locator(".empty")).to_contain_text("No entry has the id")


def test_a_forget_says_that_the_archive_was_out_of_reach(page, a, press, tmp_path):
    (tmp_path / "a file").touch()
    a.remember("Numbat", scope="team")
    a.settings.set("archive", str(tmp_path / "a file" / "archive"))

    choose(item(page, "Numbat"), "Forget", press)
    press(page.get_by_role("dialog"), "Forget")

    hears(page, "Forgotten here. The archive may still have it")
    a.settings.set("archive", "")


def test_enter_in_reword_approves_for_the_audience_that_was_suggested(page, a, press):
    a.propose("Deploys need a review", scope="team")
    go(page, "Drafts")

    press(page, "Reword")
    expect(page.get_by_role("radio", name="For the team")).to_be_checked()
    at_rest(page)
    page.get_by_label("Wording").fill("Deploys need two reviews")
    page.keyboard.press("Enter")

    hears(page, "Remembered for the team")
    assert texts(a, scope="team") == ["Deploys need two reviews"]


def test_only_the_approvals_that_will_be_accepted_are_offered(page, a):
    old = a.remember("The old way", scope="team")
    a.drafts.suggest("The new way", "plugin", scope="team", replaces=old.id)
    a.repos.set_marks("never_share", "example.com/x/private")
    a.propose("From a private repository", scope="team", repo="example.com/x/private")
    go(page, "Drafts")

    private, replacing = item(page, "From a private"), item(page, "The new way")
    expect(private).to_contain_text("example.com/x/private is marked never-share")
    expect(private.get_by_role("button", name="Approve")).to_have_text(["Approve for me"])
    expect(replacing.get_by_role("button", name="Approve")).to_have_text(["Approve for the team"])
    expect(replacing).to_contain_text("The old way")
    a.repos.set_marks("never_share", "")


def test_drafts_lead_to_their_session_and_go_when_it_is_forgotten(page, a, press):
    agent = Agent(a.home, "gate")
    agent.hears("Remember this: the gate sticks")
    a.settings.set("agent_drafts", "on")
    a.delegate.remember("The latch is loose", agent="claude-code")  # with no session, as over MCP
    a.settings.set("agent_drafts", "off")
    agent.calls("mcp__lorelog__remember", {"text": "The latch is loose"})
    go(page, "Drafts")
    expect(page.get_by_role("link", name="From this session")).to_have_count(2)

    item(page, "The latch").get_by_role("link").click()
    press(page, "Forget")
    press(page.get_by_role("dialog"), "Forget")

    hears(page, "Forgot the session and 2 drafts")
    expect(page.locator("#drafts-count")).to_be_empty()
    assert files_holding(a.home, "latch is loose") == files_holding(a.home, "gate sticks") == []


def test_a_failing_remote_extractor_is_shown_and_can_be_turned_off(page, a, press):
    for name, value in {"extractor": "remote:m@http://127.0.0.1:1", "extract": "review"}.items():
        a.settings.set(name, value)  # It has no consent, so it fails before any request.
    Agent(a.home, "typing").hears("I prefer zeppelins")
    go(page, "Drafts")
    expect(page.locator(".status")).to_contain_text("The remote extractor is failing")

    press(page, "Turn it off")

    expect(page.locator(".status")).to_have_count(0)
    assert (a.settings.read().extract, a.sessions.backlog().prompts) == ("off", 0)
    a.settings.set("extractor", "builtin")


def test_each_earlier_text_can_be_put_back_and_no_other_entry_changes(page, a, press):
    id = a.remember("First words").id
    for text in ("Second words", "Same words"):
        a.edit(id, text)
    other = a.remember("Same words").id
    visit(page, f"entry/{id}")

    for text in ("First words", "Second words"):
        press(page.locator(".timeline .item", has_text=text), "Use this text")
        expect(page.locator(".entry > .text")).to_have_text(text)

    assert (a.get(id).text, a.get(other).text) == ("Second words", "Same words")


def test_a_rewrite_is_credited_to_its_writer(page, a, b, computer):
    id = a.remember("As a wrote it", scope="team").id
    sync(a, b)
    b.edit(id, "As b has it")
    sync(a, b)

    expect(item(page, "As b has it")).to_contain_text("a, edited by b")
    assert "a, edited by b" in computer.say("list")
    go(page, "Activity")
    events = page.locator(".event", has_text="As b has it").locator(".byline")
    expect(events).to_have_text(["b edited", "a addedEdited since"])


def test_filters_are_typed_with_suggestions_and_add_up(page, a, press):
    a.remember("Only ops", tags=["ops"])
    a.remember("Only database", tags=["database"], repo=SHOP)
    page.get_by_label("New memory", exact=True).fill("Both, see #1234")
    page.get_by_label("Tags of the new memory").fill("#ops #database")
    press(page, "Remember")
    expect(button(page.locator(".suggestions"), "#ops")).to_be_visible()
    search, rows = page.get_by_role("searchbox"), page.locator(".entry > .text")

    search.fill("#ops #d")
    expect(page.locator(".suggestion")).to_have_text(["#database"])
    search.press("Enter")
    expect(rows).to_have_text(["Both, see #1234"])
    press(page, "Stop filtering by #ops")
    search.fill("repo:shop ")
    expect(rows).to_have_text(["Only database"])
    search.fill("")
    for _ in range(2):
        search.press("Backspace")
    search.fill("#1234")

    expect(rows).to_have_text(["Both, see #1234"])
    assert a.list(limit=1)[0].tags == ["ops", "database"]
    search.fill("")


def test_the_question_before_sharing_quotes_all_of_the_text(page, a, press):
    a.remember(text := "Harmless. " * 100 + "My salary is at the end.")

    choose(item(page, "Harmless"), "Share", press)

    expect(page.get_by_role("dialog").locator("blockquote")).to_have_text(text)
    press(page.get_by_role("dialog"), "Cancel")
    assert texts(a, scope="team") == []


def test_with_no_service_an_open_page_embeds_what_was_imported(page, a):
    load_embedder(QUICK_MODEL, download=True)  # The page never fetches it.
    a.settings.set("embedder", QUICK_MODEL)
    a.remember_many({"text": text} for text in ("The automobile needs petrol", "Tabs are banned"))

    with Memory.open(a.home) as with_model:
        eventually(lambda: with_model.status().unembedded == 0)
    page.get_by_role("searchbox").fill("fuel for a car")

    expect(page.locator(".entry > .text").first).to_have_text("The automobile needs petrol")
    page.get_by_role("searchbox").fill("")
    a.settings.set("embedder", "keyword")


def test_search_pages_lose_no_entry_to_excerpts(page, a, press):
    a.remember_many({"text": f"Lantern number {number}"} for number in range(110))
    for number in range(3):
        Agent(a.home, "lanterns").hears(f"Which lantern is lantern {number}?")
    page.get_by_role("searchbox").fill("lantern")
    expect(item(page, "Excerpt").first).to_be_visible()

    found = page.locator(".entry > .text").all_inner_texts()
    for start in (51, 101):
        press(page, "Next")
        expect(page.locator(".pager")).to_contain_text(f"{start} to")
        found += page.locator(".entry > .text").all_inner_texts()

    expect(button(page, "Next")).to_be_disabled()
    assert sorted(found) == texts(a)
    page.get_by_role("searchbox").fill("")


def test_sessions_are_told_apart_by_their_first_prompt_and_can_be_searched(page, a):
    for name, prompt in {"one": "Fix the login form", "two": "Speed up the build"}.items():
        Agent(a.home, name).hears(prompt)
    Agent(a.home, "one").says("The cookie had expired")
    go(page, "Sessions")
    expect(page.locator(".title")).to_have_text(["Fix the login form", "Speed up the build"])

    key(page, "/")
    page.keyboard.type("Cookie claude")

    expect(page.locator(".title")).to_have_text(["Fix the login form"])


def test_an_unconfirmed_forget_stands_out_and_a_long_device_name_is_whole(page, a, b):
    b.network.rename(device=(name := "build-server-in-the-second-rack-east"))
    id = a.remember("Soon gone", scope="team").id
    sync(a, b)
    a.forget(id)
    go(page, "Network")

    expect(page.locator(".banner", has_text="Forgotten text may still be on")).to_contain_text(name)
    expect(page.locator(".badge.danger")).to_have_text("1 forget not confirmed")
    expect(page.locator(".picture svg")).to_contain_text(name)


def test_values_are_shown_in_words_and_every_setting_has_help(page, a):
    a.propose("Soon over", pinned=True, expires_at="2099-03-04T12:00:00Z", repo=SHOP, agent="codex")
    go(page, "Drafts")
    shown = [SHOP, "yes", re.compile("^Mar [345], 2099")]
    expect(page.locator(".card dd")).to_have_text(shown)
    expect(page.locator(".card .badge")).to_have_text("codex")

    go(page, "Settings")

    expect(page.locator(".setting")).to_have_count(len(configuration.values(a)))
    expect(page.locator(".setting .note:empty")).to_have_count(0)
