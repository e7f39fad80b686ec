"""A mirror's database: which copy outside stands for which version of which entry.

It holds ids, counts and times, and no text or hash of one. A row stays after its copy is deleted,
so that a listing which lags cannot pass that copy off as new. All calls need a transaction.
"""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from lorelog.engine.store.database import Database

ADOPTED = -1  # in place of a piece's number, for a record that the service made itself

WAITING = "NOT unwanted AND ticket IS NULL AND outside_id IS NULL"
UNSETTLED = "NOT unwanted AND ticket IS NOT NULL AND outside_id IS NULL"
DOOMED = "unwanted AND NOT deleted AND outside_id IS NOT NULL"
_HELD = "NOT unwanted AND outside_id IS NOT NULL"
_EXPIRING = "NOT unwanted AND expires_us IS NOT NULL"

_SCHEMA = f"""
CREATE TABLE copies(
    number INTEGER PRIMARY KEY, entry BLOB NOT NULL, version BLOB NOT NULL, piece INTEGER NOT NULL,
    expires_us INTEGER, ticket TEXT, outside_id TEXT, attempts INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0, due_us INTEGER NOT NULL DEFAULT 0,
    unwanted INTEGER NOT NULL DEFAULT 0, deleted INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX copies_by_entry ON copies(entry);
CREATE INDEX copies_by_outside_id ON copies(outside_id) WHERE outside_id IS NOT NULL;
CREATE INDEX copies_waiting ON copies(due_us) WHERE {WAITING};
CREATE INDEX copies_unsettled ON copies(due_us) WHERE {UNSETTLED};
CREATE INDEX copies_doomed ON copies(due_us) WHERE {DOOMED};
CREATE INDEX copies_expiring ON copies(expires_us) WHERE {_EXPIRING};
"""


class MirroredPiece(NamedTuple):
    """One piece of one version of an entry's text. Most texts are one piece."""

    number: int
    entry: bytes
    version: bytes
    piece: int
    expires_us: int | None = None
    ticket: str | None = None
    outside_id: str | None = None
    attempts: int = 0  # at its present step; counted before the request, which a crash may hide
    failures: int = 0  # of writes that were accepted
    due_us: int = 0
    unwanted: bool = False
    deleted: bool = False

    @property
    def may_be_outside(self) -> bool:
        was_sent = self.attempts or self.failures or self.ticket or self.outside_id
        return not self.deleted and bool(was_sent)

    @property
    def is_held(self) -> bool:
        return not self.unwanted and self.outside_id is not None


@dataclass(frozen=True)
class Counts:
    """Of entries."""

    mirrored: int
    pending: int  # not sent yet, or not yet confirmed
    lingering: int  # forgotten, edited or no longer chosen, and perhaps still there


def open_database(path: Path, in_memory: bool = False) -> Database:
    return Database(path, _SCHEMA, lambda: None, [""], in_memory=in_memory)


class MirrorState:
    def __init__(self, path: Path) -> None:
        self.db = open_database(path)

    def add(self, entry: bytes, version: bytes, piece: int, **fields: object) -> None:
        values = {"entry": entry, "version": version, "piece": piece, **fields}
        marks = ", ".join("?" * len(values))
        self.db.execute(
            f"INSERT INTO copies({', '.join(values)}) VALUES({marks})", *values.values()
        )

    def change(self, copy: MirroredPiece, **fields: object) -> None:
        columns = ", ".join(f"{name} = ?" for name in fields)
        self.db.execute(
            f"UPDATE copies SET {columns} WHERE number = ?", *fields.values(), copy.number
        )

    def give_up(self, copies: Iterable[MirroredPiece]) -> None:
        for copy in (copy for copy in copies if not copy.unwanted):
            if copy.may_be_outside:
                self.change(copy, unwanted=True, due_us=0)
            else:
                self.db.execute("DELETE FROM copies WHERE number = ?", copy.number)

    def redo(self, copy: MirroredPiece) -> None:
        """A copy is not there after all. In place of an adopted one goes the first piece."""
        piece, failures = max(copy.piece, 0), copy.failures + 1
        self.change(copy, ticket=None, outside_id=None, piece=piece, attempts=0, failures=failures)

    def hurry(self) -> None:
        self.db.execute("UPDATE copies SET due_us = 0 WHERE due_us")

    def of_entry(self, entry: bytes) -> list[MirroredPiece]:
        return self._select("entry = ? ORDER BY piece", entry)

    def with_outside_ids(self, ids: Collection[str]) -> list[MirroredPiece]:
        return self._select("outside_id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))

    def held(self, limit: int) -> list[MirroredPiece]:
        """The newest first."""
        return self._select(f"{_HELD} ORDER BY number DESC LIMIT ?", limit)

    def expired(self, now_us: int) -> list[MirroredPiece]:
        return self._select(f"{_EXPIRING} AND expires_us <= ?", now_us)

    def due(self, state: str, now_us: int, limit: int) -> list[MirroredPiece]:
        return self._select(f"{state} AND due_us <= ? ORDER BY due_us LIMIT ?", now_us, limit)

    def next_due_us(self, state: str) -> int | None:
        due_us: int | None = self.db.value(f"SELECT min(due_us) FROM copies WHERE {state}")
        return due_us

    def next_expiry_us(self) -> int | None:
        due_us: int | None = self.db.value(f"SELECT min(expires_us) FROM copies WHERE {_EXPIRING}")
        return due_us

    def entries(self) -> list[bytes]:
        return self.db.column("SELECT DISTINCT entry FROM copies WHERE NOT unwanted")

    def counts(self) -> Counts:
        count = "SELECT count(DISTINCT entry) FROM copies WHERE"
        wanted = self.db.value(f"{count} NOT unwanted")
        pending = self.db.value(f"{count} NOT unwanted AND outside_id IS NULL")
        lingering = self.db.value(
            f"{count} unwanted AND NOT deleted AND (attempts OR coalesce(ticket, outside_id) > '')"
        )
        return Counts(wanted - pending, pending, lingering)

    def swept(self) -> None:
        """No write that was cut off has left anything behind."""
        self.db.execute("UPDATE copies SET deleted = true WHERE unwanted AND outside_id IS NULL")

    def _select(self, where: str, *values: Any) -> list[MirroredPiece]:
        rows = self.db.rows(
            f"SELECT {', '.join(MirroredPiece._fields)} FROM copies WHERE {where}", *values
        )
        return [MirroredPiece(*row) for row in rows]
