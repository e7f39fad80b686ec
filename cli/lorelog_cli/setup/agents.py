"""The coding agents: how each is found, where it keeps its settings, and which events it has."""

import json
import os
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lorelog_cli.setup.content import SIGNATURE, ConfigFormat, WholeFile
from lorelog_cli.setup.installation import Installation, folder_from
from lorelog_cli.setup.json_settings import JsonSettings
from lorelog_cli.setup.registrations import Hook, Server
from lorelog_cli.setup.target import Target
from lorelog_cli.setup.toml_settings import TomlSettings

_HOOK_SECONDS = 10
_CODEX_END_SECONDS = 3  # the most that it allows
_STDIO = {"type": "stdio"}

Files = Mapping[str, tuple[Path, ConfigFormat]]  # by role


@dataclass(frozen=True)
class Agent:
    name: str  # as its entries and sessions carry it
    title: str
    programs: tuple[str, ...]
    trace: Path  # a file or folder that it makes for itself
    files: Files
    step: str | None = None  # what only the person can do

    @property
    def targets(self) -> list[Target]:
        return [Target(self.title, role, *file) for role, file in self.files.items()]

    @property
    def has_hooks(self) -> bool:
        return any("hooks" in role for role in self.files)

    @property
    def is_installed(self) -> bool:
        """A file of hooks shows nothing, since two agents may share one."""
        paths = (self.trace, *(path for role, (path, _) in self.files.items() if role != "hooks"))
        return any(map(os.path.exists, paths)) or any(map(shutil.which, self.programs))


def known_agents(installation: Installation) -> list[Agent]:
    with_hooks = (_claude_code, _codex, _cursor, _gemini, _copilot, _vs_code, _opencode)
    return [*(describe(installation) for describe in with_hooks), *_without_hooks(installation)]


def _claude_code(installation: Installation) -> Agent:
    name = "claude-code"
    folder = folder_from("CLAUDE_CONFIG_DIR", ".claude")
    server = JsonSettings(server=Server(installation, name, _STDIO))
    hooks = JsonSettings(
        hook=Hook(installation, name, is_run_by_cursor=True),
        timeouts=_timeouts(
            "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure Stop "
            "SessionEnd"
        ),
        matchers={"PreToolUse": "Agent|Task"},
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
    timeouts = _timeouts("SessionStart UserPromptSubmit PostToolUse Stop")
    hooks = JsonSettings(
        hook=Hook(installation, name),
        timeouts=timeouts | {"SessionEnd": _CODEX_END_SECONDS},
        must_be_plain=True,
    )
    files: Files = {
        "server": (folder / "config.toml", TomlSettings(Server(installation, name))),
        "hooks": (folder / "hooks.json", hooks),
    }
    step = (
        "In Codex, type /hooks and trust Lorelog's hooks, even if you have done so before. "
        "It skips a new or changed hook until you do."
    )
    return Agent(name, "Codex", ("codex",), folder, files, step)


def _cursor(installation: Installation) -> Agent:
    name = "cursor"
    folder = Path.home() / ".cursor"
    server = JsonSettings(server=Server(installation, name, _STDIO))
    hooks = JsonSettings(
        hook=Hook(installation, name, is_run_by_cursor=True),
        timeouts=_timeouts(
            "sessionStart beforeSubmitPrompt postToolUse postToolUseFailure preCompact "
            "afterAgentResponse sessionEnd"
        ),
        is_flat=True,
    )
    files = {"server": (folder / "mcp.json", server), "hooks": (folder / "hooks.json", hooks)}
    return Agent(name, "Cursor", ("cursor", "cursor-agent"), folder, files)


def _gemini(installation: Installation) -> Agent:
    name = "gemini"
    folder = folder_from("GEMINI_CLI_HOME", "") / ".gemini"
    events = "SessionStart BeforeAgent BeforeTool AfterTool PreCompress AfterAgent SessionEnd"
    settings = JsonSettings(
        server=Server(installation, name),
        hook=Hook(installation, name),
        timeouts=_timeouts(events, _HOOK_SECONDS * 1000),
        matchers={"BeforeTool": "invoke_agent", "PreCompress": "manual"},
        off_switch=(("hooksConfig", "enabled"), False),
    )
    step = "In Gemini CLI, trust your project's folder. It starts no MCP server in any other."
    files = {"server and hooks": (folder / "settings.json", settings)}
    return Agent(name, "Gemini CLI", ("gemini",), folder, files, step)


def _copilot(installation: Installation) -> Agent:
    folder = folder_from("COPILOT_HOME", ".copilot")
    server = JsonSettings(server=Server(installation, "copilot", _STDIO | {"tools": ["*"]}))
    files = {
        "server": (folder / "mcp-config.json", server),
        "hooks": _copilot_hooks(installation, folder),
    }
    return Agent("copilot", "Copilot CLI", ("copilot",), folder / "config.json", files)


def _vs_code(installation: Installation) -> Agent:
    folder = _applications_folder() / "Code/User"
    server = JsonSettings(server=Server(installation, "copilot", _STDIO), servers_key="servers")
    files = {
        "server": (folder / "mcp.json", server),
        "hooks": _copilot_hooks(installation, Path.home() / ".copilot"),
    }
    return Agent("copilot", "VS Code", (), folder, files)


def _copilot_hooks(installation: Installation, folder: Path) -> tuple[Path, ConfigFormat]:
    """One file serves the command line and VS Code. Each passes over the events that it lacks."""
    return folder / "hooks/lorelog.json", JsonSettings(
        hook=Hook(installation, "copilot"),
        timeouts=_timeouts(
            "SessionStart UserPromptSubmit PostToolUse PostToolUseFailure PreCompact Stop "
            "SessionEnd"
        ),
        is_flat=True,
        names_type=True,
    )


def _opencode(installation: Installation) -> Agent:
    name = "opencode"
    folder = folder_from("XDG_CONFIG_HOME", ".config") / "opencode"
    choices = [folder / "opencode.json", folder / "opencode.jsonc"]
    server = Server(installation, name, {"type": "local"}, has_one_list=True)
    source = Path(__file__).with_name("opencode_plugin.js").read_text(encoding="utf-8")
    source = source.replace("HOOK_COMMAND", json.dumps(Hook(installation, name).words))
    files: Files = {
        "server": (_first_there(choices), JsonSettings(server=server, servers_key="mcp")),
        "hooks": (
            folder / "plugins/lorelog.js",
            WholeFile(f"// {SIGNATURE}\n{source}", f"a plug-in that calls {installation.hook}"),
        ),
    }
    return Agent(name, "OpenCode", ("opencode",), folder, files)


def _without_hooks(installation: Installation) -> list[Agent]:
    """Each is known by the folder of its settings alone. Other programs are called `zed`."""

    def agent(name: str, title: str, path: Path, key: str = "mcpServers") -> Agent:
        server = JsonSettings(server=Server(installation, name), servers_key=key)
        return Agent(name, title, (), path.parent, {"server": (path, server)})

    home, applications = Path.home(), _applications_folder()
    zed = home / ".config" if sys.platform == "darwin" else applications
    extension = applications / "Code/User/globalStorage/saoudrizwan.claude-dev"
    cline = _first_there([folder_from("CLINE_DATA_DIR", ".cline/data"), extension]) / "settings"
    return [
        agent(
            "claude-desktop", "Claude Desktop", applications / "Claude/claude_desktop_config.json"
        ),
        agent("windsurf", "Windsurf", home / ".codeium/windsurf/mcp_config.json"),
        agent("cline", "Cline", cline / "cline_mcp_settings.json"),
        agent("zed", "Zed", zed / "zed/settings.json", "context_servers"),
    ]


def _timeouts(events: str, timeout: int = _HOOK_SECONDS) -> dict[str, int]:
    return dict.fromkeys(events.split(), timeout)


def _first_there(choices: list[Path]) -> Path:
    return next(filter(os.path.exists, choices), choices[0])


def _applications_folder() -> Path:
    """Where desktop programs keep their settings."""
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return folder_from("XDG_CONFIG_HOME", ".config")
