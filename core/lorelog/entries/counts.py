"""How many entries show, without reading them all. All calls need an open transaction.

The count of the rows up to some number is stored, and a removal lowers it. Later rows are counted
when someone asks, so adding rows costs nothing here. Those that expire are always counted anew.
"""

import json
import sys
from collections import Counter
from collections.abc import Sequence

from lorelog.engine.store.database import Database
from lorelog.entries.row import Row

VERSION_2 = "CREATE INDEX entries_expiring ON entries(expires_us) WHERE expires_us IS NOT NULL;"

_STORED = "entries counts"
_MOST_UNCOUNTED = 128
_LASTING = "expires_us IS NULL AND NOT retired"
_TWINS = f"SELECT 1 FROM entries INDEXED BY entries_by_twin WHERE twin = e.twin AND {_LASTING}"
_COUNT = (
    "SELECT scope, namespace IS NULL, count(DISTINCT twin) FROM entries AS e WHERE {} GROUP BY 1, 2"
)
_BETWEEN = _COUNT.format(
    f"number > ?1 AND number <= ?2 AND {_LASTING} AND NOT EXISTS({_TWINS} AND number <= ?1)"
)
_EXPIRING = _COUNT.format(f"expires_us > ? AND NOT retired AND NOT EXISTS({_TWINS})")
_GONE = "SELECT value FROM json_each(?2)"
_LOST = _COUNT.format(
    f"number IN ({_GONE}) AND number <= ?1 AND {_LASTING} "
    f"AND NOT EXISTS({_TWINS} AND number <= ?1 AND +number NOT IN ({_GONE}))"
)

_Tally = Counter[tuple[str, int]]  # by scope, and by whether the entries are in no namespace


class Counts:
    """Kept up by the table of entries."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def by_scope(self, now_us: int, *, in_namespaces_too: bool) -> dict[str, int]:
        """Duplicates count once, and expired or retired entries not at all."""
        number, tally = self._stored()
        tally += self._tally(_BETWEEN, number, sys.maxsize) + self._tally(_EXPIRING, now_us)
        found = Counter[str]()
        for (scope, is_plain), count in tally.items():
            if is_plain or in_namespaces_too:
                found[scope] += count
        return dict(found)

    def is_due(self, last_number: int) -> bool:
        return last_number - self._stored()[0] > _MOST_UNCOUNTED

    def advance(self, last_number: int, most: int) -> None:
        """Store the count of up to `most` more rows."""
        number, tally = self._stored()
        end = min(last_number, number + most)
        self._store(end, tally + self._tally(_BETWEEN, number, end))

    def add(self, rows: Sequence[Row]) -> None:
        """They are after the stored number, so there is nothing to do yet."""

    def remove(self, rows: Sequence[Row]) -> None:
        number, tally = self._stored()
        if counted := [row.number for row in rows if row.number <= number]:
            self._store(number, tally - self._tally(_LOST, number, json.dumps(counted)))

    def clear(self, before: int | None = None) -> None:
        self._db.set_meta(_STORED, None)

    def _stored(self) -> tuple[int, _Tally]:
        number, counts = json.loads(self._db.get_meta(_STORED) or "[0, []]")
        return number, Counter({(scope, is_plain): count for scope, is_plain, count in counts})

    def _store(self, number: int, tally: _Tally) -> None:
        self._db.set_meta(_STORED, json.dumps([number, [(*key, n) for key, n in tally.items()]]))

    def _tally(self, query: str, *values: object) -> _Tally:
        return Counter({(scope, plain): n for scope, plain, n in self._db.rows(query, *values)})
