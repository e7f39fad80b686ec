"""Deleting blobs. Nothing else does, and one goes only when others are shown to hold all of it.

The catalog only says where to look. The blob and its successors are fetched and checked, and the
successors are opened with the keys in this device's head on the storage. They must hold every
operation and every body that the blob holds, except for the bodies that have been erased.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from lorelog.engine.log.operation import Kind
from lorelog.engine.log.run import Run, id_at
from lorelog.entries.content import EntryKind, Link, read_body
from lorelog.entries.lineage_table import GONE, LineageTable, origin_of
from lorelog.errors import ArchiveError
from lorelog_replication.archive import blob, problems
from lorelog_replication.archive.base import ArchiveBase
from lorelog_replication.archive.catalog import BODY, HEADER, Blob, BlobState, Span
from lorelog_replication.archive.erasures import Erasures
from lorelog_replication.archive.heads import Heads
from lorelog_replication.archive.object_layout import (
    OvertakenError,
    blobs_of,
    readable,
)
from lorelog_replication.archive.reader_groups import ReaderGroup
from lorelog_replication.archive.sealing import LockedError, UnreadableError

Contents = set[tuple[bytes, int]]  # an id with HEADER for each operation, and with BODY for a body

_SUPERSEDED = "superseded "  # before a name, in the sightings, for the time since it became so
# Frequent forgets rewrite a successor before it is old enough. After this, a young one will do.
_MAX_GRACE_PERIODS = 7


class Pruner:
    """For one scope in one flush."""

    def __init__(self, archive: ArchiveBase, group: ReaderGroup) -> None:
        self._replica = archive.replica
        self._state = archive.state
        self._layout = archive.layout
        self._catalog = archive.state.catalog
        self._heads = Heads(archive)
        self._group = group
        self._is_atomic = archive.batch is not None
        self._erasures = Erasures(archive.replica, archive.state, group.scope)
        self._fetched: dict[str, Contents] = {}
        self._is_refused = False
        self.problems: list[str] = []

    def supersede(self, names: Iterable[str]) -> list[str]:
        """Mark those of these blobs that others make needless. Returns the rest."""
        sound, needed = self._blobs(BlobState.SOUND), []
        with self._state.db.write(durable=False):
            for name in names:
                if self._catalog.is_covered(name, self._outranking(name, sound)):
                    self._catalog.set_state([name], BlobState.SUPERSEDED)
                else:
                    needed.append(name)
        return needed

    def delete_replaced(self) -> None:
        """Those that were rewritten for holding erased text, and the damaged ones, go at once."""
        sound = self._blobs(BlobState.SOUND)
        for name in self._blobs(BlobState.REPLACED):
            if not self._delete(name, sound):
                self._state.set_state([name], BlobState.SOUND)
                raise OvertakenError(problems.of_lost_successor(name))
        for name in self._blobs(BlobState.DAMAGED):
            if self._fetch(name):  # It can be read after all, and so it gets the grace period.
                self._state.set_state([name], BlobState.SOUND)
            elif not self._delete(name, sound) and self._holds_erased(name):
                self.problems.append(problems.of_stuck(name))

    def delete_superseded(self) -> None:
        """Those whose successors have been there for the grace period.

        A batch needs none, since nobody can see its deletions without its new blobs.
        """
        if self._is_atomic:
            sound = self._blobs(BlobState.SOUND)
            for name in self._blobs(BlobState.SUPERSEDED):
                if not self._delete(name, sound):
                    self._state.set_state([name], BlobState.SOUND)
            return
        state, folder = self._state, blobs_of(self._group.scope)
        present = self._blobs(BlobState.SOUND, BlobState.SUPERSEDED)
        old = {name for name, age in state.ages(folder, present).items() if age >= 1}
        waiting = [_SUPERSEDED + name for name in self._blobs(BlobState.SUPERSEDED)]
        for marked, age in state.ages(_SUPERSEDED + folder, waiting).items():
            if age >= 1:
                name = marked.removeprefix(_SUPERSEDED)
                others = self._outranking(name, present if age >= _MAX_GRACE_PERIODS else old)
                with state.db.read():
                    is_due = self._catalog.is_covered(name, others)
                if is_due and not self._delete(name, others):
                    state.set_state([name], BlobState.SOUND)

    def retire(self, scope: bytes) -> None:
        """Delete the known blobs of a former personal scope, if this one has all of its entries.

        They get no grace period, since a forget under the entries' new ids would not reach them.
        """
        with self._state.db.read():
            names, secrets = list(self._catalog.blobs(scope)), self._state.heads.secrets(scope)
        listed = self._layout.list(blobs_of(scope)) if names else {}
        with self._state.db.write(durable=False):
            self._catalog.remove(set(names) - listed.keys())
        each = self._layout.read_each(
            listed.keys() & names, lambda data: blob.unpack(data, secrets, scope)
        )
        read = dict(readable(each))
        needed = self._carried([run for runs in read.values() for run in runs]) if read else None
        if needed is not None and self._hold(needed, sorted(self._blobs(BlobState.SOUND))):
            for name in read:
                self._remove(name)

    def _carried(self, runs: Sequence[Run]) -> Contents | None:
        """The bodies that these runs' entries became, or None if one was never carried over."""
        entries, ended = set[bytes](), set[bytes]()
        for run in runs:
            for index in range(len(run)):
                header, payload = run.header(index), run.payload(index)
                if header.kind == EntryKind.ENTRY and payload:
                    entries.add(header.ref.id)
                elif header.kind == Kind.FORGET and header.target:
                    ended.add(header.target.id)
                elif header.kind == EntryKind.LINK and (link := read_body(payload, Link)):
                    ended.add(link.source.id)  # It was shared, and goes on as the team's entry.
        replica = self._replica
        with replica.db.read():
            lineage = LineageTable(replica.db)
            became = {id: lineage.imported_from(origin_of(id)) for id in entries}
            forgets = replica.ledger.headers.of_kind(self._group.scope, Kind.FORGET)
        if not all(became[id] for id in entries - ended):
            return None
        forgotten = {GONE, *(forget.target.id for forget in forgets if forget.target)}
        return {(id, BODY) for ids in became.values() for id in ids if id not in forgotten}

    def _delete(self, name: str, among: Collection[str]) -> bool:
        """Delete a blob if some of the others hold all of it. Returns whether they do."""
        with self._state.db.read():
            spans = self._catalog.spans(name)
            near = {other.blob for span in spans for other in self._catalog.overlapping(span)}
            secrets = self._state.heads.secrets(self._group.scope)
        try:
            runs = blob.unpack(self._layout.get(name), secrets, self._group.scope)
        except LockedError:
            return False
        except UnreadableError:  # It is no good copy, but may be good elsewhere in a synced folder.
            with self._replica.db.read():
                erased = {(id, BODY) for span in spans for id in self._erasures.in_span(span)}
            needed = _contents(spans) - erased
        else:
            with self._replica.db.read():
                needed = _contents(Span.of(self._erasures.applied_to(run)) for run in runs)
        successors = sorted(near.intersection(among), key=self._ranks.__getitem__, reverse=True)
        if is_held := self._hold(needed, successors):
            self._remove(name)
        return is_held

    def _holds_erased(self, name: str) -> bool:
        with self._replica.db.read(), self._state.db.read():
            return any(map(self._erasures.in_span, self._catalog.spans(name)))

    def _hold(self, needed: Contents, names: Iterable[str]) -> bool:
        """Whether these blobs hold all that. They are fetched in turn, until they do."""
        for name in names:
            if needed:
                needed = needed - self._fetch(name)
        return not needed

    def _fetch(self, name: str) -> Contents:
        if name not in self._fetched:
            self._fetched[name], secrets = set(), self._published
            try:
                runs = blob.unpack(self._layout.get(name), secrets, self._group.scope)
                self._fetched[name] = _contents(map(Span.of, runs))
            except LockedError:
                pass
            except UnreadableError:
                self._state.set_state([name], BlobState.DAMAGED)
        return self._fetched[name]

    def _remove(self, name: str) -> None:
        if self._is_refused:
            return  # A storage that refuses one deletion is not asked for the rest.
        try:
            self._layout.storage.delete(name)
        except ArchiveError as error:
            self._is_refused = True
            self.problems.append(f"{name} is replaced but not deleted: {error}")
            return
        self._fetched[name] = set()
        with self._state.db.write(durable=False):
            self._catalog.remove([name])

    def _outranking(self, name: str, among: Iterable[str]) -> set[str]:
        return {other for other in among if self._ranks[other] > self._ranks[name]}

    def _blobs(self, *states: BlobState) -> dict[str, Blob]:
        with self._state.db.read():
            blobs = self._catalog.blobs(self._group.scope)
        return {name: one for name, one in blobs.items() if one.state in states}

    @cached_property
    def _ranks(self) -> dict[str, tuple[int, int, str]]:
        """An order that all devices agree on, so that no two delete blobs in favour of each other.

        A rewritten blob comes above the one that it replaces, which has more bodies.
        """
        with self._state.db.read():
            held = self._catalog.holdings_by_blob(self._group.scope)
        return {name: (len(some), -some.count(BODY), name) for name, some in held.items()}

    @cached_property
    def _published(self) -> dict[bytes, bytes]:
        return self._heads.published(self._group)


def _contents(spans: Iterable[Span]) -> Contents:
    return {
        (id_at(span.ids, index), part)
        for span in spans
        for index, held in enumerate(span.holdings)
        for part in (HEADER, held)
    }
