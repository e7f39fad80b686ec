"""An index of the operations that are looked up by kind or by target: all but plain data."""

from collections.abc import Iterable, Sequence
from typing import Any

from lorelog.engine.log.operation import Header, Kind, LogName, Ref
from lorelog.engine.log.run import Run
from lorelog.engine.store.database import Database

SCHEMA = """
CREATE TABLE headers(
    ref BLOB NOT NULL, device BLOB NOT NULL, scope BLOB NOT NULL, stream BLOB NOT NULL,
    kind INTEGER NOT NULL, target BLOB
);
CREATE INDEX headers_by_kind ON headers(scope, kind, device);
CREATE INDEX headers_by_target ON headers(target);
CREATE INDEX headers_by_target_id ON headers(substr(target, 41));
"""
# With the kind in the index, finding a forget takes no longer if its target has many edits.
VERSION_2 = """
DROP INDEX headers_by_target;
CREATE INDEX headers_by_target ON headers(target, kind);
"""


class HeaderTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, headers: Iterable[Header]) -> None:
        self._db.execute_many("INSERT INTO headers VALUES(?, ?, ?, ?, ?, ?)", map(row_of, headers))

    def drop(self, log: LogName) -> None:
        self._db.execute("DELETE FROM headers WHERE device = ? AND scope = ? AND stream = ?", *log)

    def of_kind(self, scope: bytes, kind: int, device: bytes | None = None) -> list[Header]:
        return self._select(
            "scope = ? AND kind = ? AND device = coalesce(?, device)", scope, kind, device
        )

    def of_log(self, log: LogName) -> list[Header]:
        return self._select("device = ? AND scope = ? AND stream = ?", *log)

    def has_kind(self, scope: bytes, kind: int) -> bool:
        return bool(self._select("scope = ? AND kind = ? LIMIT 1", scope, kind))

    def naming(self, scope: bytes, target: Ref) -> list[Header]:
        return self._select("target = ? AND +scope = ?", target.encode(), scope)

    def naming_of_kinds(self, scope: bytes, target: Ref, *kinds: int) -> list[Header]:
        where = f"target = ? AND kind IN ({', '.join('?' * len(kinds))}) AND +scope = ?"
        return self._select(where, target.encode(), *kinds, scope)

    def naming_since(self, scope: bytes, target: Ref, kind: int, number: int) -> dict[int, Header]:
        """Those that were stored after the header with that number, in order, by their numbers."""
        rows = self._db.execute(
            "SELECT rowid, * FROM headers WHERE target = ? AND kind = ? AND rowid > ? "
            "AND +scope = ? ORDER BY rowid",
            target.encode(), kind, number, scope,
        )  # fmt: skip
        return {row[0]: header_from(row[1:]) for row in rows}

    def naming_with_id(self, scope: bytes, target: Ref, kind: int, id: bytes) -> list[Header]:
        """The one with that id, if it is held. A recent one is found soonest."""
        where = "target = ? AND kind = ? AND +scope = ? AND substr(ref, 41) = ?"
        return self._select(
            f"{where} ORDER BY rowid DESC LIMIT 1", target.encode(), kind, scope, id
        )

    def targets_near(self, run: Run, start: int, stop: int) -> list[Ref]:
        """What is named between two indexes of the run, or there on another branch.

        It steps from one target to the next, since thousands of operations may name each.
        """
        targets = self._db.column(
            "WITH RECURSIVE named(one) AS (SELECT ?1 UNION ALL "
            "SELECT (SELECT min(target) FROM headers WHERE target > one) FROM named WHERE one < ?2"
            ") SELECT one FROM named WHERE one > ?1 AND one < ?2",
            *run.span(start, stop),
        )
        return list(map(Ref.decode, targets))

    def naming_any_of(self, run: Run, start: int, stop: int) -> list[Header]:
        """Those that name the run's operations between two indexes."""
        span = run.span(start, stop)
        near = self._select("target BETWEEN ? AND ? AND +scope = ?", *span, run.log.scope)
        return [header for header in near if header.target and run.holds(header.target)]

    def naming_id(self, id: bytes) -> list[Header]:
        return self._select("substr(target, 41) = ?", id)

    def naming_ids_between(self, low: bytes, high: bytes) -> list[Header]:
        return self._select("substr(target, 41) BETWEEN ? AND ?", low, high)

    def _select(self, where: str, *values: Any) -> list[Header]:
        rows = self._db.execute(f"SELECT * FROM headers WHERE {where}", *values)
        return list(map(header_from, rows))


def indexed_headers(run: Run) -> list[Header]:
    kinds, targets, _, _ = run.columns
    unusual = () if run.columns.is_plain else range(len(run))
    return [run.header(i) for i in unusual if kinds[i] != Kind.DATA or targets[i]]


def row_of(header: Header) -> tuple[Any, ...]:
    return header.ref.encode(), *header.log, header.kind, header.target and header.target.encode()


def header_from(row: Sequence[Any]) -> Header:
    ref, device, scope, stream, kind, target = row
    log = LogName(device, scope, stream)
    return Header(log, Ref.decode(ref), kind, target and Ref.decode(target))
