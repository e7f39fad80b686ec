"""Which peers a sync gives up on. The rule is tested in beats, and then with real nodes."""

import pytest
import trio
from trio.to_thread import run_sync

from lorelog import StoreError, limits
from lorelog.memory.internals import replica_of
from lorelog_replication import Node
from lorelog_replication.transport import own_addresses
from lorelog_replication.transport.pulse import Pulse
from tests.replication.transport.nodes import passive, point
from tests.replication.transport.proxy import ThrottlingProxy
from tests.replication.transport.test_sync_round import PORTION_BYTES, write_many_portions

PATIENCE_BEATS = limits.FROZEN_SECONDS / limits.BEAT_SECONDS


def beats_until_stopped(pulse, received_bytes):
    beats = 0
    while not pulse.has_stopped:
        pulse.beat(received_bytes, has_unread=False)
        beats += 1
    return beats


def test_a_peer_with_nothing_to_say_answers_while_it_is_waited_for_and_no_longer():
    ours, theirs, asked, answered = Pulse(waiters=1), Pulse(), 0, 0
    for beat in range(100):
        if beat == 50:
            ours.waiters = 0
        if beat == 60:
            at_rest = asked, answered
        asked += ours.beat(answered, has_unread=False)
        answered += theirs.beat(asked, has_unread=False)
        assert not ours.has_stopped
    assert (asked, answered) == at_rest


def test_a_link_that_has_paused_before_gets_longer():
    assert beats_until_stopped(Pulse(waiters=1), 0) == PATIENCE_BEATS
    pulse = Pulse(waiters=1)
    for received_bytes in (0, 0, 0, 0, 0, 1):
        pulse.beat(received_bytes, has_unread=False)
    assert beats_until_stopped(pulse, 1) == 15


def test_a_peer_is_not_blamed_for_input_that_we_have_not_read():
    pulse = Pulse(waiters=1)
    for _ in range(100):
        pulse.beat(0, has_unread=True)
    assert not pulse.has_stopped


@pytest.fixture
async def stuck(homes, nursery, monkeypatch):
    """A home, and the proxy through which its only peer has much to send it."""
    monkeypatch.setattr(own_addresses, "reachable_at", lambda _: [])
    monkeypatch.setattr(limits, "BEAT_SECONDS", 0.02)
    a, b = homes.team("a", "b")
    write_many_portions(b, seed=1)
    with passive(b) as node:
        proxy = ThrottlingProxy(node.address)
        point(a, b, await proxy.start(nursery))
        yield a, b, proxy
        proxy.lift()
        await trio.sleep(0.05)  # so that the peer sees the end, and need not wait for a goodbye


@pytest.mark.parametrize("is_midway", [False, True])
async def test_a_sync_gives_up_on_a_frozen_peer(stuck, nursery, monkeypatch, is_midway):
    a, _, proxy = stuck

    async def freeze():
        await proxy.allow(PORTION_BYTES)
        monkeypatch.setattr(limits, "FROZEN_SECONDS", 0.1)

    if is_midway:
        nursery.start_soon(freeze)
    else:
        monkeypatch.setattr(limits, "FROZEN_SECONDS", 0.1)
    async with Node.open(a, listen=False, gossip=False) as node:
        (result,) = (await node.sync()).peers
    assert result.error.endswith("it stopped answering")


async def test_a_peer_whose_store_is_locked_still_says_that_it_is_alive(stuck):
    a, b, proxy = stuck
    proxy.lift()
    async with Node.open(a, listen=False, gossip=False) as node, trio.open_nursery() as both:
        link = await both.start(node._peering.converse, [proxy.address], None)
        link.pulse.waiters += 1
        await node._peering.driver.until(lambda: link.session.in_step)
        before = link.session.delivered_bytes
        with replica_of(b).db.write(durable=False):
            await node._peering.driver.until(lambda: link.session.delivered_bytes > before + 100)
        both.cancel_scope.cancel()


async def test_closing_a_memory_ends_its_sync(stuck, nursery):
    a, _, proxy = stuck

    async def close():
        await proxy.allow(PORTION_BYTES)
        await run_sync(a.close)

    nursery.start_soon(close)
    async with Node.open(a, listen=False, gossip=False) as node:
        with pytest.raises(StoreError, match="closed"):
            await node.sync()
        with pytest.raises(StoreError, match="closed"):
            await node.sync(proxy.address)
