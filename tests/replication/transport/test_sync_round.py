"""How long a sync waits for a peer, on a mock clock and with stand-ins for connections."""

from types import SimpleNamespace

import trio

from lorelog import limits
from lorelog_replication.transport.driver import PeerConnection
from lorelog_replication.transport.sync_round import SyncRound, _Part


class Session:
    def __init__(self):
        self.reconciler, self.ending = SimpleNamespace(has_caught_up=False), None

    def fail(self, error):
        self.ending = SimpleNamespace(error=error)


class Driver:
    swarm = None

    async def call(self, function):
        return function()

    async def until(self, condition):
        while not condition():  # noqa: ASYNC110
            await trio.sleep(1)


async def test_a_peer_is_not_blamed_while_another_slowly_sends_the_same_logs(
    nursery, autojump_clock
):
    sync = SyncRound(SimpleNamespace(driver=Driver()))
    eager_peer, reserve, mute = links = [
        PeerConnection(None, Session(), bytearray()) for _ in range(3)
    ]
    sync._parts = [_Part(link, ours=True) for link in links]

    async def feed():
        for _ in range(4):
            eager_peer.bytes_in += limits.MIN_PROGRESS_BYTES
            await trio.sleep(0.8 * limits.SYNC_STALL_SECONDS)
        eager_peer.session.reconciler.has_caught_up = reserve.session.reconciler.has_caught_up = (
            True
        )

    nursery.start_soon(feed)
    assert await sync._wait_for(reserve) is None
    assert await sync._wait_for(mute) == "it stopped sending"
