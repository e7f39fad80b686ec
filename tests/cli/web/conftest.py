import os
import shutil
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from bench.facts import facts
from tests.builders import Homes
from tests.cli.web.serving import running_ui
from tests.conftest import AGENT_MARKERS
from tests.program import Computer

LOADED_ENTRIES = 10_000
PATIENCE_MS = 60_000
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@pytest.fixture(scope="module")
def sealed():
    """What `_sealed_environment` does for a test, for the fixtures that outlive one."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("LORELOG_", *AGENT_MARKERS))]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="module")
def team(sealed, tmp_path_factory):
    """a and b. The page is a's, whose home is loaded."""
    with closing(Homes(tmp_path_factory.mktemp("team"))) as homes:
        a, b = homes.team("a", "b")
        a.remember_many(fact.for_lorelog() | {"scope": "me"} for fact in facts(LOADED_ENTRIES))
        yield a, b


@pytest.fixture(scope="module")
def computer(team):
    return Computer(team[0].home.parent, "a1")


@pytest.fixture(scope="module")
def ui(computer):
    with running_ui(computer) as ui:
        yield ui


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running in this thread, so it must not outlast its module."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        with browser.new_context() as context:
            context.set_default_timeout(PATIENCE_MS)
            yield context


@pytest.fixture
def page(browser, ui):
    """Open on the entries. Whatever a test does, no script may fail and no request may leave."""
    page, errors, hosts = browser.new_page(), [], set()
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda line: "Content Security" in line.text and errors.append(line.text))
    page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
    ui.take_link(page.goto)
    expect(page.locator(".entry").first).to_be_visible()
    yield page
    page.close()
    assert (errors, hosts) == ([], {urlsplit(ui.origin).netloc})
