"""An index from runs of words to the captured texts that have them, so that a forget reads few.

Texts are known by their rows' numbers, and are indexed some at a time, in order. The index is
divided by those numbers, so that adding or removing a text touches only a small part of the file.
All calls need an open transaction.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from lorelog.base.checksum import checksum
from lorelog.engine.store.database import Database
from lorelog.errors import DamagedError

if TYPE_CHECKING:
    from lorelog.sessions.copies import Copies

# If `copies.run_hashes` ever changes, a migration must empty both tables.
VERSION_2 = """
CREATE TABLE captured_runs(
    source INTEGER, part INTEGER, hash INTEGER, place INTEGER,
    PRIMARY KEY(source, part, hash, place)
) WITHOUT ROWID;
CREATE TABLE captured_runs_ends(
    source INTEGER PRIMARY KEY, number INTEGER NOT NULL, checksum INTEGER NOT NULL
);
"""
TURNS, SUMMARIES = 0, 1

_MOST_WAITING = 32  # rows, which a forget reads whole
_PART_ROWS = 1_024
_MOST_SOUGHT = 1_000  # For more hashes than this, one pass over the index is quicker.
_LISTED = "(SELECT value FROM json_each(?))"


class RunIndex:
    def __init__(self, db: Database, source: int, texts: str) -> None:
        """`texts` selects each row's number and text."""
        self._db, self._source, self._texts = db, source, texts

    @property
    def end(self) -> int:
        """The rows after this number are not indexed."""
        query = "SELECT number, checksum FROM captured_runs_ends WHERE source = ?"
        for number, stored in self._db.rows(query, self._source):
            if checksum(self._source, number) != stored:
                raise self._damaged()
            return int(number)
        return 0

    @property
    def is_due(self) -> bool:
        query = f"SELECT 1 FROM ({self._texts}) WHERE number > ? LIMIT 1 OFFSET ?"
        return bool(self._db.value(query, self.end, _MOST_WAITING))

    def advance(self, count: int) -> None:
        """Index up to so many more rows, if enough are waiting."""
        if self.is_due:
            self.add(texts := list(self._after(self.end, count)))
            self.set_end(texts[-1][0])

    def set_end(self, number: int) -> None:
        row = self._source, number
        self._db.execute("REPLACE INTO captured_runs_ends VALUES(?, ?, ?)", *row, checksum(*row))

    def check(self) -> None:
        """Raise `DamagedError` if it lacks a run, since a forget could then miss a copy."""
        from lorelog.sessions.copies import run_hashes

        query = "SELECT hash, place FROM captured_runs WHERE source = ? AND part = ?"
        texts = self._db.execute(f"{self._texts} WHERE number <= ? ORDER BY 1", self.end)
        for part, rows in groupby(texts, lambda row: row[0] // _PART_ROWS):
            wanted = ((one, n % _PART_ROWS) for n, text in rows for one in run_hashes(text or ""))
            if not set(self._db.execute(query, self._source, part)).issuperset(wanted):
                raise self._damaged()

    def add(self, texts: Sequence[tuple[int, str | None]]) -> None:
        from lorelog.sessions.copies import run_hashes  # slow to import

        self._db.execute_many(
            "INSERT OR IGNORE INTO captured_runs SELECT ?, ?, value, ? FROM json_each(?)",
            (
                (self._source, *divmod(number, _PART_ROWS), json.dumps([*run_hashes(text)]))
                for number, text in texts
                if text
            ),
        )

    def remove(self, numbers: Iterable[int]) -> None:
        places: dict[int, list[int]] = {}
        for part, place in (divmod(number, _PART_ROWS) for number in numbers):
            places.setdefault(part, []).append(place)
        self._db.execute_many(
            f"DELETE FROM captured_runs WHERE source = ? AND part = ? AND place IN {_LISTED}",
            ((self._source, part, json.dumps(some)) for part, some in places.items()),
        )

    def suspects(self, copies: Copies) -> list[int]:
        """The numbers of the rows that may hold a copy."""
        end = self.end
        found = self._having(copies.run_hashes)
        for number, text in self._after(0 if copies.has_tiny_texts else end, -1):
            if text and (number > end or copies.may_have_tiny_text(text)):
                found.append(number)
        return sorted(set(found))

    def _damaged(self) -> DamagedError:
        return DamagedError(f"{self._db.path} holds a damaged index")

    def _after(self, number: int, limit: int) -> Iterable[tuple[int, str | None]]:
        return self._db.execute(f"{self._texts} WHERE number > ? ORDER BY 1 LIMIT ?", number, limit)

    def _having(self, hashes: Collection[int]) -> list[int]:
        column = "hash" if len(hashes) <= _MOST_SOUGHT else "+hash"
        return self._db.column(
            f"SELECT DISTINCT part * {_PART_ROWS} + place FROM captured_runs "
            f"WHERE source = ? AND part IN {_LISTED} AND {column} IN {_LISTED}",
            self._source, json.dumps([*range(self.end // _PART_ROWS + 1)]), json.dumps([*hashes]),
        )  # fmt: skip
