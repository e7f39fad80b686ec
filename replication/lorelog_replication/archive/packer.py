"""Writing blobs: of what is pending, and in place of those that are small or hold erased text.

What is pending comes from this computer's log. A successor is made from the blobs that it replaces,
so it keeps the bodies that this computer lacks, refuses or holds damaged. Every blob is opened and
checked before it is put. Deleting is left to the pruner.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from lorelog import limits
from lorelog.engine.log.operation import Kind
from lorelog.engine.log.run import Run, id_at, joined
from lorelog.engine.replica import Replica
from lorelog.engine.roster.standing import ROSTER
from lorelog.errors import DamagedError
from lorelog_replication.archive import blob, comparison, problems
from lorelog_replication.archive.books import Books
from lorelog_replication.archive.catalog import BODY, BlobState, Span
from lorelog_replication.archive.circles import Circle
from lorelog_replication.archive.comparison import Stretch
from lorelog_replication.archive.erasures import Erasures
from lorelog_replication.archive.heads import Heads
from lorelog_replication.archive.pruner import Pruner
from lorelog_replication.archive.sealing import UnreadableError, key_id
from lorelog_replication.archive.shelf import OvertakenError, Shelf, blobs_of, cid_in


class Packer:
    """For one flush."""

    def __init__(self, replica: Replica, books: Books, shelf: Shelf) -> None:
        self._replica = replica
        self._books = books
        self._shelf = shelf
        self._heads = Heads(replica, books, shelf)
        self.sent = 0  # operations
        self.written: list[str] = []  # CIDs
        self.cleansed = 0  # blobs that held forgotten text
        self.problems: list[str] = []

    def flush(
        self, circles: Callable[[], Sequence[Circle]], *, only_own: bool, most_small: int
    ) -> None:
        """With `only_own`, others' operations are left to their authors, unless one cannot wait."""
        pending = comparison.pending(self._replica, self._books, circles(), has_turn=True)
        for circle in circles():  # afresh, since a removal may have come with what is pending
            due = [one for one in pending if one.scope == circle.scope]
            # Then our key may be open to someone from whom the others' operations were kept.
            is_unsure = circle.name != ROSTER and self._heads.may_miss_a_removal(circle.scope)
            is_urgent = any(one.is_urgent and not one.is_own for one in due)
            if is_unsure or (only_own and not is_urgent):
                due = [one for one in due if one.is_own]
            if any(one.is_urgent for one in due):  # as a forget or a wipe is
                self._shelf.discard_unfinished(blobs_of(circle.scope))
            if due:
                self._write(circle, self._pending_runs(circle, [one.stretch for one in due]))
            self.sent += sum(one.stretch.length for one in due)
            if not is_unsure:
                self._rewrite_erased(circle)
                self._compact(circle, most_small)
            self._heads.publish(circle)
            self._prune(circle)

    def retire(self, scope: bytes, successor: Circle) -> None:
        """Delete the known blobs of a scope whose entries have been archived under another."""
        pruner = self._pruner(successor)
        pruner.retire(scope)
        self.problems += pruner.problems

    def pass_on_keys(self, circles: Iterable[Circle]) -> None:
        for circle in circles:
            self._heads.publish(circle)

    def _rewrite_erased(self, circle: Circle) -> None:
        appraised = [
            found
            for found in comparison.appraise(self._replica, self._books, circle.scope)
            if found.blob.state in (BlobState.SOUND, BlobState.SUPERSEDED)
        ]
        # An operation that cannot be taken in yet may be an edit of a forgotten entry.
        suspects = [found.blob.name for found in appraised if found.has_forgotten or found.has_news]
        erasures, doomed = Erasures(self._replica, self._books, circle.scope), {}
        for name, runs in self._read(circle, suspects).items():
            with self._replica.db.read():
                if (cleansed := list(map(erasures.applied_to, runs))) != runs:
                    doomed[name] = cleansed
        if doomed:
            self._write(circle, _without_repeats(doomed.values()))
            self._books.set_state(doomed, BlobState.REPLACED)
            self._books.note(cleansed_us=self._replica.clock())
            self.cleansed += len(doomed)

    def _compact(self, circle: Circle, most_small: int) -> None:
        """Merge the small blobs if they outnumber `most_small`, and nobody else has."""
        # Old keys must go on opening the old roster, by which a removed person restores `me`.
        if circle.name == ROSTER or self._may_be_removed():
            return
        with self._books.db.read():
            blobs = self._books.catalog.blobs(circle.scope).values()
        sound = (one for one in blobs if one.state == BlobState.SOUND)
        small = [one.name for one in sound if one.size < limits.SMALL_BLOB_BYTES]
        if len(small) > most_small:
            small = self._pruner(circle).supersede(small)
        if len(small) > most_small:
            self._write(circle, _without_repeats(self._read(circle, small).values()))
            self._pruner(circle).supersede(small)

    def _prune(self, circle: Circle) -> None:
        pruner = self._pruner(circle)
        pruner.delete_replaced()
        if not self._may_be_removed():
            pruner.delete_superseded()
            self._heads.delete_outdated(circle)
        self.problems += pruner.problems

    def _pruner(self, circle: Circle) -> Pruner:
        return Pruner(self._replica, self._books, self._shelf, circle)

    def _may_be_removed(self) -> bool:
        """A device that cannot read all of the roster may not know who must read its blobs."""
        roster = blobs_of(self._replica.read_standing().identity.network)
        return any(name.startswith(roster) for name in self._books.notes.locked)

    def _write(self, circle: Circle, runs: Iterable[Run]) -> None:
        secret = self._heads.secret_for(circle)
        for batch in _batches(joined(runs)):
            data = blob.pack(secret, batch)
            try:
                checked = blob.unpack(data, {key_id(secret): secret}, circle.scope)
            except UnreadableError:
                raise DamagedError(problems.DAMAGED_LOG) from None
            name = self._shelf.put(blobs_of(circle.scope), data)
            with self._books.db.write(durable=False):
                self._books.catalog.add(name, circle.scope, len(data), checked)
            self.written.append(cid_in(name))

    def _pending_runs(self, circle: Circle, stretches: Iterable[Stretch]) -> Iterator[Run]:
        """The stored runs that hold these, each once. A run goes on to its signature."""
        erasures, taken = Erasures(self._replica, self._books, circle.scope), set[bytes]()
        for first_seq, tip in sorted(stretches, key=lambda one: (one.tip.log, one.first_seq)):
            found = []
            with self._replica.db.read():
                while tip.seq >= first_seq and (number := self._replica.runs.find(tip)):
                    run = self._replica.runs.get(number)
                    if run.signature not in taken:
                        part = run.from_index(max(0, first_seq - run.first_seq))
                        found.append(erasures.applied_to(part))
                    taken.add(run.signature)
                    tip = run.parent
            yield from reversed(found) if circle.is_open else map(self._as_before, reversed(found))

    def _as_before(self, run: Run) -> Run:
        """Without the text that the archive does not have already, in a blob that is damaged."""
        catalog = self._books.catalog
        with self._books.db.read():
            held = catalog.holdings(Span.of(run), states=[BlobState.DAMAGED])
        kinds = run.columns.kinds
        return run.without_bodies(
            i for i, kind in enumerate(kinds) if held[i] != BODY and kind != Kind.GOVERN
        )

    def _read(self, circle: Circle, names: Collection[str]) -> dict[str, list[Run]]:
        books, scope = self._books, circle.scope
        with books.db.read():
            secrets = books.heads.secrets(scope)
        each = dict(self._shelf.read_each(names, lambda data: blob.unpack(data, secrets, scope)))
        if unread := {name: one for name, one in each.items() if isinstance(one, UnreadableError)}:
            # The flush starts again, and then puts back from the log what those held.
            books.set_state(unread, BlobState.DAMAGED)
            raise OvertakenError(problems.of_objects(unread)[0])
        return {name: runs for name, runs in each.items() if isinstance(runs, list)}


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
