"""The engine's `Network` for a memory, whose entries and memory file follow each change."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from lorelog.engine import network
from lorelog.engine.network import Member as Member  # for the front ends to show, as are the next
from lorelog.engine.network import ReaderInfo as ReaderInfo
from lorelog.engine.roster.removal_notice import REMOVED as REMOVED
from lorelog.entries.review import Quarantined, Reviews
from lorelog.entries.store import EntryStore
from lorelog.memory_file.watch import Watch


class _Reviews(Reviews):
    """A decision adds or erases entries, which the memory file must show at once."""

    def __init__(self, store: EntryStore, file: Watch) -> None:
        super().__init__(store)
        self._file = file

    def decide(self, ids: Collection[str], *, accept: bool) -> list[Quarantined]:
        with self._file.around():
            return super().decide(ids, accept=accept)


class Network(network.Network):
    """The members, and the `reviews` of what removed devices wrote."""

    def __init__(self, store: EntryStore, file: Watch) -> None:
        super().__init__(store.replica)
        self._store, self._file = store, file
        self.reviews: Reviews = _Reviews(store, file)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._file.around(), self._store.writing():
            yield

    def _after_erasing(self) -> None:
        self._store.projection.reset()
