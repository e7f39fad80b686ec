"""An index from the paths that a repository's entries name to those entries.

It finds the facts about some files in a time that does not grow with the store. It holds every
word that may be a path, since one that is not will match no file. Hooks import this, so it imports
little.
"""

import json
import re

from lorelog import limits
from lorelog.entries import duplicates, file_paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from lorelog.engine.store.database import Database
    from lorelog.entries.repo_table import Connection
    from lorelog.entries.row import Row

# `repo` is empty for a global entry, and `agents_device` for one that a person wrote or confirmed.
VERSION_2 = """
CREATE TABLE entry_paths(
    repo TEXT, is_pattern INTEGER, path TEXT, agents_device BLOB, changed_us INTEGER,
    number INTEGER, twin INTEGER NOT NULL, expires_us INTEGER,
    PRIMARY KEY(repo, is_pattern, path, agents_device, changed_us, number)
) WITHOUT ROWID;
CREATE INDEX entry_paths_by_number ON entry_paths(number);
"""

_IS_FILLED = "entries paths"
_MOST_PATTERNS = 2_000  # that are tried on the files
_MOST_PATHS = 150  # that fit the files, and whose entries are looked up
_LEAST_PER_PATH = 8
_KNOWN = (
    "SELECT value FROM json_each(?) WHERE "
    "EXISTS(SELECT 1 FROM entry_paths WHERE repo = ? AND is_pattern = 0 AND path = value)"
)
_PATTERNS = "SELECT DISTINCT path FROM entry_paths WHERE repo = ? AND is_pattern = 1 LIMIT ?"
_LATEST = (
    "SELECT (SELECT json_group_array(twin) FROM (SELECT DISTINCT twin FROM entry_paths WHERE "
    "repo = ? AND is_pattern = (value ->> 0) AND path = (value ->> 1) AND agents_device = ? "
    f"AND {duplicates.UNEXPIRED} ORDER BY changed_us DESC, number DESC LIMIT ?)) FROM json_each(?)"
)


class PathIndex:
    """Kept up by the table of entries. All calls need an open transaction."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, rows: Iterable[Row]) -> None:
        if values := [one for row in rows for one in _index_rows(row)]:
            self._db.execute_many("REPLACE INTO entry_paths VALUES(?, ?, ?, ?, ?, ?, ?, ?)", values)

    def remove(self, rows: Iterable[Row]) -> None:
        numbers = ((row.number,) for row in rows)
        self._db.execute_many("DELETE FROM entry_paths WHERE number = ?", numbers)

    def clear(self, before: int | None = None) -> None:
        where = "" if before is None else f"WHERE number < {before:d}"
        self._db.execute(f"DELETE FROM entry_paths {where}")

    def fill_once(self, rows: Iterable[Row]) -> None:
        """A home of the first release has rows that are older than this index."""
        if not self._db.get_meta(_IS_FILLED):
            self.add(rows)
            self._db.set_meta(_IS_FILLED, 1)


def has_paths(db: Connection, repo: str) -> bool:
    return bool(db.rows("SELECT 1 FROM entry_paths WHERE repo = ? LIMIT 1", repo))


class FactsAbout:
    """The entries of a repository that are tied to any of some files."""

    def __init__(self, db: Connection, repo: str, files: Sequence[str], now_us: int) -> None:
        self._db, self._repo, self._now_us = db, repo, now_us
        breadths = self._fitting_paths(files) if files else {}
        self._paths = sorted(breadths.items(), key=lambda item: item[1])[:_MOST_PATHS]

    def apart(self) -> tuple[FactsAbout, FactsAbout]:
        """Those that name one of the files, and those about a folder or a pattern."""
        named, wider = (FactsAbout(self._db, self._repo, (), self._now_us) for _ in range(2))
        for path, breadth in self._paths:
            (wider if breadth else named)._paths.append((path, breadth))
        return named, wider

    def content_keys(self, agents_device: bytes, count: int) -> list[int]:
        """Those that name a file come first, the latest for each file in turn.

        Those about a folder or a pattern follow, and the broadest come last.
        """
        if not self._paths:
            return []
        each = min(count, max(_LEAST_PER_PATH, 10 * count // len(self._paths)))
        asked = json.dumps([(file_paths.is_pattern(path), path) for path, _ in self._paths])
        found = self._db.rows(_LATEST, self._repo, agents_device, self._now_us, each, asked)
        ranked = [
            ((breadth, turn), key)
            for (_, breadth), (keys,) in zip(self._paths, found, strict=True)
            if keys != "[]"
            for turn, key in enumerate(json.loads(keys))
        ]
        ranked.sort(key=lambda one: one[0])
        return list(dict.fromkeys(key for _, key in ranked))[:count]

    def _fitting_paths(self, files: Sequence[str]) -> dict[str, float]:
        """Each has a breadth: 0 if it names a file, and otherwise less the more parts it has."""
        breadths: dict[str, float] = {}
        for file in files:
            parts = file.split("/")
            for end in range(len(parts), 0, -1):
                for start in range(end):
                    path = "/".join(parts[start:end])
                    breadth = 0 if end == len(parts) else 1 / (1 + end - start)
                    breadths[path] = min(breadth, breadths.get(path, 1))
        known = self._db.rows(_KNOWN, json.dumps(list(breadths)), self._repo)
        fitting = {path: breadths[path] for (path,) in known if path in breadths}
        listing = "\0".join(files)
        for (pattern,) in self._db.rows(_PATTERNS, self._repo, _MOST_PATTERNS):
            # Compiling a pattern is slow, and its plain pieces rule most of them out.
            pieces = re.split(r"\*\*/|[*?]", pattern)
            if all(piece in listing for piece in pieces):
                near = (file for file in files if max(pieces, key=len) in file)
                if any(file_paths.covers(pattern, file) for file in near):
                    plain = sum(not file_paths.is_pattern(part) for part in pattern.split("/"))
                    fitting[pattern] = 1 / (1 + plain)
        return fitting


def _index_rows(row: Row) -> Iterator[tuple[object, ...]]:
    if row.namespace is not None or row.retired:
        return
    paths = file_paths.candidates(row.text)
    if file_paths.KEY_PREFIX in row.metadata:
        from lorelog.entries.content import parse_metadata

        paths += file_paths.given(parse_metadata(row.metadata))[: limits.MAX_PATHS]
    device = row.device if row.last_agent is not None and row.confirmed_us is None else b""
    for path in paths:
        place = (row.repo or "", file_paths.is_pattern(path), path.rstrip("/"))
        yield *place, device, row.changed_us, row.number, row.content_key, row.expires_us
