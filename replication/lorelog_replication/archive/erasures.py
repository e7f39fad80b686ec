"""Which bodies the archive must not hold: those that a valid forget or a wipe has erased.

Nothing else is ever left out of a rewritten blob. An answer rests on a signed operation that is
read from the log, so a damaged index cannot erase anything. Calls need a transaction on `state.db`.
"""

from functools import cached_property

from lorelog.engine.log.missing_bodies import BodyState
from lorelog.engine.log.operation import ID_BYTES, Header, Kind, Ref
from lorelog.engine.log.run import Run, id_at
from lorelog.engine.replica import Replica
from lorelog.engine.roster.events import WipeWorkspace
from lorelog.entries.content import EntryKind
from lorelog_replication.archive.catalog import Span
from lorelog_replication.archive.object_layout import heads_of
from lorelog_replication.archive.state import ArchiveState


class Erasures:
    """Those of one scope."""

    def __init__(self, replica: Replica, state: ArchiveState, scope: bytes) -> None:
        self._replica = replica
        self._ledger = replica.ledger
        self._state = state
        self._scope = scope

    def applied_to(self, run: Run) -> Run:
        """The run need not be one that this computer holds."""
        named = self._ledger.headers.naming_any_of(run, 0, len(run))
        suspects = {header.target.seq - run.first_seq for header in named if header.target}
        suspects |= {index for index, target in enumerate(run.columns.targets) if target}
        suspects |= self._suspects(Span.of(run))
        bodies = run.columns.bodies
        return run.without_bodies(i for i in suspects if bodies[i] and self._erases(run.header(i)))

    def in_span(self, span: Span) -> set[bytes]:
        """The ids of the erased bodies that a span holds, among this computer's operations."""
        refs = filter(span.has_body_of, map(span.ref, sorted(self._suspects(span))))
        return {header.ref.id for header, _ in self._ledger.runs.read(refs) if self._erases(header)}

    def _suspects(self, span: Span) -> set[int]:
        absent = self._ledger.missing_bodies.between(span.ref(0), span.tip)
        states = (
            (BodyState.ERASED, BodyState.WIPED) if self._is_only_writer else (BodyState.ERASED,)
        )
        found = {ref.seq - span.first_seq for ref, state in absent if state in states}
        if self._wiped:
            wiped = (self._wiped, self._edits_of_wiped)
            indexes = range(len(span.holdings))
            found |= {i for i in indexes if any(id_at(span.ids, i) in ids for ids in wiped)}
        return found

    def _erases(self, header: Header) -> bool:
        refs = filter(None, (header.ref, header.target))
        return header.kind != Kind.GOVERN and any(
            self._is_wiped(ref) or self._is_forgotten(ref) for ref in refs
        )

    def _is_forgotten(self, ref: Ref) -> bool:
        """A forget that was carried out may be invalid now, if its author has been removed."""
        indexed = self._ledger.headers.naming(self._scope, ref)
        signed = self._ledger.runs.read(h.ref for h in indexed if h.kind == Kind.FORGET)
        return any(
            (header.kind, header.target, header.log.scope) == (Kind.FORGET, ref, self._scope)
            and self._replica.authority.is_authorized(header)
            for header, _ in signed
        )

    def _is_wiped(self, ref: Ref) -> bool:
        """A wipe of the workspace's copy of the team's entries leaves the members' backup alone."""
        return ref.id in self._wiped or (
            self._is_only_writer and self._ledger.missing_bodies.state(ref) is BodyState.WIPED
        )

    @cached_property
    def _is_only_writer(self) -> bool:
        """Whether this is a workspace, and no other computer archives the scope here."""
        access = self._replica.access()
        if not access.is_workspace(access.identity.device):
            return False
        with self._state.db.read():
            heads = self._state.heads.seen(heads_of(self._scope))
        return all(seen.device and access.is_workspace(seen.device) for seen in heads)

    @cached_property
    def _wiped(self) -> set[bytes]:
        """The ids of the operations that a workspace has told its members of wiping."""
        runs, events = self._ledger.runs, self._replica.access().workspace_events
        tips = {
            tip
            for signed in events
            if isinstance(signed.event, WipeWorkspace)
            for tip in signed.event.tips
        }
        logs = {log.id for log in runs.tips_in(self._scope)} if tips else set()
        chains = (runs.ancestry(tip) for tip in tips if tip.log in logs)
        return {id_at(ids, index) for ids in chains for index in range(len(ids) // ID_BYTES)}

    @cached_property
    def _edits_of_wiped(self) -> set[bytes]:
        edits = self._ledger.headers.of_kind(self._scope, EntryKind.EDIT)
        return {edit.ref.id for edit in edits if edit.target and edit.target.id in self._wiped}
