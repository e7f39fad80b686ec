"""Telling open pages that the home has been written to, by whichever process or peer.

A page learns only that something changed, and asks again for the little that it shows. So an import
of any size costs it a few requests, and with no page open nothing is done at all.
"""

import asyncio
from contextlib import suppress

from starlette.concurrency import run_in_threadpool

from lorelog import LorelogError, Memory
from lorelog.base.notify import ChangeNotifier

_TEND_SECONDS = 2.0  # Hooks notify nobody, so what they leave is looked for this often.


class ChangeStream:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._notifiers: dict[str, ChangeNotifier] = {}  # by team
        self._count = 0
        self._woken = asyncio.Event()

    def listen(self, memory: Memory) -> None:
        """Hear of the writes that a page shows. Its team may be newer than the server."""
        if (team := memory.teams.here().name) not in self._notifiers:
            notifier = self._notifiers[team] = memory.notifier()
            asyncio.get_running_loop().add_reader(notifier, self._hear, notifier)

    async def after(self, count: int | None) -> int:
        """The number of changes heard of: once it differs from `count`, or after a short while."""
        with suppress(LorelogError):  # The view that needs the damaged part will say so.
            await run_in_threadpool(self._memory.tend)
        if count == self._count:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), _TEND_SECONDS)
        return self._count

    def release(self) -> None:
        """Answer those who wait, so that the server can stop at once."""
        self._woken.set()

    def close(self) -> None:
        for notifier in self._notifiers.values():
            notifier.close()

    def _hear(self, notifier: ChangeNotifier) -> None:
        notifier.drain()
        self._count += 1
        self._woken.set()
        self._woken = asyncio.Event()
