"""What an agent is told, whatever the format of its settings: the MCP server and the hooks.

Ours are known by their shape and not by their path, so those of a moved installation are too.
"""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from lorelog_cli.setup.installation import HOME_VARIABLE, HOOK, PROGRAM, Installation

SERVER_NAME = "lorelog"

# If the program is gone the shell fails, and some agents then refuse the person's prompt.
_NEVER_FAIL = ["2>/dev/null", "||", "true"]
# Cursor may append the event to a command as a here-document, which would reach only the `true`.
# This makes one command of it. Unlike a brace group, it also works where the shell is fish.
_AS_ONE_COMMAND = ["/bin/sh", "-c"]


@dataclass(frozen=True)
class Server:
    installation: Installation
    agent: str
    first_fields: Mapping[str, object] = field(default_factory=dict)  # written once, never mended
    has_one_list: bool = False  # OpenCode's form: the arguments are in `command`

    @property
    def summary(self) -> str:
        return f"MCP server: {shlex.join([str(self.installation.program), *self._arguments])}"

    def is_ours(self, entry: object) -> bool:
        if not isinstance(entry, dict):
            return False
        program, arguments = entry.get("command"), entry.get("args")
        if self.has_one_list and isinstance(program, list) and program:
            program, *arguments = program
        return (PurePath(str(program)).name, arguments) == (PROGRAM, self._arguments)

    def fields(self, present: dict[str, Any]) -> dict[str, Any]:
        """The fields that are ours to set. Variables that the person added are kept."""
        program = str(self.installation.program)
        fields: dict[str, Any] = {"command": program, "args": self._arguments}
        key = "env"
        if self.has_one_list:
            fields, key = {"command": [program, *self._arguments]}, "environment"
        given = checked(present.get(key, {}), dict, key)
        theirs = {name: value for name, value in given.items() if name != HOME_VARIABLE}
        if (environment := theirs | self.installation.environment) or given:
            fields[key] = environment
        return fields

    def hindrances(self, entry: object) -> list[str]:
        if entry is not None and not self.is_ours(entry):
            return [
                f"has a server called {SERVER_NAME} that setup did not write, and it was kept. "
                "To replace it, remove it and run `lorelog setup`"
            ]
        if isinstance(entry, dict) and entry.get("enabled") is False:
            return [f"turns the server {SERVER_NAME} off. Remove its `enabled = false`"]
        if isinstance(entry, dict) and entry.get("disabled") is True:
            return [f"turns the server {SERVER_NAME} off. Remove its `disabled`"]
        return []

    @property
    def _arguments(self) -> list[str]:
        return ["mcp", "--agent", self.agent]


@dataclass(frozen=True)
class Hook:
    installation: Installation
    agent: str
    is_run_by_cursor: bool = False

    @property
    def words(self) -> list[str]:
        words = [str(self.installation.hook), self.agent]
        if not self.installation.has_default_home:
            words += ["--home", str(self.installation.home.folder)]
        return words

    @property
    def command(self) -> str:
        # Gemini CLI fills in $NAME before the shell sees it, even between quotes.
        line = " ".join([shlex.join(self.words).replace("$", "$''"), *_NEVER_FAIL])
        return shlex.join([*_AS_ONE_COMMAND, line]) if self.is_run_by_cursor else line

    def is_ours(self, handler: object) -> bool:
        command = handler.get("command") if isinstance(handler, dict) else None
        try:
            words = shlex.split(command if isinstance(command, str) else "")
            program, agent, *rest = (
                shlex.split(words[-1]) if words[:-1] == _AS_ONE_COMMAND else words
            )
        except ValueError:
            return False
        rest = rest[2:] if rest[:1] == ["--home"] else rest
        return (PurePath(program).name, agent) == (HOOK, self.agent) and rest in ([], _NEVER_FAIL)


def checked(value: Any, kind: type, name: str) -> Any:
    if not isinstance(value, kind):
        raise ValueError(f"{name} is not {'a list' if kind is list else 'a set of named values'}")
    return value
