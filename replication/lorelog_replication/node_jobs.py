"""What a node does when the home is written to: wake its tasks, and bring the views up to date."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial

import trio
from trio.to_thread import run_sync

from lorelog import DamagedError, LorelogError, Memory, limits
from lorelog.engine.replica import Replica
from lorelog.engine.store.notify import ChangeNotifier
from lorelog_replication.offline_repair import mend_unattended
from lorelog_replication.protocol.swarm import Swarm
from lorelog_replication.transport.tasks import Signal, background

logger = logging.getLogger("lorelog.sync")

FILE_POLL_SECONDS = 1.0  # between the service's looks at the memory file
DAMAGE_POLL_SECONDS = 5.0  # between its looks at whether any process has met damage
MODEL_IDLE_SECONDS = 300.0  # without use, after which the service unloads the model


async def relay_writes(notifier: ChangeNotifier, sync: Signal, others: Collection[Signal]) -> None:
    """Set the signals now, and after each durable write by any process. Sync has a head start."""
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


async def update_views(memory: Memory, swarm: Swarm, written: Signal, *, embed: bool) -> None:
    """Views give way to sync while operations are arriving, but not to a mere promise of them."""
    work = memory.update_views_a_little if embed else memory.store.advance
    while True:
        await written.wait()
        with trio.move_on_after(limits.MAX_VIEW_DELAY_SECONDS):
            await trio.sleep(limits.VIEW_QUIET_SECONDS)
            while swarm.is_catching_up:
                if not await written.wait(trio.current_time() + limits.VIEW_LULL_SECONDS):
                    break
        with _logging_failure("update the views"):
            while await run_sync(work) and not (swarm.is_catching_up and written.is_set()):
                pass


async def check_runs(replica: Replica) -> None:
    """Before a node meets anyone, so that its first sync asks for any damaged bodies."""
    with _logging_failure("check the log"):
        await run_sync(replica.scrub)


async def keep_repairing(memory: Memory) -> None:
    """Mend what is safe to, once a day, and soon after any process has met damage."""
    replica, pause_seconds = memory.replica, DAMAGE_POLL_SECONDS
    while True:
        with trio.move_on_after(limits.DAMAGE_CHECK_SECONDS) as quiet:
            while not await run_sync(_has_met_damage, replica):  # noqa: ASYNC110
                await trio.sleep(DAMAGE_POLL_SECONDS)
        with _logging_failure("repair the home"):
            await run_sync(mend_unattended, replica.home)
        # Damage that only a person can settle must not keep the service checking.
        pause_seconds = DAMAGE_POLL_SECONDS if quiet.cancelled_caught else 2 * pause_seconds
        await trio.sleep(min(pause_seconds, limits.DAMAGE_CHECK_SECONDS))


def _has_met_damage(replica: Replica) -> bool:
    try:
        replica.settings.check()
    except LorelogError as error:
        return isinstance(error, DamagedError)
    return replica.home.damage_mark.exists() or replica.home.has_lost_database


async def absorb_sessions(memory: Memory) -> None:
    """Hooks and editors wake nobody, and old turns must go even if nobody ever looks."""
    async with background() as nursery:
        nursery.start_soon(_watch_file, memory)  # apart, since an extractor may take minutes
        await _run_pending(memory)


async def _watch_file(memory: Memory) -> None:
    file = memory.store.file
    while True:
        with _logging_failure("keep the memory file current"):
            if file.is_on:
                await run_sync(file.look)
        await trio.sleep(FILE_POLL_SECONDS)


async def _run_pending(memory: Memory) -> None:
    while True:
        with _logging_failure("take in captured sessions"):
            await run_sync(partial(memory.tend, remote=True))
        await run_sync(partial(memory.unload_model, idle_seconds=MODEL_IDLE_SECONDS))
        await trio.sleep(limits.ABSORB_SECONDS)


@contextmanager
def _logging_failure(task: str) -> Iterator[None]:
    """No fault in maintenance may end the node, and sync with it."""
    try:
        yield
    except Exception as error:
        expected = isinstance(error, LorelogError)
        logger.warning("cannot %s: %s", task, error, exc_info=not expected)
