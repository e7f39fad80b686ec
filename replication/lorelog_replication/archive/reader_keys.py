"""Making a reader key, such that the archive has all that its reader needs."""

from typing import NamedTuple

from lorelog import LorelogError, Memory, NotAllowedError
from lorelog.base.reader_key import ReaderKey
from lorelog.engine.roster import readers
from lorelog.memory.internals import replica_of, store_of
from lorelog_replication.archive.archive import Archive
from lorelog_replication.archive.puller import Progress
from lorelog_replication.archive.shared_vectors import SharedVectors


class NewReaderKey(NamedTuple):
    key: str  # It is stored nowhere, and cannot be shown again.
    id: str
    storage: str
    problems: list[str]


def create_reader_key(memory: Memory, name: str, progress: Progress | None = None) -> NewReaderKey:
    """It embeds what has no vectors yet, with `progress`, and flushes."""
    replica = replica_of(memory)
    with replica.db.read():
        replica.membership.require_active()
    if not memory.settings.read().archive:
        raise NotAllowedError(
            "a reader reads the team's archive, and there is none; "
            "run `lorelog archive add STORAGE` first"
        )
    with Archive.open(memory) as archive:
        archive.pull()
        failure = memory.update_views(progress)
        with store_of(memory).writing():
            key = readers.add(replica.membership, name, replica.random)
        try:
            problems = archive.flush().problems
            with archive.lock(), archive.batched() as work, work.sending():
                SharedVectors(work).put(look_again=True)
        except LorelogError, KeyboardInterrupt:  # Nobody has seen the key, so it frees its name.
            memory.network.revoke_reader(key.public.hex())
            raise
        storage = archive.storage.name
    if failure:
        problems = [*problems, f"readers will have to embed the entries themselves: {failure}"]
    spelled = ReaderKey(key.seed, replica.read_access().identity.network, storage).spell()
    return NewReaderKey(spelled, key.public.hex(), storage, problems)
