"""Which operations each blob holds. It has ids and no text, and can be made again from the blobs.

All calls need an open transaction on `archive.db`.
"""

from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from lorelog import limits
from lorelog.log.operation import ID_BYTES, Ref
from lorelog.log.run import Run, id_at
from lorelog.store.database import Database

SCHEMA = """
CREATE TABLE blobs(
    name TEXT PRIMARY KEY, scope BLOB NOT NULL, size INTEGER NOT NULL, state TEXT NOT NULL
);
CREATE TABLE spans(
    blob TEXT NOT NULL, log BLOB NOT NULL, first_seq INTEGER NOT NULL, last_seq INTEGER NOT NULL,
    ids BLOB NOT NULL, holdings BLOB NOT NULL
);
CREATE INDEX spans_by_blob ON spans(blob);
CREATE INDEX spans_by_place ON spans(log, last_seq);
"""

NOTHING, HEADER, BODY = 0, 1, 2  # how much of an operation is held
_SPAN = "blob, log, first_seq, ids, holdings"


class BlobState(StrEnum):
    SOUND = "sound"
    DAMAGED = "damaged"  # since it was read; it is to be rewritten
    REPLACED = "replaced"  # only its deletion is left to do
    GONE = "gone"  # perhaps into a blob that we cannot read


class Blob(NamedTuple):
    name: str
    scope: bytes
    size: int
    state: str


class Span(NamedTuple):
    """One run in one blob."""

    blob: str
    log: bytes
    first_seq: int
    ids: bytes
    holdings: bytes  # HEADER or BODY, for each operation

    def ref(self, index: int) -> Ref:
        return Ref(self.log, self.first_seq + index, id_at(self.ids, index))

    @property
    def tip(self) -> Ref:
        return self.ref(len(self.holdings) - 1)

    def has_body_of(self, ref: Ref) -> bool:
        index = ref.seq - self.first_seq
        return id_at(self.ids, index) == ref.id and self.holdings[index] == BODY


class Catalog:
    def __init__(self, db: Database) -> None:
        self._db = db

    def blobs(self, scope: bytes | None = None) -> dict[str, Blob]:
        rows = self._db.execute("SELECT * FROM blobs WHERE scope = coalesce(?, scope)", scope)
        return {row[0]: Blob._make(row) for row in rows}

    def has_blobs(self, scope: bytes) -> bool:
        return bool(self._db.value("SELECT 1 FROM blobs WHERE scope = ? LIMIT 1", scope))

    def add(self, name: str, scope: bytes, size: int, runs: Sequence[Run]) -> None:
        self.remove([name])
        self._db.execute("INSERT INTO blobs VALUES(?, ?, ?, ?)", name, scope, size, BlobState.SOUND)
        self._db.execute_many(
            "INSERT INTO spans VALUES(?, ?, ?, ?, ?, ?)",
            ((name, r.log_id, r.first_seq, r.tip.seq, r.ids, holdings_in(r)) for r in runs),
        )

    def set_state(self, names: Iterable[str], state: BlobState) -> None:
        self._db.execute_many(
            "UPDATE blobs SET state = ? WHERE name = ?", ((state, name) for name in names)
        )

    def remove(self, names: Collection[str]) -> None:
        for place in ("blobs WHERE name", "spans WHERE blob"):
            self._db.execute_many(f"DELETE FROM {place} = ?", ((name,) for name in names))

    def spans(self, blob: str) -> list[Span]:
        rows = self._db.execute(f"SELECT {_SPAN} FROM spans WHERE blob = ?", blob)
        return [Span._make(row) for row in rows]

    def spans_near(self, log: bytes, low_seq: int, high_seq: int) -> list[Span]:
        """Those that overlap these places on any branch, in blobs that are not on their way out."""
        rows = self._db.execute(
            f"SELECT {_SPAN} FROM spans JOIN blobs ON name = blob WHERE log = ? "
            "AND last_seq BETWEEN ? AND ? AND first_seq <= ? AND state != ? ORDER BY spans.rowid",
            log, low_seq, high_seq + limits.MAX_RUN_OPERATIONS, high_seq, BlobState.REPLACED,
        )  # fmt: skip
        return [Span._make(row) for row in rows]

    def holdings(self, run: Run, among: Collection[str] | None = None) -> bytearray:
        """How much of each of a run's operations the archive holds, or some of its blobs do."""
        held = bytearray(len(run))
        for span in self.spans_near(run.log_id, run.first_seq, run.tip.seq):
            if among is None or span.blob in among:
                shift = run.first_seq - span.first_seq
                start, end = max(0, -shift), min(len(run), len(span.holdings) - shift)
                while end > start and id_at(run.ids, end - 1) != id_at(span.ids, end - 1 + shift):
                    end -= 1  # The two are on different branches from here on.
                theirs = span.holdings[start + shift : end + shift]
                held[start:end] = map(max, held[start:end], theirs)
        return held

    def tips(self, scope: bytes) -> tuple[Ref, ...]:
        """The furthest operation of each log."""
        rows = self._db.execute(
            "SELECT log, max(last_seq), substr(ids, ?) FROM spans JOIN blobs ON name = blob "
            "WHERE scope = ? AND state = ? GROUP BY log",
            -ID_BYTES, scope, BlobState.SOUND,
        )  # fmt: skip
        return tuple(map(Ref._make, rows))

    def clear(self) -> None:
        self._db.execute("DELETE FROM blobs; DELETE FROM spans")


def holdings_in(run: Run) -> bytes:
    return bytes([BODY if body else HEADER for body in run.columns.bodies])
