"""Awaiting blocking calls, which a few threads make.

A thread cannot be interrupted, so a cancelled call either never starts or runs to its end. A task
whose write has started waits for that end before it sees the cancellation. Otherwise the write
could land after what the task does next, such as a forget. A read is left to finish alone.

`anyio.to_thread` does not do this: under asyncio's own cancellation it stops waiting, and frees the
thread's place in its limit while the thread still runs.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from typing import Any

import anyio
from anyio.lowlevel import checkpoint_if_cancelled, current_token

from lorelog.errors import StoreError

# Each thread that runs Python competes with the event loop for the GIL. `bench loop-lag` shows that
# more threads add lag and no throughput.
_READING_THREADS = 2
_WRITING_THREADS = 1  # A home takes one write at a time.


class Workers:
    """Writes have their own thread, so they never queue behind a search or the model's loading."""

    def __init__(self) -> None:
        self._readers = ThreadPoolExecutor(_READING_THREADS, "lorelog-read")
        self._writers = ThreadPoolExecutor(_WRITING_THREADS, "lorelog-write")

    async def read[T](self, call: Callable[[], T]) -> T:
        await checkpoint_if_cancelled()
        future = _submit(self._readers, call)
        try:
            await _when_done(future).wait()
        finally:
            future.cancel()
        return future.result()

    async def read_to_end[T](self, call: Callable[[], T]) -> T:
        """A read that a cancelled task waits for, as it does for a write."""
        return await _to_end(self._readers, call)

    async def write[T](self, call: Callable[[], T]) -> T:
        return await _to_end(self._writers, call)

    def close(self) -> None:
        """Block until the calls that were made have ended. Later ones are refused."""
        self._writers.shutdown()
        self._readers.shutdown()


async def outcome[T](future: Future[T], on_cancel: Callable[[], object] = lambda: None) -> T:
    """The future's result. A task that is cancelled calls `on_cancel`, and still waits for it."""
    done = _when_done(future)
    try:
        await done.wait()
    except anyio.get_cancelled_exc_class():
        on_cancel()
        with anyio.CancelScope(shield=True):
            while not future.done():
                with suppress(asyncio.CancelledError):  # No shield keeps out `Task.cancel`.
                    await done.wait()
        raise
    return future.result()


async def finish[T](call: Callable[[], T]) -> T:
    """Make a call on a new thread, even if the task is cancelled. It is for opening and closing."""
    with ThreadPoolExecutor(1, "lorelog-finish") as thread:
        return await outcome(_submit(thread, call))


async def _to_end[T](threads: ThreadPoolExecutor, call: Callable[[], T]) -> T:
    await checkpoint_if_cancelled()
    future = _submit(threads, call)
    return await outcome(future, on_cancel=future.cancel)


def _submit[T](threads: ThreadPoolExecutor, call: Callable[[], T]) -> Future[T]:
    try:
        return threads.submit(copy_context().run, call)
    except RuntimeError as error:
        raise StoreError("this memory is closed; open it again") from error


def _when_done(future: Future[Any]) -> anyio.Event:
    done = anyio.Event()
    loop: Any = current_token().native_token
    is_asyncio = isinstance(loop, asyncio.AbstractEventLoop)
    call_soon = loop.call_soon_threadsafe if is_asyncio else loop.run_sync_soon

    def wake(_: object) -> None:
        with suppress(RuntimeError):  # The loop has ended, and so nothing waits.
            call_soon(done.set)

    future.add_done_callback(wake)
    return done
