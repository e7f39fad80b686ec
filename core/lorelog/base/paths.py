"""Where a home is and what its files are called, for hooks too: this imports nothing but `os`."""

import os

FORMAT_VERSION = 2  # of the main database
DATABASE = "state.db"
LOCAL_DATABASE = "local.db"
SETTINGS = "config.toml"
SERVICE_SOCKET = "service.socket"
INSTRUCTIONS = "AGENTS.md"
DAMAGE_MARK = "damaged"  # It tells the service that some process has met damage.
SPOOL = "spool"
CONTEXTS = "contexts"
TEAMS = "team-homes"  # It holds a home for each team but the first.
FIRST_TEAM = "first"
JOINS = "joins"  # It holds a record for each team's join through a storage.
READERS = "reader-homes"  # It holds a home for each reader key that has been used here.
READER_NOTE = "reader.note"  # It is written after each poll, and is empty if all is well.
READER_USE = "reader.used"  # Each hook touches it.
READER_START = "reader.started"  # A hook touches it when it starts a process to fetch.
READER_KEY = "LORELOG_READER_KEY"


def member_home(folder: str | os.PathLike[str] | None = None) -> str:
    """The default is `$LORELOG_HOME`, or else `~/.lorelog`."""
    chosen = folder or os.environ.get("LORELOG_HOME") or "~/.lorelog"
    return os.path.abspath(os.path.expanduser(chosen))


def home(folder: str | os.PathLike[str] | None = None) -> str:
    """As `home_in_use`, except that a member's home which is named here stays what it is."""
    named = member_home(folder)
    if folder and reader_key() and not is_readers(named):
        is_teams = os.path.basename(os.path.dirname(named)) == TEAMS
        if is_teams or os.path.exists(os.path.join(named, "keys")):
            return named
    return home_in_use(named)


def home_in_use(folder: str | None) -> str:
    """The member's home or, while a reader key is set, that key's own home inside it."""
    named = member_home(folder)
    if not (key := reader_key()):
        return named
    from hashlib import sha256

    readers = os.path.dirname(named) if is_readers(named) else os.path.join(named, READERS)
    return os.path.join(readers, sha256(os.fsencode(key)).hexdigest()[:12])


def is_readers(home: str | os.PathLike[str]) -> bool:
    return os.path.basename(os.path.dirname(home)) == READERS


def reader_key() -> str:
    """It is empty if none is set. Letter case, spaces and line breaks do not matter."""
    return "".join(os.environ.get(READER_KEY, "").lower().split())


def team_home(first: str, team: str) -> str:
    return first if team == FIRST_TEAM else os.path.join(first, TEAMS, team)
