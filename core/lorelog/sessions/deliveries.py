"""What hooks gave to each session, and for which kind of cue. No prompt or output is here."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lorelog.engine.store.database import Database
from lorelog.sessions.records import Spooled

VERSION_2 = """
CREATE TABLE deliveries(
    session TEXT NOT NULL, at_us INTEGER NOT NULL, id TEXT NOT NULL, changed_us INTEGER NOT NULL,
    cue TEXT NOT NULL, file TEXT, subagent TEXT, UNIQUE(session, at_us, id)
);
"""


class Stored(NamedTuple):
    at_us: int
    id: str  # in hexadecimal, or empty for the reminder
    changed_us: int
    cue: str
    file: str | None
    subagent: str | None


class DeliveryTable:
    """All calls need an open transaction. A session's rows are deleted with it, in `table.py`."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, event: Spooled, given: Iterable[tuple[str, int, str, str | None]]) -> list[str]:
        """Returns the ids that are new, which none are if the event has been absorbed before."""
        insert = (
            "INSERT OR IGNORE INTO deliveries SELECT id, ?, ?, ?, ?, ?, ? FROM sessions "
            "WHERE id = ? RETURNING id"
        )
        return [
            id
            for one in given
            for id in self._db.column(insert, event.at_us, *one, event.subagent, event.session)
        ]

    def of(self, session: str) -> list[Stored]:
        columns = ", ".join(Stored._fields)
        select = f"SELECT {columns} FROM deliveries WHERE session = ? ORDER BY at_us, rowid"
        return list(map(Stored._make, self._db.rows(select, session)))

    def remove(self, ids: Sequence[str]) -> None:
        where = "id IN (SELECT value FROM json_each(?))"
        if self._db.rows(f"DELETE FROM deliveries WHERE {where} RETURNING 1", json.dumps(ids)):
            self._db.mark_erasure()
