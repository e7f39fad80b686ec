"""Settings: `config.toml` in the home, overridden by `LORELOG_*` variables.

An empty file is valid TOML, and would quietly lift every never-share mark. So an empty or missing
file counts as damage, and a copy of the last good one is kept to mend it from.
"""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, get_args

import msgspec

from lorelog.base import system
from lorelog.base.addresses import Address
from lorelog.base.encoding import Count
from lorelog.engine.store import notify
from lorelog.engine.store.home import Home
from lorelog.errors import DamagedError, InvalidInputError, LorelogError
from lorelog.settings.embedder_kinds import check_kind

_SWITCH = {"on": True, "true": True, "yes": True, "1": True}
_SWITCH |= {"off": False, "false": False, "no": False, "0": False}
_EXPECTED = {bool: "on or off", int: "a whole number", str: "text", tuple: "a list of texts"}


class Settings(msgspec.Struct, frozen=True):
    embedder: str = "local"
    embed_personal: bool = False  # whether a remote embedder may be sent personal entries
    download_model: bool = True
    listen: str = ""  # empty for the default address, once there is someone to listen for
    mdns: bool = True
    team: bool = True
    never_share: tuple[str, ...] = ()  # repositories
    turns: bool = True  # whether prompts and replies are recorded and recalled
    no_capture: tuple[str, ...] = ()  # repositories
    agent_drafts: bool = False  # whether agents' own writes wait for approval
    extract: Literal["off", "review", "auto"] = "off"
    extractor: str = "builtin"
    extract_remotely: str = ""  # the remote extractor that may be sent prompts
    archive: str = ""  # the storage
    archive_personal: str = ""  # the storage that may be given personal entries
    archive_batch: Count = 0  # entries; 0 for what suits the storage
    archive_quiet: Count = 0  # seconds; the same
    workspace_retention: Count = 365  # days for which uploads are kept; 0 for ever
    workspace_quota: Count = 0  # evaluations for each person in a month; 0 for any number
    workspace_backend: str = "embedded"
    engine: Literal["local", "memwal"] = "local"
    engine_personal: str = ""  # the relayer and account that may be sent personal entries
    memwal_url: str = ""  # empty for $MEMWAL_SERVER_URL, or else the public relayer
    memwal_namespace: str = "lorelog"
    autostart: bool = False  # whether an agent's MCP server starts the service


NAMES: tuple[str, ...] = Settings.__struct_fields__


def variable(name: str) -> str:
    return f"LORELOG_{name.upper()}"


_VARIABLES = tuple(map(variable, NAMES))
_NO_OVERRIDES = (None,) * len(NAMES)


def choices(name: str) -> tuple[str, ...]:
    """The values of a setting that has only a few."""
    return tuple(one for one in get_args(Settings.__annotations__[name]) if isinstance(one, str))


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._copy = path.with_name(f"{path.name}.copy")
        self._copied = ""  # the text that the copy is known to have
        self._home = Home(path.parent)

    def read(self) -> Settings:
        """The settings as they are now, since another process may have changed them."""
        overrides = tuple(map(os.environ.get, _VARIABLES))
        settings = _settings(self._path, text := self._text(), overrides)
        self._keep_copy(text)
        return settings

    def is_overridden(self, name: str) -> bool:
        return bool(os.environ.get(variable(name)))

    def set(self, name: str, value: object) -> None:
        """Store a setting, or with None go back to its default. Comments in the file are kept."""
        import tomlkit  # slow to import, and seldom needed

        given = getattr(Settings(), name, "") if value is None else value
        checked = _checked(name, given, "config")
        if name == "embedder":
            check_kind(checked)
        with system.explained(self._home.folder), system.locked(self._home.folder):
            _stored(self._path, text := self._text())  # An unreadable file is not overwritten.
            document = tomlkit.parse(text)
            document[name] = list(checked) if isinstance(checked, tuple) else checked
            system.write_private_file(self._path, (text := tomlkit.dumps(document)).encode())
            self._keep_copy(text)
        notify.notify_all(self._home.notifiers)

    def check(self) -> None:
        """Raise if the file cannot be used, whatever the variables say."""
        _settings(self._path, self._text(), _NO_OVERRIDES)

    def restore(self) -> bool:
        """Put the last good copy in place of the file. False if there is none."""
        try:
            _settings(self._copy, text := _read(self._copy), _NO_OVERRIDES)
        except (OSError, LorelogError):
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
        """It may be an edit by hand, with one mistake in it."""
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
        """This follows edits by hand too."""
        if text and text != self._copied:
            self._copied = text
            with suppress(OSError):
                if not self._copy.exists() or self._copy.read_bytes() != text.encode():
                    system.write_private_file(self._copy, text.encode())


def _read(path: Path) -> str:
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _not_toml(path, error) from None
    if not text.strip("\0 \n"):
        raise DamagedError(f"{path} is empty")
    return text


@lru_cache(maxsize=16)  # Most calls read the settings, and parsing takes far longer than reading.
def _settings(path: Path, text: str, overrides: tuple[str | None, ...]) -> Settings:
    values = {name: _checked(name, value, path) for name, value in _stored(path, text).items()}
    for name, override in zip(NAMES, overrides, strict=True):
        if override:
            values[name] = _checked(name, override, variable(name))
    return Settings(**values)


def _stored(path: Path, text: str) -> dict[str, Any]:
    try:
        return msgspec.toml.decode(text, type=dict[str, Any]) if text else {}
    except msgspec.DecodeError as error:
        raise _not_toml(path, error) from None


def _not_toml(path: Path, error: Exception) -> InvalidInputError:
    return InvalidInputError(f"{path} is not valid TOML ({error}); mend it or run `lorelog repair`")


def _checked(name: str, value: Any, source: object) -> Any:
    """A value of the setting's type, from one as TOML has it or as a person types it."""
    if name not in NAMES:
        raise InvalidInputError(f"{source}: there is no setting {name!r}; use {', '.join(NAMES)}")
    default = getattr(Settings(), name)
    if isinstance(value, str) and isinstance(default, bool):
        value = _SWITCH.get(value.strip().lower(), value)
    elif isinstance(value, str) and isinstance(default, tuple):
        value = [item.strip() for item in value.split(",") if item.strip()]
    elif isinstance(value, str) and choices(name):
        value = value.strip().lower()
    try:
        value = getattr(msgspec.convert({name: value}, Settings, strict=False), name)
        msgspec.json.encode(value)
    except (msgspec.ValidationError, UnicodeError):
        expected = " or ".join(choices(name)) or _EXPECTED[type(default)]
        raise InvalidInputError(f"{source}: {name} must be {expected}") from None
    if name == "embedder":
        kind, colon, argument = value.strip().partition(":")
        return (kind.lower() or default) + colon + argument
    if name == "listen" and value:
        Address.parse(value)
    return value
