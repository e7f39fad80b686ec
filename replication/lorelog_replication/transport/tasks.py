"""The small things that a node's tasks are built from."""

import math
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

import trio

from lorelog import limits
from lorelog.base.notify import ChangeNotifier


class Signal:
    """Wakes one waiting task. Setting it while nobody waits makes the next wait return at once."""

    def __init__(self) -> None:
        self._event = trio.Event()

    def set(self) -> None:
        self._event.set()

    async def wait(self, deadline: float | None = None) -> None:
        with trio.move_on_at(math.inf if deadline is None else deadline):
            await self._event.wait()
        self._event = trio.Event()


@asynccontextmanager
async def background() -> AsyncIterator[trio.Nursery]:
    """For tasks that end with the block. A lone error comes out as itself, not in a group."""
    try:
        async with trio.open_nursery() as nursery:
            yield nursery
            nursery.cancel_scope.cancel()
        return
    except BaseExceptionGroup as group:
        if len(group.exceptions) > 1:
            raise
        error = group.exceptions[0]
    raise error


async def signal_writes(notifier: ChangeNotifier, sync: Signal, others: Collection[Signal]) -> None:
    """Set the signals now, and after each durable write by any process. `sync` is set first."""
    written = Signal()

    async def tell_others() -> None:
        while True:
            await written.wait()
            await trio.sleep(limits.SYNC_HEAD_START_SECONDS)
            for signal in others:
                signal.set()

    async with background() as nursery:
        nursery.start_soon(tell_others)
        while True:
            sync.set()
            written.set()
            await trio.lowlevel.wait_readable(notifier)
            notifier.drain()
