"""What a node does when the home is written to: wake its tasks, and bring the views up to date."""

import logging
from collections.abc import Collection
from functools import partial

import trio
from trio.to_thread import run_sync

from lorelog import LorelogError, Memory, limits
from lorelog.store.bells import Bell
from lorelog_replication.protocol.swarm import Swarm
from lorelog_replication.transport.tasks import Signal

logger = logging.getLogger("lorelog.sync")


async def relay_writes(bell: Bell, signals: Collection[Signal]) -> None:
    """Set the signals now, and after each durable write by any process."""
    while True:
        for signal in signals:
            signal.set()
        await trio.lowlevel.wait_readable(bell)
        bell.silence()


async def update_views(memory: Memory, swarm: Swarm, written: Signal, *, embed: bool) -> None:
    """Views give way to sync while operations are arriving, but not to a mere promise of them."""
    work = memory.update_views_a_little if embed else memory.replica.advance
    while True:
        await written.wait()
        with trio.move_on_after(limits.MAX_VIEW_DELAY_SECONDS):
            await trio.sleep(limits.VIEW_QUIET_SECONDS)
            while swarm.is_catching_up:
                if not await written.wait(trio.current_time() + limits.VIEW_LULL_SECONDS):
                    break
        try:
            while await run_sync(work) and not (swarm.is_catching_up and written.is_set()):
                pass
        except Exception as error:
            expected = isinstance(error, LorelogError)
            logger.warning("cannot update the views: %s", error, exc_info=not expected)


async def absorb_sessions(memory: Memory) -> None:
    """Hooks wake nobody, and old turns must go even if nobody ever looks."""
    while True:
        try:
            await run_sync(partial(memory.tend, remote=True))
        except LorelogError as error:
            logger.warning("cannot take in captured sessions: %s", error)
        await trio.sleep(limits.ABSORB_SECONDS)
