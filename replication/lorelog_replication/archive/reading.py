"""The archive as a reader key sees it: pulled and checked as by a member, and never written."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from lorelog import ArchiveError, Memory, NotAllowedError
from lorelog.base import paths, reader_key
from lorelog.engine.log.keys import Key
from lorelog.engine.roster.access import ROSTER, TEAM
from lorelog.memory.internals import exchange_of
from lorelog_replication.archive import removal_notices
from lorelog_replication.archive.base import CACHE, ArchiveBase
from lorelog_replication.archive.object_layout import HEADS
from lorelog_replication.archive.puller import Puller
from lorelog_replication.archive.reader_groups import ReaderGroup
from lorelog_replication.archive.shared_vectors import SharedVectors
from lorelog_replication.detached import detach
from lorelog_replication.storages import open_storage
from lorelog_replication.storages.registry import name_here

STORAGE_VARIABLE = "LORELOG_READER_STORAGE"

_REVOKED = "this reader key has been revoked and gets nothing new; ask a member for another"
_INCOMPLETE = (
    "a part of the team's archive is missing, damaged or not yet open to readers; "
    "a member's `lorelog archive flush` mends that"
)


class _ReadersArchive(ArchiveBase):
    def __init__(self, memory: Memory) -> None:
        key = reader_key.given()
        self._key = Key(key.seed)
        name = os.environ.get(STORAGE_VARIABLE) or name_here(key.storage)
        super().__init__(memory, open_storage(name, memory.home / CACHE), include_me=False)

    def groups(self) -> list[ReaderGroup]:
        return [group for group in super().groups() if group.name in (ROSTER, TEAM)]

    def device_key(self) -> Key:
        return self._key


class ReaderSource:
    """The `Source` that `lorelog.memory.following` polls. That module finds it by this name."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def pull(self, wait_seconds: float | None) -> tuple[str | None, float]:
        home = self._memory.home
        if paths.home(home) != str(home):
            raise NotAllowedError(f"{paths.READER_KEY} has changed; open the memory again")

        def attempt() -> tuple[str | None, float]:  # It may outlive the caller's memory.
            with Memory.open(home, embedder="keyword") as own, _contact(own) as archive:
                return _pull(archive), archive.storage.traits.poll_seconds

        return detach(attempt).result(wait_seconds)

    def take_vectors(self) -> None:
        if exchange_of(self._memory).wanted_model():
            with suppress(ArchiveError), _contact(self._memory) as archive:
                SharedVectors(archive).take()


@contextmanager
def _contact(memory: Memory) -> Iterator[ArchiveBase]:
    archive = _ReadersArchive(memory)
    name, former = archive.storage.name, archive.state.notes.storage
    with closing(archive.state.db), archive.state.lock(name):
        if former and former != name:  # No forget would reach the copy under that name.
            shutil.rmtree(memory.home / CACHE, ignore_errors=True)
        with archive.batched() as work:
            if work.batch:
                work.batch.start()
            yield work


def _pull(archive: ArchiveBase) -> str | None:
    """Returns what is amiss. It never lists again in full, since that renames copies of blobs."""
    heads = archive.layout.list(HEADS)
    if removal_notices.is_left_for(archive, heads):
        raise NotAllowedError(_REVOKED)
    problems = Puller(archive, None).pull(relist=False, reread=False)
    archive.memory.catch_up()
    roster, key = archive.replica.read_access().roster, archive.device_key().public
    if not (heads and roster.people):
        raise ArchiveError(
            f"nothing in {archive.storage.name} is for this reader key; "
            f"if the team's archive has another name here, set {STORAGE_VARIABLE} to it"
        )
    if any(reader.key == key and not reader.active for reader in roster.readers):
        raise NotAllowedError(_REVOKED)
    return _INCOMPLETE if problems else None
