"""The catalog against the log: what each has that the other lacks. It makes no request."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import batched

from lorelog.engine.log.missing_bodies import BodyState
from lorelog.engine.log.operation import Kind, Ref
from lorelog.engine.log.run import Run
from lorelog.engine.replica import Replica
from lorelog_replication.archive.catalog import HEADER, Blob, BlobState, Span
from lorelog_replication.archive.erasures import Erasures
from lorelog_replication.archive.reader_groups import ReaderGroup
from lorelog_replication.archive.state import ArchiveState

_RUNS_PER_READ = 64
_BLOBS_PER_READ = 64


@dataclass(frozen=True)
class Pending:
    """Consecutive operations of one log, which no blob holds."""

    scope: bytes
    first_seq: int
    tip: Ref
    is_own: bool
    kinds: bytes

    @property
    def length(self) -> int:
        return self.tip.seq - self.first_seq + 1

    @property
    def is_urgent(self) -> bool:
        return Kind.FORGET in self.kinds or Kind.GOVERN in self.kinds


@dataclass(frozen=True)
class Appraisal:
    blob: Blob
    has_news: bool  # an operation or a body that this computer lacks
    has_forgotten: bool  # a body that a forget or a wipe has erased


def pending(
    replica: Replica, state: ArchiveState, groups: Sequence[ReaderGroup], *, has_lock: bool
) -> list[Pending]:
    """What no blob holds. It looks only at runs that changed since nothing was last pending."""
    with state.db.read():
        by_scope = {c.scope: c for c in groups if c.is_open or state.catalog.has_blobs(c.scope)}
    stamp = sha256(b"".join(c.scope + bytes([c.is_open]) for c in by_scope.values())).digest()
    notes, found = state.notes, list[Pending]()
    change_seq = flushed = notes.flushed_change_seq if notes.flushed_groups == stamp else 0
    erasures = {scope: Erasures(replica, state, scope) for scope in by_scope}
    while True:
        with replica.db.read(), state.db.read():
            # `state.db` has been replaced by an older one.
            if change_seq > replica.runs.change_seq():
                change_seq = flushed = 0
            device = replica.access().identity.device
            changed = replica.runs.changed_after(change_seq, _RUNS_PER_READ)
            for change_seq, number in changed:
                run = replica.runs.get(number)
                if group := by_scope.get(run.log.scope):
                    found += _pending_in(run, state, group, erasures[group.scope], device)
                flushed = flushed if found else change_seq
        if len(changed) < _RUNS_PER_READ:
            break
    if has_lock and (flushed, stamp) != (notes.flushed_change_seq, notes.flushed_groups):
        state.note(flushed_change_seq=flushed, flushed_groups=stamp)
    return found


def appraise(replica: Replica, state: ArchiveState, scope: bytes) -> Iterator[Appraisal]:
    with state.db.read():
        blobs = [b for b in state.catalog.blobs(scope).values() if b.state != BlobState.GONE]
    erasures = Erasures(replica, state, scope)

    def appraised(blob: Blob) -> Appraisal:
        spans = state.catalog.spans(blob.name)
        has_news = any(_has_news(replica, span) for span in spans)
        return Appraisal(blob, has_news, any(map(erasures.in_span, spans)))

    for batch in batched(blobs, _BLOBS_PER_READ, strict=False):
        with replica.db.read(), state.db.read():
            some = [appraised(blob) for blob in batch]
        yield from some


def _has_news(replica: Replica, span: Span) -> bool:
    absent = replica.ledger.missing_bodies.between(span.ref(0), span.tip)
    wanted = (ref for ref, state in absent if state is BodyState.WANTED)
    return not replica.runs.holds(span.tip) or any(map(span.has_body_of, wanted))


def _pending_in(
    run: Run, state: ArchiveState, group: ReaderGroup, erasures: Erasures, device: bytes
) -> Iterator[Pending]:
    span = Span.of(run)
    archived = state.catalog.holdings(span)
    if archived == span.holdings:
        return
    ours = bytes([HEADER]) * len(run)
    if group.is_open:
        ours = Span.of(erasures.applied_to(run)).holdings
    lacking = (i for i, (a, b) in enumerate(zip(archived, ours, strict=True)) if a < b)
    if (start := next(lacking, None)) is not None:
        is_own = run.log.device == device
        yield Pending(
            group.scope, run.first_seq + start, run.tip, is_own, run.columns.kinds[start:]
        )
