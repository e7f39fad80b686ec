"""Settings: `config.toml` in the home, overridden by `LORELOG_*` variables."""

import os
from pathlib import Path
from typing import Any

import msgspec

from lorelog import system
from lorelog.addresses import Address
from lorelog.embedders import check_kind
from lorelog.errors import InvalidInputError
from lorelog.store import bells
from lorelog.store.home import Home

_SWITCH = {"on": True, "true": True, "yes": True, "1": True}
_SWITCH |= {"off": False, "false": False, "no": False, "0": False}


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
    autostart: bool = False  # whether an agent's MCP server starts the service


NAMES: tuple[str, ...] = Settings.__struct_fields__


def variable(name: str) -> str:
    return f"LORELOG_{name.upper()}"


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._home = Home(path.parent)

    def read(self) -> Settings:
        """The settings as they are now, since another process may have changed them."""
        values = {name: _checked(name, value, self._path) for name, value in self._stored().items()}
        for name in NAMES:
            if text := os.environ.get(variable(name)):
                values[name] = _checked(name, text, variable(name))
        return Settings(**values)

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
            self._stored()  # A file that cannot be read is not overwritten.
            document = tomlkit.parse(self._text())
            document[name] = list(checked) if isinstance(checked, tuple) else checked
            system.write_private_file(self._path, tomlkit.dumps(document).encode())
        bells.ring_all(self._home.bells)

    def _text(self) -> str:
        with system.explained(self._home.folder):
            return self._path.read_text("utf-8-sig") if self._path.exists() else ""

    def _stored(self) -> dict[str, Any]:
        try:
            text = self._text()
            return msgspec.toml.decode(text, type=dict[str, Any]) if text else {}
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InvalidInputError(f"{self._path} is not valid TOML ({error}); mend it") from None


def _checked(name: str, value: Any, source: object) -> Any:
    """A value of the setting's type, from one as TOML has it or as a person types it."""
    if name not in NAMES:
        raise InvalidInputError(f"{source}: there is no setting {name!r}; use {', '.join(NAMES)}")
    default = getattr(Settings(), name)
    if isinstance(value, str) and isinstance(default, bool):
        value = _SWITCH.get(value.strip().lower(), value)
    elif isinstance(value, str) and isinstance(default, tuple):
        value = [item.strip() for item in value.split(",") if item.strip()]
    try:
        value = getattr(msgspec.convert({name: value}, Settings), name)
        msgspec.json.encode(value)
    except (msgspec.ValidationError, UnicodeError):
        expected = {bool: "on or off", str: "text", tuple: "a list of texts"}[type(default)]
        raise InvalidInputError(f"{source}: {name} must be {expected}") from None
    if name == "embedder":
        kind, colon, argument = value.strip().partition(":")
        return (kind.lower() or default) + colon + argument
    if name == "listen" and value:
        Address.parse(value)
    return value
