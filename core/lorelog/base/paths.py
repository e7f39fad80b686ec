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


def home(folder: str | os.PathLike[str] | None = None) -> str:
    """The default is `$LORELOG_HOME`, or else `~/.lorelog`."""
    chosen = folder or os.environ.get("LORELOG_HOME") or "~/.lorelog"
    return os.path.abspath(os.path.expanduser(chosen))


def team_home(first: str, team: str) -> str:
    return first if team == FIRST_TEAM else os.path.join(first, TEAMS, team)
