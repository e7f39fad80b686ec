"""How long a sync waits for a peer, with real nodes on slow connections and a mock clock."""

from contextlib import ExitStack
from random import Random

import trio
from trio.to_thread import run_sync

from lorelog import limits
from lorelog_replication import Node
from lorelog_replication.transport import own_addresses
from tests.builders import sync, texts
from tests.program import eventually
from tests.replication.transport.nodes import arrives, passive, peer, point
from tests.replication.transport.proxy import ThrottlingProxy

PORTION_BYTES = 32 * limits.KIB  # enough to complete a TLS record


def write_many_portions(memory, seed):
    """Random numbers, which compression cannot make small. Returns the last text."""
    rng = Random(seed)
    lines = [" ".join(str(rng.randrange(10**6)) for _ in range(500)) for _ in range(200)]
    memory.remember_many({"text": line, "scope": "team"} for line in lines)
    return lines[-1]


async def test_a_peer_is_not_blamed_while_another_slowly_sends_the_same_logs(
    homes, nursery, mock_clock, monkeypatch
):
    # All five waits below end before a second peer would take over a log from a slow one.
    monkeypatch.setattr(limits, "SYNC_STALL_SECONDS", limits.EAGER_PEER_PATIENCE_SECONDS / 5)
    monkeypatch.setattr(
        own_addresses, "reachable_at", lambda _: []
    )  # Only the proxies lead to peers.
    a, slow, reserve, mute = homes.team("a", "b", "c", "d")
    last = write_many_portions(slow, seed=1)
    sync(slow, reserve)
    reserve.remember("from the reserve", scope="team")
    write_many_portions(mute, seed=2)

    async def slow_down():
        try:
            await send_slowly()
        finally:
            mock_clock.rate = 1  # Time now runs out for the mute peer, and for a test that failed.

    async def send_slowly():
        await to_slow.allow(PORTION_BYTES)  # It offers its log first, so `a` takes that from it.
        await to_mute.allow(PORTION_BYTES)
        to_reserve.lift()
        await run_sync(arrives, "from the reserve", a)
        for _ in range(4):
            await to_slow.allow(PORTION_BYTES)
            mock_clock.jump(0.8 * limits.SYNC_STALL_SECONDS)
        assert last not in texts(a)
        to_slow.lift()
        await run_sync(arrives, last, a)
        await run_sync(eventually, lambda: peer(slow, "a1").behind == 0)

    with ExitStack() as stack:
        peers = slow, reserve, mute
        proxies = [ThrottlingProxy(stack.enter_context(passive(one)).address) for one in peers]
        to_slow, to_reserve, to_mute = proxies
        for one, proxy in zip(peers, proxies, strict=True):
            point(a, one, await proxy.start(nursery))
        async with Node.open(a, listen=False, gossip=False) as node, trio.open_nursery() as both:
            both.start_soon(slow_down)
            report = await node.sync()
            to_mute.lift()

    errors = {one.device: one.error for one in report.peers}
    assert errors == {"b1": None, "c1": None, "d1": "it stopped sending"}
