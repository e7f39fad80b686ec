"""Using the page as a person does, and the states that several tests start from."""

from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect

from lorelog.drafts.table import DraftTable
from lorelog.memory.internals import parts_of
from tests.builders import sync

SLOW_REPLIES = """
const atOnce = fetch;
window.fetch = (...asked) =>
  atOnce(...asked).then((reply) => new Promise((give) => setTimeout(give, 150, reply)));
"""


@contextmanager
def opened(browser, ui, script=""):
    """Whatever a test does, no script may fail and no request may leave."""
    page, errors, hosts = browser.new_page(), [], set()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda line: "Content Security" in line.text and errors.append(line.text))
    page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
    page.add_init_script(script)
    ui.take_link(page.goto)
    expect(page.locator("#whoami")).not_to_be_empty()
    yield page
    page.close()
    assert (errors, hosts) == ([], {urlsplit(ui.origin).netloc})


def item(page, text):
    return page.locator(".item", has_text=text)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def press(within, name):
    button(within, name).click()


def choose(row, name, press=press):
    """From the menu of an entry in a list."""
    row.get_by_text("More").click()
    press(row, name)


def click_again(page):
    """The second half of a double click, on whatever is under the pointer by now."""
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def at_rest(page):
    expect(page.locator("[data-held]")).to_have_count(0)


def key(page, name):
    """Keys do nothing while a change is under way, or just after items have moved."""
    at_rest(page)
    page.keyboard.press(name)


def go(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view).click()
    expect(page).to_have_title(f"{view} · Lorelog")


def visit(page, address):
    """Another view. It waits for the present one to go, so that no locator finds a part of it."""
    page.locator("main > section").evaluate("view => { view.dataset.left = '' }")
    page.evaluate("address => { location.hash = `/${address}` }", address)
    expect(page.locator("[data-left]")).to_have_count(0)


def hears(page, message):
    expect(page.get_by_role("status")).to_contain_text(message)


def contest(a, b, text, by_a, by_b):
    entry = a.remember(text, scope="team")
    sync(a, b)
    a.edit(entry.id, by_a)
    b.edit(entry.id, by_b)
    sync(a, b)
    return entry.id


def empty(a, b):
    """Leave the next test a memory with nothing in it."""
    sync(a, b)
    with (local := parts_of(a).local.db).write():
        DraftTable(local).clear()
    a.forget_matching(since="2000-01-01")
    for session in a.sessions.latest():
        a.sessions.forget(session.id)
    sync(a, b)
