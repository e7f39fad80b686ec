import os
import pty
import shutil
from contextlib import suppress

import pytest

from tests.agent_files import claude, claude_folder, write
from tests.desktop import Desktop
from tests.repositories import needs_git, repository

pytestmark = needs_git


@pytest.fixture
def desktop(tmp_path):
    desktop = Desktop(tmp_path, agents=[".claude"])
    (desktop.path / "git").symlink_to(shutil.which("git"))
    shop = desktop.cwd = repository(tmp_path / "shop", origin="https://example.org/acme/shop")
    write(shop / "AGENTS.md", "# Shop\n\n## Running the tests\n\nUse `pnpm test`.\n")
    write(shop / "docs/adr/0001-mysql.md", "# Use MySQL\n\nStatus: Superseded by ADR-2\n\nText.\n")
    write(claude_folder(desktop.user, shop) / "memory/MEMORY.md", "- The build host is alder")
    claude(desktop.user, shop, "one", ["Remember this: staging is on port 5433."])
    return desktop


def everything(desktop):
    paths = desktop.user.parent.rglob("*")
    return {path: path.is_file() and path.read_bytes() for path in paths}


def answer(desktop, reply):
    """The exit code and the screen of a run at a terminal."""
    screen, terminal = pty.openpty()
    os.write(screen, reply)
    shown = b""
    with desktop.start("init", stdin=terminal, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    return process.returncode, shown.decode()


def test_it_asks_once_and_ends_with_a_recall_and_how_to_invite(desktop):
    tree = {path: data for path, data in everything(desktop).items() if desktop.cwd in path.parents}
    code, shown = answer(desktop, b"\n")
    plan, outcome = shown.split("Go ahead?")
    assert code == 0
    for found in ("connect Claude Code", "AGENTS.md", "0001-mysql.md", "Memories", "Transcripts"):
        assert found in plan
    assert "Use `pnpm test`." in outcome
    assert "lorelog invite --via git" in outcome.splitlines()[-1]
    assert "lorelog" in desktop.settings(".claude.json")["mcpServers"]
    assert desktop.texts("--me") == ["The build host is alder"]
    assert [draft["text"] for draft in desktop.run("drafts")] == ["staging is on port 5433."]
    assert tree == {p: data for p, data in everything(desktop).items() if desktop.cwd in p.parents}

    again = desktop.say("init")
    assert "There is nothing new." in again
    assert "Use `pnpm test`." in again


def test_without_a_persons_consent_nothing_changes(desktop):
    before = everything(desktop)
    assert answer(desktop, b"n\n")[0] == 1
    unasked = desktop.attempt("init")
    assert unasked.returncode == 1
    assert "AGENTS.md" in unasked.stdout
    assert "lorelog init --yes" in unasked.stderr
    desktop.variables["CODEX_THREAD_ID"] = "thread"
    assert "an agent (codex) cannot" in desktop.refusal("init", "--yes")
    assert everything(desktop) == before


def test_outside_a_repository_it_still_connects_the_agents(desktop):
    shown = desktop.say("init", "--yes", cwd=desktop.path)
    assert "Connected Claude Code." in shown
    assert "no git repository" in shown
    assert desktop.texts("--all-repos") == []


def test_without_the_model_it_goes_on_by_keyword(desktop):
    desktop.variables["LORELOG_EMBEDDER"] = "local"
    shown = desktop.say("init", "--yes")
    assert "340 MB" in shown
    assert "Use `pnpm test`." in shown
    assert "Recall goes by keyword alone" in shown


def test_with_nothing_found_it_says_how_to_begin(desktop, tmp_path):
    empty = repository(tmp_path / "empty")
    result = desktop.run("init", "--yes", cwd=empty)
    assert (result["documents"], result["entries"], result["drafts"]) == ([], 0, 0)
    assert "lorelog remember" in desktop.say("init", cwd=empty)
