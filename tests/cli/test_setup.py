import json
import os
import pty
import shutil
import subprocess
import sysconfig
import tomllib

import pytest

from tests.desktop import Desktop

COMMENTED = """{
  // my colours
  "theme": "dark",
  "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "other-tool"}]}]},
}
"""


@pytest.fixture
def desktop(tmp_path):
    return Desktop(tmp_path)


def test_setup_twice_gives_one_entry_and_undo_gives_the_original_bytes(desktop):
    (desktop.user / ".gemini/settings.json").write_text(COMMENTED)
    (desktop.user / ".codex/config.toml").write_text('model = "m"  # mine')
    (desktop.user / ".claude.json").write_text('{"mcpServers": { }}')
    desktop.variables["SHELL"] = "/bin/fish"
    before = desktop.files()

    first = desktop.run("setup")
    after = desktop.files()
    second = desktop.run("setup")

    assert first["agents"] == ["claude-code", "codex", "cursor", "gemini"]
    assert any("/hooks" in step for step in first["steps"])
    assert b"// my colours" in after[".gemini/settings.json"]
    assert b"lorelog" in after[".config/fish/completions/lorelog.fish"]
    assert list(desktop.settings(".cursor/hooks.json")["hooks"]) == [
        *("sessionStart", "beforeSubmitPrompt", "postToolUse", "postToolUseFailure"),
        *("preCompact", "afterAgentResponse", "sessionEnd"),
    ]
    assert (second["changes"], desktop.files()) == ([], after)

    desktop.say("setup", "--undo")

    assert desktop.files() == before
    assert "autostart = false" in (desktop.home / "config.toml").read_text()


def test_undo_keeps_what_was_added_since_even_without_the_home(desktop):
    desktop.say("setup")
    settings = desktop.settings(".claude.json")
    settings["mcpServers"]["other"] = {"command": "x"}
    (desktop.user / ".claude.json").write_text(json.dumps(settings | {"starts": 3}))
    shutil.rmtree(desktop.home)

    desktop.say("setup", "--undo")

    assert desktop.settings(".claude.json") == {
        "mcpServers": {"other": {"command": "x"}},
        "starts": 3,
    }
    assert [name for name, content in desktop.files().items() if content] == [".claude.json"]
    assert not desktop.home.exists()


def test_hooks_reach_a_home_with_an_odd_name_follow_a_move_and_never_block(desktop, tmp_path):
    desktop.install_in(old := tmp_path / "old")
    desktop.say("setup")
    desktop.say("remember", "We deploy on Tuesdays", "--global")
    shutil.rmtree(old)

    gone = desktop.start_session()
    desktop.install_in(new := tmp_path / "Bo's $HOME `id`")
    mended = desktop.run("setup")

    assert (gone.returncode, gone.stdout, gone.stderr) == (0, "", "")
    assert {change["action"] for change in mended["changes"]} == {"update"}
    assert "We deploy on Tuesdays" in desktop.start_session().stdout
    codex = tomllib.loads((desktop.user / ".codex/config.toml").read_text())
    server = codex["mcp_servers"]["lorelog"]
    assert server["command"] == str(new / "lorelog")
    assert server["env"]["LORELOG_HOME"] == str(desktop.home)
    assert server["env"]["HF_HUB_CACHE"] == str(tmp_path / "models")


def test_files_that_cannot_be_changed_are_named_and_the_rest_is_done(desktop):
    broken = {
        ".claude/settings.json": b"{",
        ".codex/config.toml": b"[",
        ".cursor/mcp.json": b"\xff",
    }
    for name, content in (broken | {".codex/hooks.json": b"{}"}).items():
        (desktop.user / name).write_bytes(content)
    (desktop.user / ".codex/hooks.json").chmod(0o444)

    line = desktop.refusal("setup")

    assert all(name in line for name in [*broken, ".codex/hooks.json"])
    assert desktop.files().items() >= (broken | {".codex/hooks.json": b"{}"}).items()
    assert "lorelog" in desktop.settings(".gemini/settings.json")["mcpServers"]


def test_a_linked_file_stays_linked_and_keeps_its_mode(desktop, tmp_path):
    (real := tmp_path / "dotfile.json").write_text(COMMENTED)
    real.chmod(0o640)
    (link := desktop.user / ".gemini/settings.json").symlink_to(real)

    desktop.say("setup")

    assert link.is_symlink()
    assert "lorelog-hook" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640


def test_agents_are_found_by_program_or_by_variable_and_undo_remembers_where(tmp_path):
    desktop = Desktop(tmp_path, agents=("c", "x"))
    desktop.fake("gemini", "")
    moved = {"CLAUDE_CONFIG_DIR": "c", "CODEX_HOME": "x", "GEMINI_CLI_HOME": "g"}
    desktop.variables |= {name: str(desktop.user / folder) for name, folder in moved.items()}

    desktop.say("setup")

    assert {name for name, content in desktop.files().items() if content} == {
        *("c/.claude.json", "c/settings.json", "x/config.toml", "x/hooks.json"),
        "g/.gemini/settings.json",
    }

    desktop.variables |= dict.fromkeys(moved, "")
    desktop.say("setup", "--undo")

    assert desktop.files() == {"c": None, "x": None}


def test_at_a_terminal_the_changes_are_shown_first_and_no_changes_nothing(desktop):
    before = desktop.files()
    screen, terminal = pty.openpty()
    os.write(screen, b"n\n")

    with desktop.start("setup", stdin=terminal, stderr=terminal) as process:
        process.communicate(timeout=120)

    assert process.returncode == 1
    assert b"Claude Code: would add to" in os.read(screen, 4096)
    assert desktop.files() == before
    assert not desktop.home.exists()
    os.close(screen)
    os.close(terminal)


def test_no_model_is_remembered_until_model_is_given(tmp_path):
    desktop = Desktop(tmp_path, agents=())
    desktop.variables["LORELOG_EMBEDDER"] = "local"

    def would_fetch(*arguments):
        planned = desktop.run("setup", "--dry-run", *arguments)["changes"]
        return "fetch" in [change["action"] for change in planned]

    desktop.say("setup", "--no-model")

    assert not would_fetch()
    assert would_fetch("--model")
    assert "cannot download the model" in desktop.say("setup", "--model")  # It is offline.


def test_bash_completes_commands_with_the_file_that_setup_wrote(tmp_path):
    desktop = Desktop(tmp_path, agents=())
    desktop.variables["SHELL"] = "/bin/bash"
    desktop.say("setup")
    script = (
        ". ~/.local/share/bash-completion/completions/lorelog; COMP_WORDS=(lorelog setup --un); "
        'COMP_CWORD=2; _lorelog_completion lorelog; echo "$COMPREPLY"'
    )
    path = f"{sysconfig.get_path('scripts')}:{os.defpath}"

    done = subprocess.run(
        ["bash", "-c", script], env=desktop.variables | {"PATH": path}, capture_output=True
    )

    assert done.stdout == b"--undo\n"
