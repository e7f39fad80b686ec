"""`AsyncNode`: the same node for asyncio and trio. It runs on a thread of its own."""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, closing
from functools import wraps
from typing import Concatenate, Literal, Self

from anyio.lowlevel import checkpoint_if_cancelled

from lorelog import AsyncMemory, Change, Memory
from lorelog.async_memory.workers import finish, outcome
from lorelog_replication.node import Node
from lorelog_replication.node_thread import NodeThread


def _awaited[**P, T](
    method: Callable[Concatenate[Node, P], Awaitable[T]],
) -> Callable[Concatenate[AsyncNode, P], Coroutine[object, object, T]]:
    @wraps(method)
    async def call(self: AsyncNode, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.run(lambda node: method(node, *args, **kwargs))

    return call


class AsyncNode:
    """A memory on the network, for asyncio and trio. Use `open` in `async with`.

    Its calls are `Node`'s. A cancelled one has stopped by the time that the task sees that, and
    what it had stored until then stays.
    """

    def __init__(self, thread: NodeThread) -> None:
        self._thread = thread

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        memory: AsyncMemory | Memory,
        *,
        listen: str | Literal[False] | None = None,
        gossip: bool = True,
    ) -> AsyncGenerator[Self]:
        """Run a node for as long as the block lasts. `SyncNode.running` explains the options."""
        blocking = memory.blocking if isinstance(memory, AsyncMemory) else memory
        stack = ExitStack()

        def start() -> NodeThread:
            opening = Node.open(blocking, listen=listen, gossip=gossip)
            return stack.enter_context(closing(NodeThread(opening)))

        try:
            yield cls(await finish(start))
        finally:
            await finish(stack.close)

    @property
    def address(self) -> str | None:
        """Where the node listens, if it does."""
        return self._thread.node.address

    async def run[T](self, function: Callable[[Node], Awaitable[T]]) -> T:
        """Await a function of the `Node` in the node's own trio loop. It reaches `workspace`."""
        await checkpoint_if_cancelled()
        return await outcome(*self._thread.start(function))

    def changes(self) -> AbstractAsyncContextManager[AsyncIterator[Change]]:
        """Subscribe to what is added, edited and removed, by this process, another, or a peer."""
        return self._thread.node.changes()  # It runs in the caller's loop, whichever that is.

    invite = _awaited(Node.invite)
    wait_for_joiner = _awaited(Node.wait_for_joiner)
    join = _awaited(Node.join)
    sync = _awaited(Node.sync)
    leave = _awaited(Node.leave)
