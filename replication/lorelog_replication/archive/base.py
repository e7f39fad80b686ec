"""The parts of an open archive, which are all that the rest of this package needs of it."""

from lorelog import Memory
from lorelog.engine.log.keys import Key
from lorelog.memory.internals import replica_of
from lorelog_replication.archive.object_layout import ObjectLayout
from lorelog_replication.archive.reader_groups import ReaderGroup, groups
from lorelog_replication.archive.state import ArchiveState
from lorelog_replication.storages import Storage


class ArchiveBase:
    def __init__(self, memory: Memory, storage: Storage, *, include_me: bool) -> None:
        self.memory, self.replica = memory, replica_of(memory)
        self.storage, self.layout = storage, ObjectLayout(storage)
        self.include_me = include_me
        self.state = ArchiveState(self.replica.home)

    def groups(self) -> list[ReaderGroup]:
        return groups(self.replica.read_access(), include_me=self.include_me)

    def device_key(self) -> Key:
        with self.replica.db.read():
            return self.replica.membership.key
