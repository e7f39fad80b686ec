"""Changing many entries, with a commit for each batch so that other writers get a turn.

All that could be refused is checked before the first batch. Duplicates stay in one batch, so a job
that is cut short has changed each fact wholly or not at all.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TypeVar

from lorelog import limits
from lorelog.engine.log.operation import Ref
from lorelog.entries import duplicates, sharing
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.entries.writer import Writer

T = TypeVar("T")


class Bulk:
    def __init__(
        self, store: EntryStore, transaction: Callable[[], AbstractContextManager[None]]
    ) -> None:
        self._store, self._transaction = store, transaction

    def change(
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
        self,
        named: int | None,
        select: Callable[[], list[Row]],
        writer: Writer,
        agent: str | None = None,
    ) -> list[bytes]:
        def permitted() -> list[Row]:
            writer.check_forget(rows := select())
            return rows

        return self.change(
            named, permitted, lambda _: None, lambda rows: writer.forget_exactly(rows, agent)
        )

    def _as_they_are_now(self, rows: list[Row]) -> list[Row]:
        """Others may have forgotten some meanwhile, or shared them, which gives them new rows."""
        store = self._store
        left = store.entries.with_ids([row.id for row in rows])

        def shared(row: Row) -> Row | None:
            ref = Ref(store.replica.runs.log_numbered(row.log)[0], row.seq, row.id)
            return sharing.shown_for(ref, store.projection.lineage, store.entries)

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
