"""Repositories for a hook, which has no time to open a `Memory` and so reads `state.db` itself."""

import os

from lorelog import git, limits, places
from lorelog.repos import former, names
from lorelog.repos.table import Names, RepoTable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Snapshot:
    """One read transaction, until it is closed."""

    def __init__(self, home: str) -> None:
        import apsw  # Most events need no database.

        path = os.path.join(home, places.DATABASE)
        self.connection = apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)
        self.connection.set_busy_timeout(limits.BRIEFING_WAIT_MILLISECONDS)

    def __enter__(self) -> "Snapshot":
        self.version = self.connection.execute("BEGIN; PRAGMA user_version").get
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def rows(self, sql: str, *values: "Any") -> "list[Any]":
        return self.connection.execute(sql, values).fetchall()


def has_database(home: str) -> bool:
    return os.path.exists(os.path.join(home, places.DATABASE))


def known_names(home: str) -> Names | None:
    """None for a home that this version has not opened yet, and that so knows of no alias."""
    if not has_database(home):
        return None
    with Snapshot(home) as db:
        return Names(db) if db.version == places.FORMAT_VERSION else None


def current_name(home: str, clone: git.Clone | None) -> str | None:
    """As `Repos.here`. It opens the memory only if there is something to note, which is rare."""
    name = names.canonical(clone.name) if clone else None
    if not has_database(home):
        return name
    with Snapshot(home) as db:
        if db.version >= places.FORMAT_VERSION:
            if not (clone and name):
                return None
            known = Names(db)
            if _is_noted(clone, known, RepoTable(db)):
                return known.current(name)
    from lorelog.memory import Memory

    with Memory.open(home, embedder="keyword") as memory:
        return memory.within(clone.top).repos.here() if clone else None


def _is_noted(clone: git.Clone, known: Names, table: RepoTable) -> bool:
    if seen := known.clones.get(clone.key):
        return bool(seen.name == names.canonical(clone.name))
    filed = table.with_entries() - {known.current(clone.name)}
    spelt = set(map(names.canonical, former.spellings(clone, filed)))
    return not (spelt & filed or former.candidates(clone, filed))
