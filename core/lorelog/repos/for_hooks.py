"""Repositories for a hook, which has no time to open a `Memory` and so opens `state.db` itself."""

import os

from lorelog import limits
from lorelog.base import git, paths
from lorelog.base import repo_names as names
from lorelog.entries.repo_table import KnownClone, Names, RepoTable, as_known
from lorelog.repos import former

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class OutdatedNamesError(Exception):
    """The home must be upgraded, or a clone's new name recorded, and only a `Memory` can do so."""


class Transaction:
    """A hook must not delay its agent, so a write waits neither for a lock nor for the disk."""

    def __init__(self, home: str, file: str = paths.DATABASE, *, writes: bool = False) -> None:
        import apsw  # Most events need no database.

        flags = apsw.SQLITE_OPEN_READWRITE if writes else apsw.SQLITE_OPEN_READONLY
        self.connection = apsw.Connection(os.path.join(home, file), flags=flags)
        self.connection.set_busy_timeout(0 if writes else limits.BRIEFING_WAIT_MILLISECONDS)
        self.connection.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
        self._begin = "PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON; " * writes + "BEGIN"

    def __enter__(self) -> Transaction:
        self.rows(self._begin)
        self.version = self.connection.execute("PRAGMA user_version").get
        return self

    def __exit__(self, error: object, *_: object) -> None:
        try:
            if error is None:
                self.rows("COMMIT")
        finally:
            self.connection.close()

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self.connection.execute(sql, values).fetchall()


def has_database(home: str) -> bool:
    return os.path.exists(os.path.join(home, paths.DATABASE))


def local_rows(home: str, sql: str, *values: object) -> list[Any]:
    """Nothing if `local.db` is missing, busy, damaged or older. Other commands report that."""
    if not os.path.exists(os.path.join(home, paths.LOCAL_DATABASE)):
        return []
    import apsw

    try:
        with Transaction(home, paths.LOCAL_DATABASE) as db:
            return db.rows(sql, *values)
    except apsw.Error:
        return []


def known_names(home: str) -> Names | None:
    """None for a home that this version has not opened yet, and that so knows of no alias."""
    if not has_database(home):
        return None
    with Transaction(home) as db:
        return Names(db) if db.version == paths.FORMAT_VERSION else None


def current_name(home: str, clone: git.Clone | None) -> str | None:
    """As `Repos.here`, or `OutdatedNamesError` after an upgrade or a change of name."""
    if not has_database(home):
        return names.canonical(clone.name) if clone else None
    with Transaction(home) as db:
        known = Names(db) if db.version >= paths.FORMAT_VERSION else None
        in_use = RepoTable(db).with_entries() if known and clone else ()
    if known is None or (clone and former.has_news(clone, known, in_use)):
        raise OutdatedNamesError
    if clone and (seen := known.clones.get(clone.key)) != (now := as_known(clone, seen)):
        _note(home, now)
    return known.current(clone.name) if clone else None


def second_team(
    home: str, folder: str, clone: git.Clone | None, assigned: tuple[str, ...]
) -> tuple[str, str | None] | None:
    """The home of the clone's team and its name for the repository, unless that is the first."""
    from lorelog.repos.assignments import Assignments

    team = Assignments(assigned, known_names(home)).of_folder(folder, clone)
    if team == paths.FIRST_TEAM:
        return None
    if not has_database(its_home := paths.team_home(home, team)):
        raise FileNotFoundError(0, f"the home of the team {team} is missing")
    return its_home, current_name(its_home, clone)


def _note(home: str, clone: KnownClone) -> None:
    """So that a later change of name is noticed even in a clone where only agents work."""
    import apsw

    try:
        with Transaction(home, writes=True) as db:
            RepoTable(db).put_clone(clone)
    except apsw.Error:
        pass  # The home is busy or read-only. The next session tries again.
