"""Our server in Codex's TOML settings.

The table is added and removed as whole lines. To tomlkit the comments after a table belong to it,
so they would go when it goes.
"""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import tomlkit

from lorelog_cli.setup.content import EXISTED, Found
from lorelog_cli.setup.registrations import SERVER_NAME, Server, checked

_SERVERS = "mcp_servers"
_OURS = (_SERVERS, SERVER_NAME)
_MARK = "\ufeff"
_CLOSERS = ("]", "}", '"""', "'''")  # of a value that has several lines


@dataclass(frozen=True)
class TomlSettings:
    server: Server

    @property
    def summary(self) -> list[str]:
        return [self.server.summary]

    def found_in(self, text: str | None) -> Found:
        return {} if text is None else {EXISTED: ""}

    def added_to(self, text: str | None) -> str:
        mark, text = _split_mark(text or "")
        present = _entry(text)
        if present is None:
            changed = _with_entry(text, self.server.fields({}))
        elif self.server.is_ours(present):
            document: Any = tomlkit.parse(text)
            for name, value in self.server.fields(present).items():
                if present.get(name) != value:
                    document[_SERVERS][SERVER_NAME][name] = _inline(value)
            changed = tomlkit.dumps(document)
        else:
            changed = text
        return mark + _same_but_for_ours(text, changed)

    def removed_from(self, text: str, found: Found) -> str | None:
        if not self.server.is_ours(_entry(text)):
            return text
        mark, text = _split_mark(text)
        rest = mark + _same_but_for_ours(text, _without_entry(text))
        return rest if rest or EXISTED in found else None

    def hindrances(self, text: str) -> list[str]:
        hindrances = self.server.hindrances(_entry(text))
        features = _parsed(text).get("features")
        for name in ("hooks", "codex_hooks"):
            if isinstance(features, dict) and features.get(name) is False:
                hindrances.append(f"turns every hook off. Remove `{name} = false` from [features]")
        return hindrances


def _with_entry(text: str, fields: dict[str, Any]) -> str:
    newline = _newline(text)
    lines = [f"[{'.'.join(_OURS)}]"]
    lines += (f"{name} = {_inline(value).as_string()}" for name, value in fields.items())
    table = newline.join(lines)
    if not text:
        return table + newline
    if not _is_valid(f"{text}\n{table}"):  # The servers are in an inline table, which is closed.
        document: Any = tomlkit.parse(text)
        document[_SERVERS][SERVER_NAME] = _inline(fields)
        return tomlkit.dumps(document)
    return f"{text}{newline}{table}{newline}" if text[-1] == "\n" else text + newline * 2 + table


def _without_entry(text: str) -> str:
    ending = "" if text.endswith("\n") else _newline(text)
    kept: list[str] = []
    for statement, path in _statements(text + ending):
        if path[:2] != _OURS:
            kept.append(statement)
        elif statement.lstrip().startswith("[") and kept and not kept[-1].strip():
            kept.pop()  # the empty line above the table
    rest = "".join(kept).removesuffix(ending)
    if _entry(rest) is None:
        return rest
    document: Any = tomlkit.parse(rest)
    del document[_SERVERS][SERVER_NAME]
    return tomlkit.dumps(document)


def _statements(text: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each header, assignment, comment or empty line, with the keys that all of it lies under."""
    statement = ""
    table: tuple[str, ...] = ()
    for line in text.split("\n")[:-1]:
        may_end = not statement or any(closer in line for closer in _CLOSERS)
        statement += f"{line}\n"
        if not (may_end and _is_valid(statement)):  # A value goes on in the next line.
            continue
        path: tuple[str, ...] = ()
        value = _parsed(statement)
        while isinstance(value, dict) and len(value) == 1:
            ((key, value),) = value.items()
            path += (key,)
        if statement.lstrip().startswith("["):
            table = path
        elif path:
            # An inline table of servers is the person's, even if ours is the only one in it.
            is_inline = not table and statement.partition("=")[0].strip(" \t\"'") == _SERVERS
            path = () if is_inline else table + path
        yield statement, path
        statement = ""


def _same_but_for_ours(before: str, after: str) -> str:
    def others(text: str) -> str:
        settings = _parsed(text)
        servers = settings.pop(_SERVERS, {})
        servers.pop(SERVER_NAME, None)
        return repr((settings, servers))  # Not by equality, which fails for nan.

    if others(before) != others(after):
        raise ValueError("an edit would change other settings")
    return after


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return tomlkit.item(value)
    table = tomlkit.inline_table()
    table.update({name: _inline(inner) for name, inner in value.items()})
    return table


def _entry(text: str) -> Any:
    return checked(_parsed(text).get(_SERVERS, {}), dict, f"`{_SERVERS}`").get(SERVER_NAME)


def _parsed(text: str) -> dict[str, Any]:
    return tomllib.loads(text.removeprefix(_MARK))


def _is_valid(text: str) -> bool:
    try:
        _parsed(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


def _split_mark(text: str) -> tuple[str, str]:
    return _MARK * text.startswith(_MARK), text.removeprefix(_MARK)


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
