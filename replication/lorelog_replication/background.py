"""`BackgroundNode`: the same node on a thread of its own, for programs with no event loop."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from functools import wraps
from typing import Concatenate, Literal, Self

from lorelog import Memory
from lorelog_replication.node import Node
from lorelog_replication.node_thread import NodeThread


def _blocking[**P, T](
    method: Callable[Concatenate[Node, P], Awaitable[T]],
) -> Callable[Concatenate[BackgroundNode, P], T]:
    @wraps(method)
    def call(self: BackgroundNode, /, *args: P.args, **kwargs: P.kwargs) -> T:
        future, _ = self._thread.start(lambda node: method(node, *args, **kwargs))
        return future.result()

    return call


class BackgroundNode:
    """A memory on the network, for programs with no event loop. `Node`'s calls block here."""

    def __init__(self, opening: AbstractAsyncContextManager[Node]) -> None:
        self._thread = NodeThread(opening)

    @classmethod
    def open(
        cls, memory: Memory, *, listen: str | Literal[False] | None = None, gossip: bool = True
    ) -> Self:
        """Run a node until it is closed. `SyncNode.running` explains the options."""
        return cls(Node.open(memory, listen=listen, gossip=gossip))

    def close(self) -> None:
        """Stop the node. A call that another thread has under way fails with `SyncError`."""
        self._thread.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def address(self) -> str | None:
        """Where the node listens, if it does."""
        return self._thread.node.address

    @property
    def is_running(self) -> bool:
        """False once the node has been closed, or has failed."""
        return self._thread.is_running

    invite = _blocking(Node.invite)
    wait_for_joiner = _blocking(Node.wait_for_joiner)
    join = _blocking(Node.join)
    sync = _blocking(Node.sync)
    leave = _blocking(Node.leave)
