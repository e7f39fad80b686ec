"""What a node does when the home changes: tell the swarm, and bring the views up to date."""

import logging
from collections.abc import Awaitable, Callable
from typing import Self

import trio
from trio.to_thread import run_sync

from lorelog import LorelogError, Memory
from lorelog.store.bells import Bell
from lorelog_replication.protocol.swarm import Swarm
from lorelog_replication.transport.pump import Signal

logger = logging.getLogger("lorelog.sync")

_QUIET_SECONDS = 0.05  # so that views do not compete with a burst of sync
_LONGEST_DELAY_SECONDS = 5.0


class Upkeep:
    def __init__(self, memory: Memory, swarm: Swarm, *, embed: bool) -> None:
        self._swarm = swarm
        self._work = memory.update_views_a_little if embed else memory.replica.advance
        self._bell = Bell(memory.replica.home.bells)
        self._changed = Signal()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bell.close()

    async def run(self, on_write: Callable[[], Awaitable[None]]) -> None:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._update_views)
            while True:
                self._changed.set()
                await trio.lowlevel.wait_readable(self._bell)
                self._bell.silence()
                await on_write()

    async def _update_views(self) -> None:
        while True:
            await self._changed.wait()
            with trio.move_on_after(_LONGEST_DELAY_SECONDS):
                await trio.sleep(_QUIET_SECONDS)
                while self._swarm.is_catching_up:  # noqa: ASYNC110
                    await trio.sleep(_QUIET_SECONDS)
            try:
                while await run_sync(self._work) and not self._swarm.is_catching_up:
                    pass
            except Exception as error:
                expected = isinstance(error, LorelogError)
                logger.warning("cannot update the views: %s", error, exc_info=not expected)
            if self._swarm.is_catching_up:
                self._changed.set()
