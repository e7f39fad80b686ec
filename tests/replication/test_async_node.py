import socket
import threading

import anyio
import pytest

from lorelog import AsyncMemory, SyncError
from lorelog_replication import AsyncNode, BackgroundNode, Node
from tests.builders import texts
from tests.loops import on_both_loops


def test_every_call_of_a_node_is_in_the_other_two():
    calls = {name for name in dir(Node) if name[0] != "_"} - {"running"}

    assert calls <= set(dir(AsyncNode))
    assert calls - {"changes"} <= set(dir(BackgroundNode))


@on_both_loops
async def test_a_teammates_write_arrives_in_the_feed(homes):
    a, b = homes.open("a"), homes.open("b")
    async with (
        AsyncMemory(a) as one,
        AsyncMemory(b) as two,
        AsyncNode.open(one) as inviter,
        AsyncNode.open(two) as joiner,
    ):
        assert (await joiner.join(await inviter.invite())).reached
        async with joiner.changes() as changes:
            entry = await one.remember("Use pnpm", scope="team")
            with anyio.fail_after(30):
                assert (await anext(changes)).id == entry.id
        assert await joiner.leave(erase=True)
        assert (texts(a), texts(b)) == (["Use pnpm"], [])


@on_both_loops
async def test_a_cancelled_sync_hangs_up_and_the_node_goes_on(memory):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        async with AsyncNode.open(memory) as node:
            async with anyio.create_task_group() as group:
                group.start_soon(node.sync, f"127.0.0.1:{mute.getsockname()[1]}")
                connection, _ = await anyio.to_thread.run_sync(mute.accept)
                group.cancel_scope.cancel()

            with connection, connection.makefile("rb") as stream:
                connection.settimeout(3)  # A dial that was still under way would wait longer.
                await anyio.to_thread.run_sync(stream.read)
            assert (await node.sync()).peers == []


@on_both_loops
async def test_a_cancelled_block_stops_the_node_and_frees_its_port(memory):
    async with AsyncMemory(memory) as wrapped:
        with anyio.CancelScope() as scope:
            async with AsyncNode.open(wrapped) as node:
                address = node.address
                with pytest.raises(SyncError, match="cannot listen"):
                    async with AsyncNode.open(wrapped, listen=address):
                        pass
                scope.cancel()

        assert "lorelog" not in [thread.name for thread in threading.enumerate()]
        with pytest.raises(SyncError, match="closed"):
            await node.sync()
        async with AsyncNode.open(wrapped, listen=address) as node:
            assert node.address == address
