"""Which entries have been given to agents on this computer. It holds only ids, counts and times."""

from collections.abc import Iterable

from lorelog.engine.store.database import Database

# `needed` leaves out the memory block, which would otherwise keep choosing what it has chosen.
VERSION_2 = """
CREATE TABLE given(
    id TEXT PRIMARY KEY, times INTEGER NOT NULL, last_us INTEGER NOT NULL,
    needed INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;
"""


class GivenTable:
    """All calls need an open transaction. Ids are in hexadecimal."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def note(self, ids: Iterable[str], at_us: int, *, needed: bool) -> None:
        self._db.execute_many(
            "INSERT INTO given VALUES(?1, 1, ?2, ?3) ON CONFLICT DO UPDATE SET "
            "times = times + 1, last_us = max(last_us, ?2), needed = needed + ?3",
            ((id, at_us, needed) for id in ids),
        )

    def last_times(self) -> dict[str, int]:
        return dict(self._db.rows("SELECT id, last_us FROM given"))

    def counts(self, ids: Iterable[str]) -> dict[str, int]:
        select = "SELECT id, times FROM given WHERE id = ?"
        return dict(row for id in ids for row in self._db.rows(select, id))

    def remove(self, ids: Iterable[str]) -> None:
        self._db.execute_many("DELETE FROM given WHERE id = ?", ((id,) for id in ids))
