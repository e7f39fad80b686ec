"""Which operations each blob holds. It has ids and no text, and can be made again from the blobs.

All calls need an open transaction on `archive.db`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum
from operator import lt
from typing import NamedTuple, Self

from lorelog import limits
from lorelog.engine.log.operation import ID_BYTES, Ref
from lorelog.engine.log.run import Run, id_at
from lorelog.engine.store.database import Database
from lorelog_replication.archive.checksums import with_checksum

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
VERSION_2 = """
ALTER TABLE blobs ADD checksum INTEGER;
ALTER TABLE spans ADD checksum INTEGER;
UPDATE blobs SET checksum = checksum(name, scope, size, state);
UPDATE spans SET checksum = checksum(blob, log, first_seq, last_seq, ids, holdings);
"""
CHECKED = {  # the columns that each table's checksum covers
    "blobs": "name, scope, size, state",
    "spans": "blob, log, first_seq, last_seq, ids, holdings",
}

NOTHING, HEADER, BODY = 0, 1, 2  # how much of an operation is held
_SPAN = "blob, log, first_seq, ids, holdings"


class BlobState(StrEnum):
    SOUND = "sound"
    DAMAGED = "damaged"  # since it was read; what it held is pending again
    SUPERSEDED = "superseded"  # others hold all of it, and it stays for the grace period
    REPLACED = "replaced"  # it holds erased text, and only its deletion is left to do
    GONE = "gone"  # perhaps into a blob that we cannot read


_COUNTED = (BlobState.SOUND, BlobState.GONE)  # What no such blob holds is pending.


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

    @classmethod
    def of(cls, run: Run) -> Self:
        holdings = bytes([BODY if body else HEADER for body in run.columns.bodies])
        return cls("", run.log_id, run.first_seq, run.ids, holdings)

    def ref(self, index: int) -> Ref:
        return Ref(self.log, self.first_seq + index, id_at(self.ids, index))

    @property
    def tip(self) -> Ref:
        return self.ref(len(self.holdings) - 1)

    def has_body_of(self, ref: Ref) -> bool:
        index = ref.seq - self.first_seq
        return id_at(self.ids, index) == ref.id and self.holdings[index] == BODY


class BlobCatalog:
    def __init__(self, db: Database) -> None:
        self._db = db

    def blobs(self, scope: bytes | None = None) -> dict[str, Blob]:
        return {blob.name: blob for blob in self._blobs("scope = coalesce(?, scope)", scope)}

    def has_blobs(self, scope: bytes) -> bool:
        return bool(self._db.value("SELECT 1 FROM blobs WHERE scope = ? LIMIT 1", scope))

    def add(self, name: str, scope: bytes, size: int, runs: Sequence[Run]) -> None:
        """A blob that was due to be deleted stays so when it is read again."""
        leaving = (BlobState.SUPERSEDED, BlobState.REPLACED)
        states = (blob.state for blob in self._blobs("name = ?", name) if blob.state in leaving)
        blob = Blob(name, scope, size, next(states, BlobState.SOUND))
        self.remove([name])
        self._store(blob)
        spans = [Span.of(run) for run in runs]
        self._db.execute_many(
            "INSERT INTO spans VALUES(?, ?, ?, ?, ?, ?, ?)",
            (with_checksum(name, s.log, s.first_seq, s.tip.seq, s.ids, s.holdings) for s in spans),
        )

    def set_state(self, names: Iterable[str], state: BlobState) -> None:
        for name in names:
            for blob in self._blobs("name = ?", name):
                self._store(blob._replace(state=state))

    def remove(self, names: Collection[str]) -> None:
        for place in ("blobs WHERE name", "spans WHERE blob"):
            self._db.execute_many(f"DELETE FROM {place} = ?", ((name,) for name in names))

    def spans(self, blob: str) -> list[Span]:
        rows = self._db.execute(f"SELECT {_SPAN} FROM spans WHERE blob = ?", blob)
        return [Span._make(row) for row in rows]

    def spans_near(
        self, log: bytes, low_seq: int, high_seq: int, states: Collection[BlobState] = _COUNTED
    ) -> list[Span]:
        """Those that overlap these places on any branch, in blobs that are in these states."""
        rows = self._db.execute(
            f"SELECT {_SPAN} FROM spans JOIN blobs ON name = blob WHERE log = ? "
            "AND last_seq BETWEEN ? AND ? AND first_seq <= ? AND instr(?, state) "
            "ORDER BY spans.rowid",
            log, low_seq, high_seq + limits.MAX_RUN_OPERATIONS, high_seq, " ".join(states),
        )  # fmt: skip
        return [Span._make(row) for row in rows]

    def overlapping(self, span: Span) -> list[Span]:
        return self.spans_near(span.log, span.first_seq, span.tip.seq, list(BlobState))

    def holdings(self, span: Span, states: Collection[BlobState] = _COUNTED) -> bytearray:
        """How much of each of a span's operations the blobs in these states hold."""
        return _held(span, self.spans_near(span.log, span.first_seq, span.tip.seq, states))

    def is_covered(self, blob: str, among: Collection[str]) -> bool:
        """Whether these other blobs hold all that a blob does."""
        for span in self.spans(blob):
            held = _held(span, (other for other in self.overlapping(span) if other.blob in among))
            if any(map(lt, held, span.holdings, strict=True)):
                return False
        return True

    def holdings_by_blob(self, scope: bytes) -> dict[str, bytes]:
        """Each blob's holdings, concatenated."""
        found = defaultdict[str, bytes](bytes)
        for name, holdings in self._db.execute(
            "SELECT name, holdings FROM spans JOIN blobs ON name = blob WHERE scope = ?", scope
        ):
            found[name] += holdings
        return {name: found[name] for name in self.blobs(scope)}

    def tips(self, scope: bytes) -> tuple[Ref, ...]:
        """The furthest operation of each log."""
        rows = self._db.execute(
            "SELECT log, max(last_seq), substr(ids, ?) FROM spans JOIN blobs ON name = blob "
            "WHERE scope = ? AND state = ? GROUP BY log",
            -ID_BYTES, scope, BlobState.SOUND,
        )  # fmt: skip
        return tuple(map(Ref._make, rows))

    def _blobs(self, where: str, value: object) -> list[Blob]:
        rows = self._db.execute(f"SELECT {CHECKED['blobs']} FROM blobs WHERE {where}", value)
        return [Blob._make(row) for row in rows]

    def _store(self, blob: Blob) -> None:
        self._db.execute("REPLACE INTO blobs VALUES(?, ?, ?, ?, ?)", *with_checksum(*blob))


def _held(span: Span, others: Iterable[Span]) -> bytearray:
    held = bytearray(len(span.holdings))
    for other in others:
        shift = span.first_seq - other.first_seq
        start, end = max(0, -shift), min(len(held), len(other.holdings) - shift)
        while end > start and id_at(span.ids, end - 1) != id_at(other.ids, end - 1 + shift):
            end -= 1  # The two are on different branches from here on.
        theirs = other.holdings[start + shift : end + shift]
        held[start:end] = map(max, held[start:end], theirs, strict=True)
    return held
