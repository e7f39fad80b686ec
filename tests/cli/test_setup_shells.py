"""The hook commands that setup writes, in real shells, and those that the first release wrote."""

import json
import shlex
import shutil
import subprocess

import pytest

from tests.desktop import Desktop
from tests.hooks import HOOK

CLAUDE, CURSOR = ".claude/settings.json", ".cursor/hooks.json"
FILES = {
    "claude-code": CLAUDE,
    "cursor": CURSOR,
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}


def installed(*shells):
    return [shell for shell in shells if shutil.which(shell)]


@pytest.fixture
def desktop(tmp_path):
    desktop = Desktop(tmp_path)
    desktop.say("setup")
    return desktop


def handlers(settings, event=None):
    listed = (
        one for name, ones in settings["hooks"].items() if event in (None, name) for one in ones
    )
    return [handler for one in listed for handler in one.get("hooks", [one])]


def run(desktop, shell, line, stdin="", **variables):
    environment = desktop.bare_variables() | variables
    done = subprocess.run(
        [shutil.which(shell), "-c", line],
        input=stdin,
        env=environment,
        cwd=desktop.cwd,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def fire_as_cursor(desktop, shell, file, event, name, **fields):
    """Cursor's runner appends the event to the command's text."""
    (handler,) = handlers(desktop.settings(file), event)
    payload = {"hook_event_name": name, "conversation_id": shell, "generation_id": "g1", **fields}
    line = f"{handler['command']} <<'CURSOR_HOOK_EOF'\n{json.dumps(payload)}\nCURSOR_HOOK_EOF"
    return run(desktop, shell, line, CURSOR_VERSION="2.0")


def test_cursors_here_document_reaches_both_entries_and_counts_once(desktop):
    desktop.say("remember", "We deploy on Tuesdays", "--global")
    prompt, shells = "Explain $HOME, `touch ran` and $(touch ran)", installed("sh", "bash", "zsh")

    for shell in shells:
        own = fire_as_cursor(desktop, shell, CURSOR, "sessionStart", "sessionStart")
        borrowed = fire_as_cursor(desktop, shell, CLAUDE, "SessionStart", "sessionStart")
        for file, event in ((CURSOR, "beforeSubmitPrompt"), (CLAUDE, "UserPromptSubmit")):
            fire_as_cursor(desktop, shell, file, event, "beforeSubmitPrompt", prompt=prompt)

        assert "Tuesdays" in json.loads(own)["additional_context"]
        assert borrowed == ""
    sessions = desktop.run("sessions", "list")
    assert [(one["agent"], one["prompts"]) for one in sessions] == [("cursor", 1)] * len(shells)
    assert prompt in desktop.say("sessions", "show", sessions[0]["id"])
    assert not (desktop.cwd / "ran").exists()


def test_claude_codes_entry_alone_serves_cursor_and_still_reads_standard_input(desktop):
    desktop.say("remember", "We deploy on Tuesdays", "--global")
    (desktop.user / CURSOR).unlink()
    (handler,) = handlers(desktop.settings(CLAUDE), "SessionStart")
    event = json.dumps({"hook_event_name": "SessionStart", "session_id": "s1"})

    assert "Tuesdays" in fire_as_cursor(desktop, "sh", CLAUDE, "SessionStart", "sessionStart")
    for shell in installed("sh", "bash", "zsh", "fish"):
        assert "Tuesdays" in run(desktop, shell, handler["command"], event)


def test_a_here_document_for_a_program_that_is_gone_blocks_nothing(tmp_path):
    desktop = Desktop(tmp_path)
    desktop.install_in(folder := tmp_path / "old")
    desktop.say("setup")
    shutil.rmtree(folder)

    assert fire_as_cursor(desktop, "sh", CURSOR, "beforeSubmitPrompt", "beforeSubmitPrompt") == ""


def write_released_commands(desktop):
    for agent, file in FILES.items():
        settings = desktop.settings(file)
        words = shlex.join([str(HOOK), agent, "--home", str(desktop.home)])
        for handler in handlers(settings):
            handler["command"] = f"{words} 2>/dev/null || true"
        (desktop.user / file).write_text(json.dumps(settings, indent=2) + "\n")


def test_released_entries_are_upgraded_in_place_and_codex_needs_no_new_trust(desktop):
    current = {file: desktop.settings(file) for file in FILES.values()}
    write_released_commands(desktop)

    outcome = desktop.run("setup")

    assert {file: desktop.settings(file) for file in FILES.values()} == current
    assert [(change["owner"], change["action"]) for change in outcome["changes"]] == [
        ("Claude Code", "update"),
        ("Cursor", "update"),
    ]
    assert not any("/hooks" in step for step in outcome["steps"])


def test_undo_removes_released_entries(desktop):
    write_released_commands(desktop)

    desktop.say("setup", "--undo")

    assert not any(desktop.files().values())
