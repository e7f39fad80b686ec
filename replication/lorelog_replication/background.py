"""`BackgroundNode`: the same node on a thread of its own, for programs that do not use trio."""

import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, suppress
from typing import Literal, ParamSpec, Self, TypeVar

import trio

from lorelog import Memory, SyncError
from lorelog_replication.node import Node
from lorelog_replication.transport.sync_round import SyncReport

P = ParamSpec("P")
T = TypeVar("T")

_CLOSED = "this node is closed; open it again"


class BackgroundNode:
    """Its methods are `Node`'s, but block. From asyncio, call them with `asyncio.to_thread`."""

    def __init__(self, opening: AbstractAsyncContextManager[Node]) -> None:
        self._stop = trio.Event()
        self._calls: dict[trio.CancelScope, trio.Event] = {}  # each with the sign that it has ended
        started = Future[tuple[Node, trio.lowlevel.TrioToken]]()

        async def run() -> None:
            try:
                async with opening as node:
                    started.set_result((node, trio.lowlevel.current_trio_token()))
                    await self._stop.wait()
                    await self._end_calls()
            except Exception as error:
                if started.done():
                    raise
                started.set_exception(error)

        self._thread = threading.Thread(target=trio.run, args=[run], name="lorelog", daemon=True)
        self._thread.start()
        self._node, self._token = started.result()

    @classmethod
    def open(
        cls, memory: Memory, *, listen: str | Literal[False] | None = None, gossip: bool = True
    ) -> Self:
        return cls(Node.open(memory, listen=listen, gossip=gossip))

    def close(self) -> None:
        """A call that another thread has under way fails with `SyncError`."""
        with suppress(trio.RunFinishedError):
            self._token.run_sync_soon(self._stop.set)
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def address(self) -> str | None:
        return self._node.address

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def invite(
        self, *, device: bool = False, workspace: bool = False, address: str | None = None
    ) -> str:
        return self._run(self._node.invite, device=device, workspace=workspace, address=address)

    def join(
        self,
        code: str,
        *,
        confirm: Callable[[str], bool] | None = None,
        recovery_key: str | None = None,
        via: str | None = None,
        share_earlier: bool = False,
    ) -> SyncReport:
        return self._run(
            self._node.join,
            code,
            confirm=confirm,
            recovery_key=recovery_key,
            via=via,
            share_earlier=share_earlier,
        )

    def sync(self, address: str | None = None) -> SyncReport:
        return self._run(self._node.sync, address)

    def leave(self, *, erase: bool = False) -> bool:
        return self._run(self._node.leave, erase=erase)

    async def _end_calls(self) -> None:
        """While the node still runs, since they have connections to hang up."""
        for call, ended in list(self._calls.items()):
            call.cancel()
            await ended.wait()

    def _run(self, call: Callable[P, Awaitable[T]], *args: P.args, **kwargs: P.kwargs) -> T:
        async def unless_closed() -> T:
            with trio.CancelScope() as scope:
                self._calls[scope] = trio.Event()
                try:
                    if not self._stop.is_set():
                        return await call(*args, **kwargs)
                finally:
                    self._calls.pop(scope).set()
            raise SyncError(_CLOSED)

        try:
            return trio.from_thread.run(unless_closed, trio_token=self._token)
        except (trio.RunFinishedError, trio.Cancelled):
            raise SyncError(_CLOSED) from None
