"""Changing many entries, with a commit for each batch so that other writers get a turn.

All that could be refused is checked before the first batch. Duplicates stay in one batch, so a job
that is cut short has changed each fact wholly or not at all.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TypeVar

from lorelog import limits
from lorelog.entries import duplicates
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
        """`named` is how many ids the caller gave, if any. A few are one transaction.

        `select` runs in a transaction, and `check` in none. `work` must make its checks too.
        """
        if named is not None and named <= limits.BULK_BATCH_ENTRIES:
            with self._transaction():
                return work(select())
        with self._transaction():
            pass  # It refuses a reader, and takes in the memory file.
        with self._store.reading():
            rows = select()
        check(rows)
        done = list[T]()
        for ids in _batches(rows):
            with self._transaction():
                left = self._store.entries.with_ids(ids)  # Others may have forgotten some.
                done += work([left[id] for id in ids if id in left])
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


def _batches(rows: Sequence[Row]) -> Iterator[list[bytes]]:
    alike: dict[int, list[bytes]] = {}
    for row in rows:
        key = duplicates.other_key(row.content_key) if row.retired else row.content_key
        alike.setdefault(key, []).append(row.id)
    batch = list[bytes]()
    for ids in alike.values():
        batch += ids
        if len(batch) >= limits.BULK_BATCH_ENTRIES:
            yield batch
            batch = []
    if batch:
        yield batch
