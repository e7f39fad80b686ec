"""Writing blobs: of what is pending, and in place of those that are small, damaged or forgetful.

A new blob is always made from this computer's log, where forgets have been carried out. A blob is
replaced only when that log has all of it, and its successor holds all of it, whatever others do.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from lorelog import limits
from lorelog.errors import ArchiveError
from lorelog.log.operation import Kind
from lorelog.log.run import Run, joined
from lorelog.replica import Replica
from lorelog.roster.standing import ROSTER
from lorelog_replication.archive import blob, comparison, problems
from lorelog_replication.archive.books import Books
from lorelog_replication.archive.catalog import BODY, BlobState
from lorelog_replication.archive.circles import Circle
from lorelog_replication.archive.comparison import Stretch
from lorelog_replication.archive.heads import Heads
from lorelog_replication.archive.shelf import Shelf, blobs_of, cid_in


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
            if any(Kind.FORGET in one.kinds for one in due):
                self._shelf.discard_unfinished(blobs_of(circle.scope))
            self._write(circle, [one.stretch for one in due], replacing=())
            self.sent += sum(one.stretch.length for one in due)
            if not is_unsure:
                self._rework(circle, most_small)
            self._heads.publish(circle)
            self._delete_replaced(circle.scope)

    def retire(self, scope: bytes) -> None:
        """Delete the known blobs of a scope whose entries have been archived under another."""
        with self._books.db.write(durable=False):
            catalog = self._books.catalog
            catalog.set_state(catalog.blobs(scope), BlobState.REPLACED)
        self._delete_replaced(scope)

    def pass_on_keys(self, circles: Iterable[Circle]) -> None:
        for circle in circles:
            self._heads.publish(circle)

    def _rework(self, circle: Circle, most_small: int) -> None:
        """Replace the blobs that need it, and the small ones if they outnumber `most_small`."""
        books, doomed, small, cleansed = self._books, list[str](), list[str](), 0
        for found in comparison.appraise(self._replica, books, circle.scope):
            name, _, size, state = found.blob
            if state == BlobState.REPLACED or found.has_dropped:
                continue
            if found.has_news:
                self.problems += [problems.of_stuck(name)] * found.has_forgotten
            elif found.has_forgotten or state == BlobState.DAMAGED:
                doomed.append(name)
                cleansed += found.has_forgotten
            # Old keys must go on opening the old roster, by which a removed person restores `me`.
            elif size < limits.SMALL_BLOB_BYTES and circle.name != ROSTER:
                small.append(name)
        doomed += small if len(small) > most_small else ()
        with books.db.read():
            spans = [span for name in doomed for span in books.catalog.spans(name)]
        self._write(circle, [Stretch(s.first_seq, s.tip) for s in spans], replacing=doomed)
        with books.db.write():
            books.catalog.set_state(doomed, BlobState.REPLACED)
        self.cleansed += cleansed
        if cleansed:
            books.note(cleansed_us=self._replica.clock())

    def _delete_replaced(self, scope: bytes) -> None:
        books = self._books
        with books.db.read():
            blobs = books.catalog.blobs(scope).values()
        for name in (one.name for one in blobs if one.state == BlobState.REPLACED):
            try:
                self._shelf.storage.delete(name)
            except ArchiveError as error:
                self.problems.append(f"{name} is replaced but not deleted: {error}")
                return
            with books.db.write(durable=False):
                books.catalog.remove([name])

    def _write(
        self, circle: Circle, stretches: Collection[Stretch], replacing: Collection[str]
    ) -> None:
        if not stretches:
            return
        secret, runs = self._heads.secret_for(circle), self._runs(stretches)
        allowed = runs if circle.is_open else (self._as_before(run, replacing) for run in runs)
        for batch in _batches(joined(allowed)):
            data = blob.pack(secret, batch)
            name = self._shelf.put(blobs_of(circle.scope), data)
            if replacing:
                self._shelf.read_back(name)
            with self._books.db.write(durable=False):
                self._books.catalog.add(name, circle.scope, len(data), batch)
            self.written.append(cid_in(name))

    def _runs(self, stretches: Iterable[Stretch]) -> Iterator[Run]:
        """The stored runs that hold these, each once. A run goes on to its signature."""
        taken = set[bytes]()
        for first_seq, tip in sorted(stretches, key=lambda one: (one.tip.log, one.first_seq)):
            found = []
            with self._replica.db.read():
                while tip.seq >= first_seq and (number := self._replica.runs.find(tip)):
                    run = self._replica.runs.get(number)
                    if run.signature not in taken:
                        found.append(run.from_index(max(0, first_seq - run.first_seq)))
                    taken.add(run.signature)
                    tip = run.parent
            yield from reversed(found)

    def _as_before(self, run: Run, replacing: Collection[str]) -> Run:
        """Without the text that the archive does not have already."""
        with self._books.db.read():
            held = self._books.catalog.holdings(run, replacing)
        kinds = run.columns.kinds
        return run.without_bodies(
            i for i, kind in enumerate(kinds) if held[i] != BODY and kind != Kind.GOVERN
        )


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
