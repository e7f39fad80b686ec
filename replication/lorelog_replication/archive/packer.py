"""Writing blobs: of what is pending, and in place of those that are small or hold erased text.

What is pending comes from this computer's log. A successor is made from the blobs that it replaces,
so it keeps the bodies that this computer lacks, refuses or holds damaged. Every blob is opened and
checked before it is put. Deleting is left to the pruner.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from lorelog import limits
from lorelog.engine.log.operation import Kind
from lorelog.engine.log.run import Run, id_at, joined
from lorelog.engine.roster.access import ROSTER
from lorelog.errors import DamagedError
from lorelog_replication.archive import blob, comparison, problems
from lorelog_replication.archive.base import ArchiveBase
from lorelog_replication.archive.catalog import BODY, BlobState, Span
from lorelog_replication.archive.comparison import Pending
from lorelog_replication.archive.erasures import Erasures
from lorelog_replication.archive.heads import Heads
from lorelog_replication.archive.object_layout import OvertakenError, blobs_of, cid_in
from lorelog_replication.archive.pruner import Pruner
from lorelog_replication.archive.reader_groups import ReaderGroup
from lorelog_replication.archive.sealing import UnreadableError, key_id


class Packer:
    """For one flush."""

    def __init__(self, archive: ArchiveBase) -> None:
        self._archive = archive
        self._replica = archive.replica
        self._state = archive.state
        self._layout = archive.layout
        self._heads = Heads(archive)
        self.sent = 0  # operations
        self.written: list[str] = []  # CIDs
        self.cleansed = 0  # blobs that held forgotten text
        self.problems: list[str] = []

    def flush(
        self, groups: Callable[[], Sequence[ReaderGroup]], *, only_own: bool, most_small: int
    ) -> None:
        """With `only_own`, others' operations are left to their authors, unless one cannot wait."""
        pending = comparison.pending(self._replica, self._state, groups(), has_lock=True)
        for group in groups():  # afresh, since a removal may have come with what is pending
            due = [one for one in pending if one.scope == group.scope]
            # If we have missed a removal, the removed device has our key. So we write only our own.
            is_unsure = group.name != ROSTER and self._heads.may_miss_a_removal(group.scope)
            is_urgent = any(one.is_urgent and not one.is_own for one in due)
            if is_unsure or (only_own and not is_urgent):
                due = [one for one in due if one.is_own]
            if any(one.is_urgent for one in due):  # as a forget or a wipe is
                self._layout.discard_unfinished(blobs_of(group.scope))
            if due:
                self._write(group, self._pending_runs(group, due))
            self.sent += sum(one.length for one in due)
            if not is_unsure:
                self._rewrite_erased(group)
                self._compact(group, most_small)
            self._heads.publish(group)
            self._prune(group)

    def retire(self, scope: bytes, successor: ReaderGroup) -> None:
        """Delete the known blobs of a scope whose entries have been archived under another."""
        pruner = Pruner(self._archive, successor)
        pruner.retire(scope)
        self.problems += pruner.problems

    def pass_on_keys(self, groups: Iterable[ReaderGroup]) -> None:
        for group in groups:
            self._heads.publish(group)

    def _rewrite_erased(self, group: ReaderGroup) -> None:
        appraised = [
            found
            for found in comparison.appraise(self._replica, self._state, group.scope)
            if found.blob.state in (BlobState.SOUND, BlobState.SUPERSEDED)
        ]
        # An operation that cannot be taken in yet may be an edit of a forgotten entry.
        suspects = [found.blob.name for found in appraised if found.has_forgotten or found.has_news]
        erasures, doomed = Erasures(self._replica, self._state, group.scope), {}
        for name, runs in self._read(group, suspects).items():
            with self._replica.db.read():
                if (cleansed := list(map(erasures.applied_to, runs))) != runs:
                    doomed[name] = cleansed
        if doomed:
            self._write(group, _without_repeats(doomed.values()))
            self._state.set_state(doomed, BlobState.REPLACED)
            self.cleansed += len(doomed)

    def _compact(self, group: ReaderGroup, most_small: int) -> None:
        """Merge the small blobs if they outnumber `most_small`, and nobody else has."""
        # Old keys must go on opening the old roster, by which a removed person restores `me`.
        if group.name == ROSTER or self._may_be_removed():
            return
        with self._state.db.read():
            blobs = self._state.catalog.blobs(group.scope)
        sound = (one for one in blobs.values() if one.state == BlobState.SOUND)
        small = [one.name for one in sound if one.size < limits.SMALL_BLOB_BYTES]
        if len(small) > most_small:
            small = Pruner(self._archive, group).supersede(small)
        if len(small) > most_small:
            merged = _worth_merging({name: blobs[name].size for name in small}, most_small // 4)
            self._write(group, _without_repeats(self._read(group, merged).values()))
            Pruner(self._archive, group).supersede(merged)

    def _prune(self, group: ReaderGroup) -> None:
        pruner = Pruner(self._archive, group)
        pruner.delete_replaced()
        if not self._may_be_removed():
            pruner.delete_superseded()
            self._heads.delete_outdated(group)
        self.problems += pruner.problems

    def _may_be_removed(self) -> bool:
        """A device that cannot read all of the roster may not know who must read its blobs."""
        roster = blobs_of(self._replica.read_access().identity.network)
        return any(name.startswith(roster) for name in self._state.notes.locked)

    def _write(self, group: ReaderGroup, runs: Iterable[Run]) -> None:
        secret = self._heads.secret_for(group)
        for batch in _batches(joined(runs)):
            data = blob.pack(secret, batch)
            try:
                checked = blob.unpack(data, {key_id(secret): secret}, group.scope)
            except UnreadableError:
                raise DamagedError(problems.DAMAGED_LOG) from None
            name = self._layout.put(blobs_of(group.scope), data)
            with self._state.db.write(durable=False):
                self._state.catalog.add(name, group.scope, len(data), checked)
            self.written.append(cid_in(name))

    def _pending_runs(self, group: ReaderGroup, due: Iterable[Pending]) -> Iterator[Run]:
        """The stored runs that hold these, each once. A run goes on to its signature."""
        erasures, taken = Erasures(self._replica, self._state, group.scope), set[bytes]()
        for pending in sorted(due, key=lambda one: (one.tip.log, one.first_seq)):
            first_seq, tip, found = pending.first_seq, pending.tip, []
            with self._replica.db.read():
                while tip.seq >= first_seq and (number := self._replica.runs.find(tip)):
                    run = self._replica.runs.get(number)
                    if run.signature not in taken:
                        part = run.from_index(max(0, first_seq - run.first_seq))
                        found.append(erasures.applied_to(part))
                    taken.add(run.signature)
                    tip = run.parent
            yield from reversed(found) if group.is_open else map(self._as_before, reversed(found))

    def _as_before(self, run: Run) -> Run:
        """Without the text that the archive does not have already, in a blob that is damaged."""
        catalog = self._state.catalog
        with self._state.db.read():
            held = catalog.holdings(Span.of(run), states=[BlobState.DAMAGED])
        kinds = run.columns.kinds
        return run.without_bodies(
            i for i, kind in enumerate(kinds) if held[i] != BODY and kind != Kind.GOVERN
        )

    def _read(self, group: ReaderGroup, names: Collection[str]) -> dict[str, list[Run]]:
        state, scope = self._state, group.scope
        with state.db.read():
            secrets = state.heads.secrets(scope)
        each = dict(self._layout.read_each(names, lambda data: blob.unpack(data, secrets, scope)))
        if unread := {name: one for name, one in each.items() if isinstance(one, UnreadableError)}:
            # The flush starts again, and then puts back from the log what those held.
            state.set_state(unread, BlobState.DAMAGED)
            raise OvertakenError(problems.of_objects(unread)[0])
        return {name: runs for name, runs in each.items() if isinstance(runs, list)}


def _worth_merging(sizes: Mapping[str, int], most_left: int) -> list[str]:
    """A blob that outweighs all the smaller ones is left as it is.

    Otherwise each merge would write all earlier entries again, for every member to fetch.
    """
    names = sorted(sizes, key=sizes.__getitem__)
    for _ in range(most_left):
        if sizes[names[-1]] > sum(sizes[name] for name in names[:-1]):
            names.pop()
    return names


def _without_repeats(blobs: Iterable[list[Run]]) -> Iterator[Run]:
    """Each operation of these blobs once, with its body if any of them has that."""
    runs = [run for some in blobs for run in some]
    bodies = {
        id_at(run.ids, index): body
        for run in runs
        for index, body in enumerate(run.columns.bodies)
        if body
    }
    taken = set[bytes]()
    for run in sorted(runs, key=lambda run: (run.log_id, run.first_seq, -len(run))):
        ids = [id_at(run.ids, index) for index in range(len(run))]
        start = sum(id in taken for id in ids)  # In this order, those are always its first ones.
        taken.update(ids)
        if start < len(run):
            absent = (i for i, body_hash in enumerate(run.columns.body_hashes) if body_hash)
            filled = run.with_bodies({i: bodies[ids[i]] for i in absent if ids[i] in bodies})
            yield filled.from_index(start)


def _batches(runs: Iterable[Run]) -> Iterator[list[Run]]:
    batch, size = list[Run](), 0
    for run in runs:
        if batch and size + len(run.packed) > limits.FULL_BLOB_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(run)
        size += len(run.packed)
    if batch:
        yield batch
