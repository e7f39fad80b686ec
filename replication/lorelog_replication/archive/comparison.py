"""The catalog against the log: what each has that the other lacks. It makes no request."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import NamedTuple

from lorelog.engine.log.absence_table import State
from lorelog.engine.log.operation import Kind, Ref
from lorelog.engine.log.run import Run
from lorelog.engine.replica import Replica
from lorelog_replication.archive.books import Books
from lorelog_replication.archive.catalog import HEADER, Blob, BlobState, Span
from lorelog_replication.archive.circles import Circle
from lorelog_replication.archive.erasures import Erasures

_RUNS_PER_READ = 64


class Stretch(NamedTuple):
    """Consecutive operations of one log."""

    first_seq: int
    tip: Ref

    @property
    def length(self) -> int:
        return self.tip.seq - self.first_seq + 1


@dataclass(frozen=True)
class Pending:
    scope: bytes
    stretch: Stretch
    is_own: bool
    kinds: bytes

    @property
    def is_urgent(self) -> bool:
        return Kind.FORGET in self.kinds or Kind.GOVERN in self.kinds


@dataclass(frozen=True)
class Appraisal:
    blob: Blob
    has_news: bool  # an operation or a body that this computer lacks
    has_forgotten: bool  # a body that a forget or a wipe has erased


def pending(
    replica: Replica, books: Books, circles: Sequence[Circle], *, has_turn: bool
) -> list[Pending]:
    """What no blob holds. Only the runs that have changed since nothing was are looked at."""
    with books.db.read():
        by_scope = {c.scope: c for c in circles if c.is_open or books.catalog.has_blobs(c.scope)}
    stamp = sha256(b"".join(c.scope + bytes([c.is_open]) for c in by_scope.values())).digest()
    notes, found = books.notes, list[Pending]()
    turn = flushed = notes.flushed_turn if notes.flushed_circles == stamp else 0
    erasures = {scope: Erasures(replica, books, scope) for scope in by_scope}
    while True:
        with replica.db.read(), books.db.read():
            if turn > replica.runs.turn():  # `state.db` has been replaced by an older one.
                turn = flushed = 0
            device = replica.standing().identity.device
            changed = replica.runs.changed_after(turn, _RUNS_PER_READ)
            for turn, number in changed:
                run = replica.runs.get(number)
                if circle := by_scope.get(run.log.scope):
                    found += _pending_in(run, books, circle, erasures[circle.scope], device)
                flushed = flushed if found else turn
        if len(changed) < _RUNS_PER_READ:
            break
    if has_turn and (flushed, stamp) != (notes.flushed_turn, notes.flushed_circles):
        books.note(flushed_turn=flushed, flushed_circles=stamp)
    return found


def appraise(replica: Replica, books: Books, scope: bytes) -> Iterator[Appraisal]:
    with books.db.read():
        blobs = [b for b in books.catalog.blobs(scope).values() if b.state != BlobState.GONE]
    erasures = Erasures(replica, books, scope)
    for blob in blobs:
        with replica.db.read(), books.db.read():
            spans = books.catalog.spans(blob.name)
            has_news = any(_has_news(replica, span) for span in spans)
            has_forgotten = any(map(erasures.in_span, spans))
        yield Appraisal(blob, has_news, has_forgotten)


def _has_news(replica: Replica, span: Span) -> bool:
    absent = replica.ledger.absences.between(span.ref(0), span.tip)
    wanted = (ref for ref, state in absent if state is State.WANTED)
    return not replica.runs.holds(span.tip) or any(map(span.has_body_of, wanted))


def _pending_in(
    run: Run, books: Books, circle: Circle, erasures: Erasures, device: bytes
) -> Iterator[Pending]:
    span = Span.of(run)
    archived = books.catalog.holdings(span)
    if archived == span.holdings:
        return
    ours = bytes([HEADER]) * len(run)
    if circle.is_open:
        ours = Span.of(erasures.applied_to(run)).holdings
    lacking = (i for i, (a, b) in enumerate(zip(archived, ours, strict=True)) if a < b)
    if (start := next(lacking, None)) is not None:
        stretch = Stretch(run.first_seq + start, run.tip)
        yield Pending(circle.scope, stretch, run.log.device == device, run.columns.kinds[start:])
