"""Reads and writes `config.toml`, the file of settings in the home.

An empty file is valid TOML, and would quietly lift every never-share mark. So an empty or missing
file counts as damage, and a copy of the last good one is kept to mend it from.

A second team's home stores only the settings that are a team's own, and no variable overrides
those, since it would give two teams one archive or one port. The rest are the first home's.
"""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from lorelog.base import paths, system
from lorelog.base.home import Home
from lorelog.errors import DamagedError, LorelogError
from lorelog.settings import (
    NAMES,
    TEAMS_OWN,
    Settings,
    in_force,
    not_toml,
    parse,
    stored_in,
    variable,
)
from lorelog.settings.embedder_kinds import check_kind

_VARIABLES = tuple(map(variable, NAMES))


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._copy = path.with_name(f"{path.name}.copy")
        self._copied = ""  # the text that the copy is known to have
        self._home = Home(path.parent)
        self._first = SettingsFile(first / paths.SETTINGS) if (first := self._home.first) else None

    def read(self) -> Settings:
        """The settings as they are now, since another process may have changed them."""
        if self._first:
            stored = _teams_own(self._path, text := self._text())
            self._keep_copy(text)
            shared = {n: v for n, v in vars(self._first.read()).items() if n not in TEAMS_OWN}
            return Settings(**shared, **stored)
        variables = tuple(map(os.environ.get, _VARIABLES))
        values = _values(self._path, text := self._text(), variables)
        self._keep_copy(text)
        return Settings(**values)

    def is_overridden(self, name: str) -> bool:
        return bool(os.environ.get(variable(name))) and not (self._first and name in TEAMS_OWN)

    def is_chosen(self, name: str) -> bool:
        """Whether the user has given it a value, even if that is the default."""
        if self._first and name not in TEAMS_OWN:
            return self._first.is_chosen(name)
        return self.is_overridden(name) or name in _checked(self._path, self._text())

    def set(self, name: str, value: object) -> None:
        """Store a setting, or with None go back to its default. Comments in the file are kept."""
        if self._first and name not in TEAMS_OWN:
            self._first.set(name, value)
            return
        import tomlkit  # slow to import, and seldom needed

        given = getattr(Settings, name, "") if value is None else value
        checked = parse(name, given, "config")
        if name == "embedder":
            check_kind(checked)
        with system.explained(self._home.folder), system.locked(self._home.folder):
            stored_in(text := self._text(), self._path)  # An unreadable file is not overwritten.
            document = tomlkit.parse(text)
            document[name] = list(checked) if isinstance(checked, tuple) else checked
            system.write_private_file(self._path, (text := tomlkit.dumps(document)).encode())
            self._keep_copy(text)
        self._home.notify()

    def check(self) -> None:
        """Raise if the file cannot be used, whatever the variables say."""
        _checked(self._path, self._text())

    def restore(self) -> bool:
        """Put the last good copy in place of the file. False if there is none."""
        try:
            _checked(self._copy, text := _read(self._copy))
        except OSError, LorelogError:
            return False
        self._set_aside()
        with system.explained(self._home.folder):
            system.write_private_file(self._path, text.encode())
        return True

    def discard(self) -> None:
        self._set_aside()
        with system.explained(self._home.folder):
            self._copy.unlink(missing_ok=True)

    def _set_aside(self) -> None:
        """The file is kept under another name, since it may be an edit with one mistake."""
        with system.explained(self._home.folder), suppress(FileNotFoundError):
            self._path.replace(self._path.with_name(f"{self._path.name}.damaged"))

    def _text(self) -> str:
        with system.explained(self._home.folder):
            has_copy = self._copy.exists()  # first, since it is written after the file
            if self._path.exists():
                return _read(self._path)
        if has_copy:
            raise DamagedError(f"{self._path} is missing")
        return ""

    def _keep_copy(self, text: str) -> None:
        """Reading calls this too, so that the copy follows edits that were made by hand."""
        if text and text != self._copied:
            self._copied = text
            with suppress(OSError):
                if not self._copy.exists() or self._copy.read_bytes() != text.encode():
                    system.write_private_file(self._copy, text.encode())


def _read(path: Path) -> str:
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise not_toml(path, error) from None
    if not text.strip("\0 \n"):
        raise DamagedError(f"{path} is empty")
    return text


@lru_cache(maxsize=16)
def _values(path: Path, text: str, _variables: tuple[str | None, ...]) -> dict[str, object]:
    """Most calls read the settings, and parsing is slow, so it is done only after a change."""
    stored = _checked(path, text)
    return {name: in_force(name, stored, path) for name in NAMES}


@lru_cache(maxsize=16)
def _teams_own(path: Path, text: str) -> dict[str, object]:
    stored = _checked(path, text)
    return {name: stored.get(name, getattr(Settings, name)) for name in TEAMS_OWN}


def _checked(path: Path, text: str) -> dict[str, object]:
    stored = stored_in(text, path) if text else {}
    return {name: parse(name, value, path) for name, value in stored.items()}
