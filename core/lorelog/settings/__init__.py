"""The settings: their names, their defaults, and how a value is read.

They are stored in `config.toml` in the home, which `file.py` reads and writes, and `LORELOG_*`
variables override them. Hooks use this module too and must start quickly, so it imports no other
library, nor `typing` or `dataclasses`.
"""

import json
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SWITCH = {"on": True, "true": True, "yes": True, "1": True}
_SWITCH |= {"off": False, "false": False, "no": False, "0": False}
_CHOICES = {"extract": ("off", "review", "auto"), "engine": ("local", "memwal")}
_EXPECTED = {bool: "on or off", int: "a whole number", str: "text", tuple: "a list of texts"}
_MAX_NUMBER = 2**53


class Settings:
    embedder: str = "local"
    embed_personal: bool = False  # whether a remote embedder may be sent personal entries
    download_model: bool = True
    listen: str = ""  # empty for the default address, once there is someone to listen for
    mdns: bool = True
    team: bool = True
    never_share: tuple[str, ...] = ()  # repositories
    team_repos: tuple[str, ...] = ()  # each is TEAM=REPOSITORY
    turns: bool = True  # whether prompts and replies are recorded and recalled
    no_capture: tuple[str, ...] = ()  # repositories
    unasked: bool = True  # whether hooks give facts and a reminder after the memory block
    agent_drafts: bool = False  # whether agents' own writes wait for approval
    extract: str = "off"
    extractor: str = "builtin"
    extract_remotely: str = ""  # the remote extractor that may be sent prompts
    archive: str = ""  # the storage
    archive_personal: str = ""  # the storage that may be given personal entries
    archive_batch: int = 0  # entries; 0 for what suits the storage
    archive_quiet: int = 0  # seconds; the same
    archive_vectors: bool = True  # whether this computer puts vectors there for other devices
    workspace_retention: int = 365  # days for which uploads are kept; 0 for ever
    workspace_quota: int = 0  # evaluations for each person in a month; 0 for any number
    workspace_backend: str = "embedded"
    engine: str = "local"
    engine_personal: str = ""  # the relayer and account that may be sent personal entries
    memwal_url: str = ""  # empty for $MEMWAL_SERVER_URL, or else the public relayer
    memwal_namespace: str = "lorelog"
    autostart: bool = False  # whether an agent's MCP server or hook starts the service

    def __init__(self, **values: object) -> None:
        vars(self).update(values)


NAMES: tuple[str, ...] = tuple(Settings.__annotations__)
# Each team has these for itself. For all the others, a second team's home follows the first home.
_PER_TEAM = ("listen", "archive", "workspace", "engine", "memwal")
TEAMS_OWN = frozenset(name for name in NAMES if name.startswith(_PER_TEAM))


def variable(name: str) -> str:
    return f"LORELOG_{name.upper()}"


def choices(name: str) -> tuple[str, ...]:
    """The values of a setting that has only a few."""
    return _CHOICES.get(name, ())


def stored_in(text: str, source: object) -> dict[str, Any]:
    """What the text of a settings file holds, not checked yet. Errors name the `source`."""
    import tomllib  # slow to import, and a home may have no such file

    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise not_toml(source, error) from None


def not_toml(source: object, error: Exception) -> Exception:
    return _invalid(f"{source} is not valid TOML ({error}); mend it or run `lorelog repair`")


def in_force(name: str, stored: dict[str, Any], source: object) -> Any:
    """The value of the setting's variable, or else the stored one, or else the default."""
    if override := os.environ.get(variable(name)):
        return parse(name, override, variable(name))
    return parse(name, stored.get(name, getattr(Settings, name)), source)


def parse(name: str, given: object, source: object) -> Any:
    """A value of the setting's type, from one as TOML has it or as a person types it."""
    if name not in NAMES:
        raise _invalid(f"{source}: there is no setting {name!r}; use {', '.join(NAMES)}")
    default = getattr(Settings, name)
    try:
        value = _converted(given, type(default))
        if choices(name) and (value := value.strip().lower()) not in choices(name):
            raise ValueError
    except ValueError, RecursionError:
        expected = " or ".join(choices(name)) or _EXPECTED[type(default)]
        raise _invalid(f"{source}: {name} must be {expected}") from None
    if name == "embedder":
        kind, colon, argument = value.strip().partition(":")
        return (kind.lower() or default) + colon + argument
    if name == "listen" and value:
        from lorelog.base.addresses import Address  # imports `typing`

        Address.parse(value)
    return value


def _converted(given: Any, kind: type) -> Any:
    if kind is bool and (word := str(given).strip().lower()) in _SWITCH:
        return _SWITCH[word]
    if kind is int:
        number = json.loads(given) if isinstance(given, str) else given
        if type(number) in (int, float) and 0 <= number <= _MAX_NUMBER and number == int(number):
            return int(number)
    if kind is str and isinstance(given, str):
        return given.encode().decode()  # A variable or an argument may hold bytes that are no text.
    if kind is tuple and isinstance(given, str):
        given = [item.strip() for item in given.split(",") if item.strip()]
    if kind is tuple and isinstance(given, list | tuple):
        return tuple(_converted(item, str) for item in given)
    raise ValueError


def _invalid(message: str) -> Exception:
    from lorelog.errors import InvalidInputError  # A hook that meets no mistake does without it.

    return InvalidInputError(message)
