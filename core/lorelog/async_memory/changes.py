"""The change feed for `async for`. While it waits, it holds no thread."""

from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial

import anyio

from lorelog.async_memory.workers import Workers, finish
from lorelog.base.feed import Feed


@asynccontextmanager
async def subscribed[T](
    workers: Workers, subscribe: Callable[[], Feed[T]]
) -> AsyncIterator[AsyncIterator[T]]:
    stack = ExitStack()
    try:
        changes = _Changes(workers, await finish(lambda: stack.enter_context(subscribe())))
        try:
            yield changes
        finally:
            changes.end()
    finally:
        await finish(stack.close)


class _Changes[T](AsyncIterator[T]):
    """Not a generator, which would end for good once a wait in it had timed out."""

    def __init__(self, workers: Workers, feed: Feed[T]) -> None:
        self._workers, self._feed = workers, feed
        self._is_open = True
        self._turn = anyio.Lock()

    def end(self) -> None:
        """End the loops of other tasks too."""
        self._is_open = False
        anyio.notify_closing(self._feed.notifier)

    async def __anext__(self) -> T:
        """Only the task takes a change out of the feed, so a cancelled wait loses none."""
        async with self._turn:
            while self._is_open:
                if change := self._feed.take():
                    return change
                # A look that was left running could drain the notifier during the next wait.
                is_ready = await self._workers.read_to_end(partial(self._feed.wait, 0))
                if self._is_open and not is_ready:
                    with suppress(anyio.ClosedResourceError):
                        await anyio.wait_readable(self._feed.notifier)
        raise StopAsyncIteration
