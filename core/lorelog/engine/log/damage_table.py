"""The operations that damage has taken from this computer, whole or in part, until a copy comes.

Each concerns a subject: its target or, if it has none, itself. What an application made from that
subject may be the only good copy of it, so the application asks here before it changes that.
All calls need an open transaction.
"""

from collections.abc import Collection, Iterable
from typing import Any

from lorelog.engine.log.header_table import header_from, row_of
from lorelog.engine.log.operation import Header, Ref
from lorelog.engine.log.run import Run, id_at
from lorelog.engine.store.database import Database

VERSION_2 = """
CREATE TABLE damage(
    ref BLOB PRIMARY KEY, device BLOB NOT NULL, scope BLOB NOT NULL, stream BLOB NOT NULL,
    kind INTEGER NOT NULL, target BLOB
) WITHOUT ROWID;
CREATE INDEX damage_by_id ON damage(substr(ref, 41));
CREATE INDEX damage_by_subject ON damage(substr(coalesce(target, ref), 41));
"""
_SUBJECT_ID = "substr(coalesce(target, ref), 41)"


class DamageTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, headers: Iterable[Header]) -> None:
        self._db.execute_many("REPLACE INTO damage VALUES(?, ?, ?, ?, ?, ?)", map(row_of, headers))

    def remove(self, refs: Iterable[Ref]) -> None:
        self._db.execute_many("DELETE FROM damage WHERE ref = ?", ((r.encode(),) for r in refs))

    def drop(self, log_id: bytes) -> None:
        self._db.execute("DELETE FROM damage WHERE substr(ref, 1, 32) = ?", log_id)

    def all(self) -> list[Header]:
        return self._select("true")

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM damage"))

    def take_given_by(self, run: Run) -> set[int]:
        """Remove those that the run holds whole. Returns their indexes in it."""
        absent = run.columns.body_hashes if self._db.value("SELECT 1 FROM damage LIMIT 1") else ()
        delete = "DELETE FROM damage WHERE substr(ref, 41) = ? RETURNING 1"
        whole = (index for index, body_hash in enumerate(absent) if not body_hash)
        return {index for index in whole if self._db.rows(delete, id_at(run.ids, index))}

    def concerning(self, subject_id: bytes) -> list[Header]:
        return self._select(f"{_SUBJECT_ID} = ?", subject_id)

    def take_concerning(self, scope: bytes, subjects: Collection[Ref]) -> list[Header]:
        """Remove and return the operations that concern these subjects."""
        where = f"{_SUBJECT_ID} = ?1 AND coalesce(target, ref) = ?2 AND scope = ?3"
        among = subjects if subjects and self.count() else ()
        found = [one for ref in among for one in self._select(where, ref.id, ref.encode(), scope)]
        self.remove(one.ref for one in found)
        return found

    def _select(self, where: str, *values: Any) -> list[Header]:
        return list(map(header_from, self._db.rows(f"SELECT * FROM damage WHERE {where}", *values)))
