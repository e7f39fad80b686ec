"""A subscription to changes in the entries, whichever process or peer made them."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from lorelog import limits
from lorelog.base.feed import Feed
from lorelog.entries.entry import Entry
from lorelog.entries.filters import Filter
from lorelog.entries.reader import Reader
from lorelog.entries.store import EntryStore


@dataclass(frozen=True)
class Change:
    """What happened to an entry. After a `reset` of the views, anything may have changed."""

    kind: Literal["added", "edited", "removed", "reset"]
    id: str | None = None
    entry: Entry | None = None


class ChangeFeed(Feed[Change]):
    """The changes from now on. An entry that comes and goes between two looks is only `removed`."""

    def __init__(
        self,
        homes: Sequence[tuple[EntryStore, Reader]],
        before_look: Callable[[], None] = lambda: None,
    ) -> None:
        """`before_look` takes in what was changed outside the log, such as in the memory file."""
        first, *others = (store.replica for store, _ in homes)
        super().__init__(first.feed_notifier(*others))
        self._before_look = before_look
        self._followers = [_Follower(*home, self._ready) for home in homes]

    def _look(self) -> bool:
        self._before_look()
        return sum(follower.look() for follower in self._followers) > 0


class _Follower:
    """How far the feed has come in one home."""

    def __init__(self, store: EntryStore, reader: Reader, ready: deque[Change]) -> None:
        self._store, self._reader, self._ready = store, reader, ready
        self._replaced: set[bytes] = set()
        with store.reading():
            self._position, self._ids = store.entries.position(), self._ids_in_scopes()

    def _ids_in_scopes(self) -> set[bytes] | None:
        """The table does not say which scope a removed entry was in. None if all are seen."""
        if self._reader.scopes is None:
            return None
        return {r.id for r in self._store.entries.newest_first(Filter(scopes=self._reader.scopes))}

    def look(self) -> bool:
        """Queue the next batch of changes. False if there were none at all."""
        table, seen = self._store.entries, self._position
        with self._store.reading():
            now = table.position()
            if now.generation != seen.generation:
                self._ready.append(Change("reset"))
                self._position, self._ids = now, self._ids_in_scopes()
                return True
            removed = table.ids_removed_after(seen.change_seq, self._reader.namespaces_seen())
            for id in dict.fromkeys(removed):
                if table.with_id(id):
                    self._replaced.add(id)
                elif self._ids is None or id in self._ids:
                    self._ready.append(Change("removed", id.hex()))
            rows = table.after(seen.number, limits.VIEW_BATCH_OPERATIONS)
            ours = [row for row in rows if self._reader.sees(row.namespace)]
            if self._ids is not None:
                ours = [row for row in ours if self._reader.sees_scope(row.scope)]
                self._ids.update(row.id for row in ours)
            for row, entry in zip(ours, self._reader.entries(ours), strict=True):
                self._ready.append(
                    Change("edited" if row.id in self._replaced else "added", entry.id, entry)
                )
        self._replaced -= {row.id for row in rows}
        self._position = now._replace(number=rows[-1].number) if rows else now
        return self._position != seen
