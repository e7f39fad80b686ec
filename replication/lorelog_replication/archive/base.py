"""The parts of an open archive, which are all that the rest of this package needs of it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from copy import copy
from typing import Self

from lorelog import Memory
from lorelog.engine.log.keys import Key
from lorelog.engine.roster.access import ME
from lorelog.memory.internals import replica_of
from lorelog_replication.archive.object_layout import BLOBS, ObjectLayout
from lorelog_replication.archive.reader_groups import ReaderGroup, groups
from lorelog_replication.archive.state import ArchiveState
from lorelog_replication.storages import Storage
from lorelog_replication.storages.storage import Batch, Batching

CACHE = "archive.cache"  # in the home


class ArchiveBase:
    def __init__(self, memory: Memory, storage: Storage, *, include_me: bool) -> None:
        self.memory, self.replica = memory, replica_of(memory)
        self.storage, self.layout = storage, ObjectLayout(storage)
        self.include_me = include_me
        self.state = ArchiveState(self.replica.home)
        self.batch: Batch | None = None

    @contextmanager
    def batched(self) -> Iterator[Self]:
        """This archive on a batch, if its storage has those. It sees the last contact's state.

        It has its own connection to `archive.db`, so that its long transaction holds up no thread.
        """
        if not isinstance(self.storage, Batching):
            yield self
            return
        work = copy(self)
        work.state = ArchiveState(self.replica.home)
        with closing(work.state.db), self.storage.batch() as batch:
            work.batch, work.storage, work.layout = batch, batch, ObjectLayout(batch)
            yield work

    @contextmanager
    def sending(self) -> Iterator[None]:
        """On a batch, what is written within is sent at the end, and only then recorded.

        It needs the archive's lock, which keeps all other writers away from `archive.db`.
        """
        if self.batch is None:
            yield
            return
        self.batch.guard(BLOBS)
        with self.state.db.write(durable=False):
            yield
            self.batch.send()

    def groups(self) -> list[ReaderGroup]:
        """The scopes that are archived, each with who may read it."""
        every = groups(self.replica.read_access(), include_me=self.include_me)
        # A second team's home takes in no personal entries, even if the storage has some for it.
        return [one for one in every if one.name != ME or not self.replica.home.first]

    def device_key(self) -> Key:
        """The key that signs this computer's letters, and opens those to it."""
        with self.replica.db.read():
            return self.replica.membership.key
