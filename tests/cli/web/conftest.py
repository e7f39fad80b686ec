import os
import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.builders import Homes
from tests.cli.web import driving
from tests.cli.web.serving import running_ui
from tests.conftest import AGENT_MARKERS
from tests.program import Computer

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
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        yield


@pytest.fixture(scope="module")
def team(sealed, tmp_path_factory):
    """a and b. The page is a's."""
    with closing(Homes(tmp_path_factory.mktemp("team"))) as homes:
        yield homes.team("a", "b")


@pytest.fixture
def a(team):
    return team[0]


@pytest.fixture
def b(team):
    return team[1]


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
    if not (chromium := shutil.which("chromium-headless-shell") or shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        with browser.new_context() as context:
            context.set_default_timeout(PATIENCE_MS)
            yield context


@pytest.fixture
def page(browser, ui):
    with driving.opened(browser, ui) as page:
        yield page


@pytest.fixture(scope="module", params=[False, True], ids=["plain", "slow and doubled"])
def is_clumsy(request):
    return request.param


@pytest.fixture(scope="module")
def tab(browser, ui, is_clumsy):
    with driving.opened(browser, ui, driving.SLOW_REPLIES * is_clumsy) as page:
        yield page


@pytest.fixture
def emptied_tab(tab, a, b):
    """One tab for a whole module, over a memory that is emptied after each test."""
    driving.go(tab, "Memory")
    yield tab
    tab.get_by_role("status").evaluate("toast => toast.replaceChildren()")
    driving.visit(tab, "entry/0")
    driving.empty(a, b)


@pytest.fixture
def press(tab, is_clumsy):
    def press(within, name):
        driving.press(within, name)
        if is_clumsy:
            driving.click_again(tab)

    return press
