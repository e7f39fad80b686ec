"""The coding agents: how each is found, where it keeps its settings, and which events it has."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lorelog_cli.setup.content import ConfigFormat
from lorelog_cli.setup.installation import Installation, folder_from
from lorelog_cli.setup.json_settings import JsonSettings
from lorelog_cli.setup.registrations import Hook, Server
from lorelog_cli.setup.target import Target
from lorelog_cli.setup.toml_settings import TomlSettings

_HOOK_SECONDS = 10
_CODEX_END_SECONDS = 3  # the most that it allows


@dataclass(frozen=True)
class Agent:
    name: str
    title: str
    programs: tuple[str, ...]
    folder: Path
    files: Mapping[str, tuple[Path, ConfigFormat]]  # by role
    step: str | None = None  # what only the person can do

    @property
    def targets(self) -> list[Target]:
        return [Target(self.title, role, *file) for role, file in self.files.items()]

    @property
    def is_installed(self) -> bool:
        paths = (self.folder, *(path for path, _ in self.files.values()))
        return any(map(os.path.exists, paths)) or any(map(shutil.which, self.programs))


def known_agents(installation: Installation) -> list[Agent]:
    return [describe(installation) for describe in (_claude_code, _codex, _cursor, _gemini)]


def _claude_code(installation: Installation) -> Agent:
    name = "claude-code"
    folder = folder_from("CLAUDE_CONFIG_DIR", ".claude")
    events = "SessionStart UserPromptSubmit PostToolUse PostToolUseFailure Stop SessionEnd"
    server = JsonSettings(server=Server(installation, name), server_type="stdio")
    hooks = JsonSettings(
        hook=Hook(installation, name, is_run_by_cursor=True),
        timeouts=dict.fromkeys(events.split(), _HOOK_SECONDS),
        must_be_plain=True,
        off_switch=(("disableAllHooks",), True),
    )
    files = {
        "server": (folder_from("CLAUDE_CONFIG_DIR", "") / ".claude.json", server),
        "hooks": (folder / "settings.json", hooks),
    }
    return Agent(name, "Claude Code", ("claude",), folder, files)


def _codex(installation: Installation) -> Agent:
    name = "codex"
    folder = folder_from("CODEX_HOME", ".codex")
    events = "SessionStart UserPromptSubmit PostToolUse Stop"
    hooks = JsonSettings(
        hook=Hook(installation, name),
        timeouts=dict.fromkeys(events.split(), _HOOK_SECONDS) | {"SessionEnd": _CODEX_END_SECONDS},
        must_be_plain=True,
    )
    files: dict[str, tuple[Path, ConfigFormat]] = {
        "server": (folder / "config.toml", TomlSettings(Server(installation, name))),
        "hooks": (folder / "hooks.json", hooks),
    }
    step = "In Codex, type /hooks and trust Lorelog's hooks. It skips them until you do."
    return Agent(name, "Codex", ("codex",), folder, files, step)


def _cursor(installation: Installation) -> Agent:
    name = "cursor"
    folder = Path.home() / ".cursor"
    events = (
        "sessionStart beforeSubmitPrompt postToolUse postToolUseFailure afterAgentResponse "
        "sessionEnd"
    )
    server = JsonSettings(server=Server(installation, name), server_type="stdio")
    hooks = JsonSettings(
        hook=Hook(installation, name, is_run_by_cursor=True),
        timeouts=dict.fromkeys(events.split(), _HOOK_SECONDS),
        is_flat=True,
    )
    files = {"server": (folder / "mcp.json", server), "hooks": (folder / "hooks.json", hooks)}
    return Agent(name, "Cursor", ("cursor", "cursor-agent"), folder, files)


def _gemini(installation: Installation) -> Agent:
    name = "gemini"
    folder = folder_from("GEMINI_CLI_HOME", "") / ".gemini"
    events = "SessionStart BeforeAgent AfterTool AfterAgent SessionEnd"
    settings = JsonSettings(
        server=Server(installation, name),
        hook=Hook(installation, name),
        timeouts=dict.fromkeys(events.split(), _HOOK_SECONDS * 1000),
        off_switch=(("hooksConfig", "enabled"), False),
    )
    step = "In Gemini CLI, trust your project's folder. It starts no MCP server in any other."
    files = {"server and hooks": (folder / "settings.json", settings)}
    return Agent(name, "Gemini CLI", ("gemini",), folder, files, step)
