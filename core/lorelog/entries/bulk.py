"""Changing many entries, with a commit for each batch so that other writers get a turn.

All that could be refused is checked before the first batch. Duplicates stay in one batch, so a job
that is cut short has changed each fact wholly or not at all.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial

from lorelog import limits
from lorelog.entries import duplicates, sharing
from lorelog.entries.reader import Reader
from lorelog.entries.retiring import Retiring, require_current
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.entries.writer import Writer


class Bulk:
    def __init__(
        self,
        store: EntryStore,
        reader: Reader,
        writer: Writer,
        transaction: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._store, self._reader, self._writer = store, reader, writer
        self._retiring = Retiring(store, reader, writer)
        self._transaction = transaction

    def change[T](
        self,
        named: int | None,
        select: Callable[[], list[Row]],
        check: Callable[[list[Row]], object],
        work: Callable[[list[Row]], list[T]],
    ) -> list[T]:
        """`named` is how many ids the caller gave, if any. A few rows are one transaction.

        `select` runs in a transaction, and `check` in none. `work` must make its checks too.
        """
        rows = []
        if named is None or named > limits.BULK_BATCH_ENTRIES:
            with self._transaction():
                pass  # It refuses a reader, and takes in the memory file.
            with self._store.reading():
                rows = select()
        if len(rows) <= limits.BULK_BATCH_ENTRIES:
            with self._transaction():
                return work(select())
        check(rows)
        done = list[T]()
        for batch in _batches(rows):
            with self._transaction():
                done += work(self._as_they_are_now(batch))
        return done

    def forget(
        self, named: int | None, select: Callable[[], list[Row]], agent: str | None = None
    ) -> list[bytes]:
        def permitted() -> list[Row]:
            self._writer.check_forget(rows := select())
            return rows

        def erase(rows: list[Row]) -> list[bytes]:
            return self._writer.forget_exactly(rows, agent)

        return self.change(named, permitted, lambda _: None, erase)

    def unretire(self, ids: Sequence[str]) -> list[bytes]:
        def check(rows: list[Row]) -> None:
            self._retiring.require_changeable([row for row in rows if row.retirements])

        def unretire(rows: list[Row]) -> list[bytes]:
            self._retiring.unretire(rows)
            return [row.id for row in rows]

        return self.change(len(ids), partial(self._reader.find_each, ids), check, unretire)

    def confirm(self, ids: Sequence[str]) -> tuple[list[bytes], set[bytes]]:
        """Returns the ids of the entries, and then those with the ids of their duplicates."""
        copies, named = set[bytes](), set[int]()

        def check(rows: list[Row]) -> None:
            require_current(rows)
            self._retiring.require_changeable(rows)
            named.update(row.content_key for row in rows)

        def confirm(rows: list[Row]) -> list[bytes]:
            self._retiring.confirm(rows, named)
            copies.update(row.id for row in self._writer.with_duplicates(rows))
            return [row.id for row in rows]

        return self.change(len(ids), partial(self._reader.find_each, ids), check, confirm), copies

    def share[T](self, ids: Sequence[str], read: Callable[[list[bytes]], list[T]]) -> list[T]:
        """The team's copies in the order of `ids`, as `read` gives them in each transaction."""
        named = list[Row]()

        def select() -> list[Row]:
            named[:] = map(self._reader.find, ids)
            return named

        def share(rows: list[Row]) -> list[tuple[bytes, T]]:
            shared = read(self._writer.share(rows))
            return [(row.id, copy) for row, copy in zip(rows, shared, strict=True)]

        copies = dict(self.change(len(ids), select, self._writer.check_share, share))
        return [copies[row.id] for row in named if row.id in copies]

    def _as_they_are_now(self, rows: list[Row]) -> list[Row]:
        """Others may have forgotten some meanwhile, or shared them, which gives them new rows."""
        table, lineage = self._store.entries, self._store.projection.lineage
        left = table.with_ids([row.id for row in rows])

        def shared(row: Row) -> Row | None:
            _, ref = self._reader.ref(row)
            return sharing.shown_for(ref, lineage, table)

        return [now for row in rows if (now := left.get(row.id) or shared(row))]


def _batches(rows: Sequence[Row]) -> Iterator[list[Row]]:
    alike: dict[int, list[Row]] = {}
    for row in rows:
        key = duplicates.other_key(row.content_key) if row.retired else row.content_key
        alike.setdefault(key, []).append(row)
    batch = list[Row]()
    for same in alike.values():
        batch += same
        if len(batch) >= limits.BULK_BATCH_ENTRIES:
            yield batch
            batch = []
    if batch:
        yield batch
