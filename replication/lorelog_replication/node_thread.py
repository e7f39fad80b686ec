"""A `Node` in a trio loop on a thread of its own, under `BackgroundNode` and `AsyncNode`."""

import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, suppress
from functools import partial

import trio

from lorelog.errors import SyncError
from lorelog_replication.node import Node

_CLOSED = "this node is closed; open it again"


class NodeThread:
    """Making and closing it block. Any thread may start calls."""

    def __init__(self, opening: AbstractAsyncContextManager[Node]) -> None:
        self._stop = trio.Event()
        self._calls: trio.Nursery | None = None
        started = Future[tuple[Node, trio.lowlevel.TrioToken]]()

        async def run() -> None:
            try:
                # The calls end while the node still runs, since they have connections to hang up.
                async with opening as node, trio.open_nursery() as self._calls:
                    started.set_result((node, trio.lowlevel.current_trio_token()))
                    try:
                        await self._stop.wait()
                    finally:
                        self._calls.cancel_scope.cancel()
                        self._calls = None
            except Exception as error:
                if started.done():
                    raise
                started.set_exception(error)

        self._thread = threading.Thread(target=trio.run, args=[run], name="lorelog", daemon=True)
        self._thread.start()
        self.node, self._token = started.result()

    def close(self) -> None:
        """A call that is under way fails with `SyncError`."""
        self._soon(self._stop.set)
        self._thread.join()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def start[T](
        self, call: Callable[[Node], Awaitable[T]]
    ) -> tuple[Future[T], Callable[[], object]]:
        """Returns the call's future, and a function that cancels the call. Neither blocks."""
        future, scope = Future[T](), trio.CancelScope()

        async def settle() -> None:
            try:
                with scope:
                    future.set_result(await call(self.node))
            except Exception as error:
                future.set_exception(error)
            finally:
                if not future.done():
                    refuse()

        def refuse() -> None:
            future.set_exception(SyncError(_CLOSED))

        if not self._soon(lambda: self._calls.start_soon(settle) if self._calls else refuse()):
            refuse()
        return future, partial(self._soon, scope.cancel)

    def _soon(self, function: Callable[[], object]) -> bool:
        """Have the node's thread call a function. False if that thread has ended."""
        with suppress(trio.RunFinishedError):
            self._token.run_sync_soon(function)
            return True
        return False
