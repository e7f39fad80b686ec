"""A node's use of the archive as one more peer."""

from functools import partial

from trio.to_thread import run_sync

from lorelog import ArchiveError, Memory
from lorelog.memory.internals import replica_of
from lorelog_replication.archive import Archive
from lorelog_replication.transport.sync_round import PeerResult

# A call to a storage can be given up at any point, as a crash would.
_blocking = partial(run_sync, abandon_on_cancel=True)


async def sync(memory: Memory, before: PeerResult | None = None) -> PeerResult | None:
    """None without an archive. The counts go on from those `before`."""

    def flush() -> PeerResult | None:
        if not (name := memory.settings.read().archive):
            return None
        so_far = before or PeerResult(_label(name))
        try:
            with Archive.open(memory) as archive:
                report = archive.sync()
        except ArchiveError as error:
            return PeerResult(so_far.device, so_far.received, so_far.sent, error=str(error))
        received, sent = so_far.received + report.received, so_far.sent + report.sent
        return PeerResult(so_far.device, received, sent, error=next(iter(report.problems), None))

    return await _blocking(flush)


def reaches_nobody(memory: Memory, peer: PeerResult) -> bool:
    """Whether this peer is the archive, and no other member's device is known to use it."""
    if peer.device != _label(memory.settings.read().archive):
        return False
    access = replica_of(memory).read_access()
    others = {device.key for device in access.roster.active} - {access.identity.device}
    with Archive.open(memory) as archive, archive.state.db.read():
        return others.isdisjoint(seen.device for seen in archive.state.heads.seen(""))


def _label(storage: str | None) -> str:
    return f"archive {storage}"
