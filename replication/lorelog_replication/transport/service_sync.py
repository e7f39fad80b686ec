"""Having the service sync with the peers that only it can reach, such as those behind NAT.

Another process of the home raises a count in the store. The service reconciles on each connection
that it has, and stores its report under that count. So a peer is reported as reached only if it has
answered since the request.
"""

from contextlib import suppress

import trio
from trio.to_thread import run_sync

from lorelog import limits
from lorelog.base.encoding import decode, encode
from lorelog.engine.replica import Replica
from lorelog.errors import StoreError
from lorelog_replication.transport.peering import Peering
from lorelog_replication.transport.sync_round import PeerResult, SyncReport, SyncRound
from lorelog_replication.transport.tasks import Signal

_ASKED = "sync asked"
_ANSWERED = "sync answered"
_REPORT = "sync report"
_UNFINISHED = "the service has not finished syncing with it"


async def answer_requests(
    replica: Replica, peering: Peering, nursery: trio.Nursery, written: Signal
) -> None:
    """The service's side."""

    def unanswered() -> int | None:
        with replica.db.read():
            asked: int | None = replica.db.get_meta(_ASKED)
            return None if asked == replica.db.get_meta(_ANSWERED) else asked

    def answer(number: int, report: SyncReport) -> None:
        with replica.db.write(durable=False):
            replica.db.set_meta(_ANSWERED, number)
            replica.db.set_meta(_REPORT, encode(report))

    while True:
        await written.wait()
        with suppress(StoreError):
            if number := await run_sync(unanswered):
                report = await SyncRound(peering, connected_only=True).run(None, nursery)
                await run_sync(answer, number, report)


async def forewarn(replica: Replica) -> None:
    """If a sync takes a while, the service looks for frozen peers meanwhile, and not afterwards."""
    await trio.sleep(limits.HEAD_START_SECONDS)
    with suppress(StoreError):
        await run_sync(_ask, replica)


async def complete(replica: Replica, report: SyncReport) -> SyncReport:
    """Add to a report the peers that it did not reach, and that the service is connected to."""
    reached = {peer.device for peer in report.reached}

    def connected() -> set[str]:
        with replica.db.read():
            devices = replica.peers.connected()
            return {replica.access().display_names(device)[1] for device in devices}

    def answer_to(number: int) -> SyncReport | None:
        with replica.db.read():
            if (replica.db.get_meta(_ANSWERED) or 0) >= number:
                return decode(replica.db.get_meta(_REPORT), SyncReport)
        return None if replica.home.is_served else SyncReport([])

    results = {peer.device: peer for peer in report.peers}
    if others := sorted(await run_sync(connected) - reached):
        results |= {n: PeerResult(n, error=_UNFINISHED) for n in others if n not in results}
        number = await run_sync(_ask, replica)
        with trio.move_on_after(2 * limits.SYNC_STALL_SECONDS):
            while (theirs := await run_sync(answer_to, number)) is None:  # noqa: ASYNC110
                await trio.sleep(limits.SERVICE_POLL_SECONDS)
            results |= {peer.device: peer for peer in theirs.peers if peer.device not in reached}
    return SyncReport(list(results.values()))


def _ask(replica: Replica) -> int:
    with replica.db.write():
        number: int = (replica.db.get_meta(_ASKED) or 0) + 1
        replica.db.set_meta(_ASKED, number)
    return number
