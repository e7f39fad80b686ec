import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import trio

from lorelog import InvalidInputError, SyncError
from lorelog.engine.peer_status import has_undelivered
from lorelog.memory.internals import replica_of
from lorelog_replication import BackgroundNode
from lorelog_replication.transport.sync_round import SyncRound
from tests.builders import texts
from tests.replication.transport.nodes import arrives, dead_address, online, passive, point


def test_a_program_without_trio_invites_joins_syncs_and_leaves(homes):
    a, b = homes.open("a"), homes.open("b")
    a.remember("before the join", scope="team")
    with BackgroundNode.open(a) as inviter, BackgroundNode.open(b) as joiner:
        assert joiner.join(inviter.invite()).reached
        b.remember("after the join", scope="team")
        assert [one.device for one in joiner.sync().reached] == ["a1"]
        assert texts(a) == texts(b) == ["after the join", "before the join"]
        assert joiner.leave(erase=True)
    assert texts(b) == []
    assert texts(a) == ["after the join", "before the join"]


def test_erasing_on_the_way_out_does_not_take_the_only_copy_of_a_team_entry(homes):
    a, b = homes.open("a"), homes.open("b")
    b.remember("delivered", scope="team")
    with BackgroundNode.open(b, gossip=False) as joiner:
        with BackgroundNode.open(a, gossip=False) as inviter:
            joiner.join(inviter.invite())
            b.remember("delivered too", scope="team")
            joiner.sync()
        assert not has_undelivered(replica_of(b))
        b.remember("only here", scope="team")

        with pytest.raises(SyncError, match="latest team writes"):
            joiner.leave(erase=True)
        assert "only here" in texts(b)
        assert not (joiner.leave() or joiner.leave(erase=True))
    assert "only here" not in texts(b)


def test_it_works_from_asyncio(homes):
    a, b = homes.open("a"), homes.open("b")
    a.remember("hello", scope="team")

    async def program():
        with online(a) as inviter, online(b) as joiner:
            await asyncio.to_thread(joiner.join, await asyncio.to_thread(inviter.invite))

    asyncio.run(program())
    assert texts(b) == ["hello"]


def test_errors_are_plain_and_the_node_goes_on(homes):
    a, b = homes.team("a", "b")
    with online(a) as one, online(b) as other, dead_address() as nowhere:
        with pytest.raises(SyncError, match="nothing listens"):
            one.sync(nowhere)
        with pytest.raises(InvalidInputError, match="invite code"):
            one.join("nonsense")
        assert one.sync(other.address).reached


def test_a_node_that_cannot_start_says_why(homes):
    with online(homes.open("a")) as first, pytest.raises(SyncError, match="cannot listen"):
        online(homes.open("b"), listen=first.address)


def test_a_closed_node_refuses_calls_and_leaves_no_thread(memory):
    node = online(memory)
    node.close()
    node.close()
    with pytest.raises(SyncError, match="closed"):
        node.sync()
    assert "lorelog" not in [thread.name for thread in threading.enumerate()]


def test_closing_ends_a_call_that_is_under_way(memory, monkeypatch):
    async def slowly(round):
        await trio.sleep(0.1)
        await hang_up(round)

    hang_up = SyncRound._hang_up
    monkeypatch.setattr(SyncRound, "_hang_up", slowly)
    with socket.create_server(("127.0.0.1", 0)) as mute, ThreadPoolExecutor() as pool:
        node = online(memory)
        call = pool.submit(node.sync, f"127.0.0.1:{mute.getsockname()[1]}")
        with mute.accept()[0]:
            node.close()
            with pytest.raises(SyncError, match="closed"):
                call.result()


def test_threads_write_and_sync_through_one_node_at_once(homes):
    a, b = homes.team("a", "b")

    def write_and_sync(number):
        a.remember(f"fact {number}", scope="team")
        return node.sync().reached and f"fact {number}" in texts(b)

    with passive(b) as there, online(a) as node, ThreadPoolExecutor(6) as pool:
        point(a, b, there.address)
        a.remember("connected", scope="team")
        arrives("connected", b)
        assert all(pool.map(write_and_sync, range(24)))
