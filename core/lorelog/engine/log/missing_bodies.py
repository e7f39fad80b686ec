"""Why each body that is not held is absent."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from lorelog.engine.log.operation import Ref
from lorelog.engine.store.database import Database

SCHEMA = """
CREATE TABLE absences(
    ref BLOB PRIMARY KEY, scope BLOB NOT NULL, state TEXT NOT NULL, rule TEXT, rules_version INTEGER
) WITHOUT ROWID;
CREATE INDEX absences_by_state ON absences(state, scope);
"""


class BodyState(StrEnum):
    ERASED = "erased"  # by a forget
    REFUSED = "refused"  # by this computer's rules
    WANTED = "wanted"  # the sender did not have it
    WIPED = "wiped"  # here alone, and not wanted back


class MissingBody(NamedTuple):
    state: BodyState
    rule: str | None = None
    rules_version: int | None = None


ERASED = MissingBody(BodyState.ERASED)
WANTED = MissingBody(BodyState.WANTED)


class MissingBodyTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def state(self, ref: Ref) -> BodyState | None:
        state = self._db.value("SELECT state FROM absences WHERE ref = ?", ref.encode())
        return BodyState(state) if state else None

    def set(self, scope: bytes, missing_bodies: Iterable[tuple[Ref, MissingBody]]) -> None:
        self._db.execute_many(
            "REPLACE INTO absences VALUES(?, ?, ?, ?, ?)",
            ((ref.encode(), scope, *missing_body) for ref, missing_body in missing_bodies),
        )

    def clear(self, refs: Iterable[Ref]) -> None:
        self._db.execute_many(
            "DELETE FROM absences WHERE ref = ?", ((ref.encode(),) for ref in refs)
        )

    def drop(self, log_id: bytes) -> None:
        self._db.execute("DELETE FROM absences WHERE substr(ref, 1, 32) = ?", log_id)

    def wanted(self, scope: bytes, rules_version: int, after: Ref | None, limit: int) -> list[Ref]:
        """A page of the bodies to ask for. Those that other rules refused get another look."""
        refs = self._db.column(
            "SELECT ref FROM absences INDEXED BY absences_by_state "
            "WHERE state IN ('wanted', 'refused') AND scope = ? AND ref > ? "
            "AND rules_version IS NOT ? ORDER BY ref LIMIT ?",
            scope,
            after.encode() if after else b"",
            rules_version,
            limit,
        )
        return [Ref.decode(ref) for ref in refs]

    def between(self, low: Ref, high: Ref) -> list[tuple[Ref, BodyState]]:
        """These two operations of a log, and any at the places between them."""
        rows = self._db.execute(
            "SELECT ref, state FROM absences WHERE ref BETWEEN ? AND ?",
            low._replace(id=b"").encode(),
            high.encode(),
        )
        return [(Ref.decode(ref), BodyState(state)) for ref, state in rows]

    def counts(self) -> dict[str, int]:
        return dict(self._db.rows("SELECT state, count(*) FROM absences GROUP BY state"))

    def refusals(self) -> list[tuple[Ref, str]]:
        rows = self._db.rows("SELECT ref, rule FROM absences WHERE state = 'refused'")
        return [(Ref.decode(ref), rule) for ref, rule in rows]
