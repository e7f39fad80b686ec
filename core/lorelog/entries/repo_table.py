"""The tables of repositories' names, and of the clones that this computer has worked in.

`repo_names` is made from the log. The others are this computer's own observations: without them a
clone is as one that is seen for the first time. All calls need an open transaction.
"""

import os
from collections import namedtuple

from lorelog.base.repo_names import canonical

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any, Protocol

    from lorelog.base.git import Clone

    class Connection(Protocol):
        """A `Database`, or what a hook has in its place."""

        def rows(self, sql: str, *values: Any) -> list[Any]: ...


# The last statement has the entries projected again, since they now get canonical names.
VERSION_2 = """
CREATE TABLE repo_names(name TEXT PRIMARY KEY, current TEXT NOT NULL, for_team TEXT NOT NULL)
    WITHOUT ROWID;
CREATE TABLE clones(
    key TEXT PRIMARY KEY, folder BLOB NOT NULL, born_us INTEGER NOT NULL, name TEXT NOT NULL,
    has_exchanged INTEGER NOT NULL, announced INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE clone_names(clone TEXT, name TEXT, is_left INTEGER NOT NULL, PRIMARY KEY(clone, name))
    WITHOUT ROWID;
CREATE TABLE clone_entries(id BLOB PRIMARY KEY, clone TEXT NOT NULL) WITHOUT ROWID;
DELETE FROM facts WHERE name = 'entries turn';
"""

# `name` is the canonical one that it had when last seen. `has_exchanged` is about that remote.
# `announced` is the number of the last entry whose name the team is known to understand.
KnownClone = namedtuple("KnownClone", "key folder born_us name has_exchanged announced")

_PLACES = "FROM entries INDEXED BY entries_by_place WHERE namespace IS NULL AND coalesce(repo, '')"


def as_known(clone: Clone, seen: KnownClone | None) -> KnownClone:
    """What to keep of a clone, given what was kept of it under the same name."""
    has_exchanged = (seen and seen.has_exchanged) or clone.has_exchanged
    folder, announced = os.fsencode(clone.git_folder), seen.announced if seen else 0
    return KnownClone(
        clone.key, folder, clone.born_us, canonical(clone.name), has_exchanged, announced
    )


class Names:
    """What was known of repositories' names at one moment. It needs no transaction."""

    def __init__(self, db: Connection) -> None:
        rows = db.rows("SELECT name, current, for_team FROM repo_names")
        self._current = {name: current for name, current, _ in rows}
        self._for_team = {name: for_team for name, _, for_team in rows}
        self.clones = {row[0]: KnownClone(*row) for row in db.rows("SELECT * FROM clones")}
        # By clone, the names that it has had before, and whether its entries have left each.
        self.former: dict[str, dict[str, bool]] = {}
        for clone, name, is_left in db.rows("SELECT * FROM clone_names"):
            self.former.setdefault(clone, {})[name] = bool(is_left)

    def current(self, name: str) -> str:
        name = canonical(name)
        return str(self._current.get(name, name))

    def for_team(self, name: str) -> str:
        """As `current`, by those aliases alone that the team has been told of."""
        name = canonical(name)
        return str(self._for_team.get(name, name))

    def all_of(self, name: str) -> list[str]:
        """Every name of the repository, the current one first."""
        now = self.current(name)
        others = {other for other, current in self._current.items() if current == now}
        others |= {old for had in self.former.values() for old in had if self.current(old) == now}
        return [now, *sorted(others - {now})]

    def ancestry(self, name: str) -> set[str]:
        """Those, and the names of whatever its clones were before they became its own."""
        own = set(self.all_of(name))
        keys = (key for key, clone in self.clones.items() if clone.name in own)
        return own.union(*(self.former.get(key, ()) for key in keys))

    def clones_called(self, name: str) -> list[KnownClone]:
        """Those that have or had the name."""
        return [
            clone
            for key, clone in self.clones.items()
            if clone.name == name or name in self.former.get(key, ())
        ]


class RepoTable:
    def __init__(self, db: Connection) -> None:
        self._db = db

    def current_names(self) -> dict[str, str]:
        return dict(self._db.rows("SELECT name, current FROM repo_names"))

    def set_names(self, current: Mapping[str, str], for_team: Mapping[str, str]) -> None:
        self._db.rows("DELETE FROM repo_names")
        for name in {*current, *for_team}:
            both = current.get(name, name), for_team.get(name, name)
            self._db.rows("INSERT INTO repo_names VALUES(?, ?, ?)", name, *both)

    def put_clone(self, clone: KnownClone) -> None:
        self._db.rows("REPLACE INTO clones VALUES(?, ?, ?, ?, ?, ?)", *clone)

    def put_former(self, key: str, name: str, *, is_left: bool = False) -> None:
        self._db.rows("REPLACE INTO clone_names VALUES(?, ?, ?)", key, name, is_left)

    def note_written(self, key: str, ids: Iterable[bytes]) -> None:
        for id in ids:
            self._db.rows("REPLACE INTO clone_entries VALUES(?, ?)", id, key)

    def written_in(self, key: str, repo: str) -> list[bytes]:
        """The repository's entries that are known to have been written in a clone."""
        sql = "SELECT id FROM clone_entries JOIN entries USING(id) WHERE clone = ? AND repo = ?"
        return [id for (id,) in self._db.rows(sql, key, repo)]

    def has_unplaced(self, repo: str, device: bytes, since_us: int) -> bool:
        """Whether a device has written about a repository since then, in no known clone."""
        sql = (
            "SELECT 1 FROM entries WHERE repo = ? AND device = ? AND created_us >= ? "
            "AND id NOT IN (SELECT id FROM clone_entries) LIMIT 1"
        )
        return bool(self._db.rows(sql, repo, device, since_us))

    def entries_in(self, repo: str) -> list[tuple[int, int, bytes]]:
        """The log's number, the place in it and the id of each."""
        return self._db.rows("SELECT log, seq, id FROM entries WHERE repo = ?", repo)

    def team_entries_after(self, number: int, repo: str) -> list[int]:
        sql = "SELECT number FROM entries WHERE number > ? AND repo = ? AND scope = 'team'"
        return [number for (number,) in self._db.rows(sql, number, repo)]

    def all_with_entries(self) -> set[str]:
        return {repo for (repo,) in self._db.rows("SELECT DISTINCT repo FROM entries") if repo}

    def with_shared_entries(self) -> set[str]:
        rows = self._db.rows("SELECT DISTINCT repo FROM entries WHERE scope != 'me'")
        return {repo for (repo,) in rows if repo}

    def with_entries(self) -> set[str]:
        """Ignores entries in a namespace, so that it can skip along an index, a name at a time."""
        found, name = set(), ""
        while rows := self._db.rows(
            f"SELECT coalesce(repo, '') {_PLACES} > ? ORDER BY 1 LIMIT 1", name
        ):
            found.add(name := rows[0][0])
        return found
