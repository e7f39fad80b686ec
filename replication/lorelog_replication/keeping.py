"""Keeping a home's archive and outside engine up to date, in the background of any program."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from lorelog import LorelogError, Memory, limits
from lorelog.store.bells import Bell
from lorelog_replication.archive.keeper import Keeper
from lorelog_replication.outside.engine import Engine

logger = logging.getLogger("lorelog.sync")

Tend = Callable[[], float | None]  # does what is due, and gives the seconds until more may be

_ENGINE_TURN_SECONDS = 1.0  # after which the settings are read again


@contextmanager
def keeping(memory: Memory) -> Iterator[None]:
    """Each has a thread, which sleeps while it is not configured. Several may run on one home."""

    def tend_engine() -> float | None:
        if memory.replica.settings.read().engine != "memwal":
            return None
        with Engine(memory) as engine:
            return engine.mirror.sync(_ENGINE_TURN_SECONDS)

    with ExitStack() as stack:
        keeper = stack.enter_context(closing(Keeper(memory)))
        for what, tend in (("the archive", keeper.tend), ("MemWal", tend_engine)):
            stack.enter_context(_repeating(what, tend, Bell(memory.replica.home.bells)))
        yield


@contextmanager
def _repeating(what: str, tend: Tend, bell: Bell) -> Iterator[None]:
    """When its time comes, and after each write by any process."""
    stopping = threading.Event()

    def repeat() -> None:
        complaint = ""
        with closing(bell):
            while not stopping.is_set():
                bell.silence()
                try:
                    seconds = tend()
                except Exception as error:
                    if not stopping.is_set() and complaint != (complaint := str(error)):
                        expected = isinstance(error, LorelogError)
                        logger.warning("cannot use %s: %s", what, error, exc_info=not expected)
                    seconds = limits.KEEPER_RETRY_SECONDS
                if not stopping.is_set():
                    bell.wait(seconds)
                stopping.wait(limits.KEEPER_CALM_SECONDS)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        bell.ring()
        thread.join(limits.GOODBYE_SECONDS)  # A request under way loses nothing by being cut off.
