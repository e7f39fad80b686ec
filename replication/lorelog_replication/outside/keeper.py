"""The engine's upkeep, as a task for the thread that `archive.keeper.keeping` starts."""

import logging
import threading
from contextlib import closing

from lorelog import LorelogError, Memory
from lorelog.store.bells import Bell
from lorelog_replication.outside.engine import Engine

logger = logging.getLogger("lorelog.engine")

_TURN_SECONDS = 1.0  # after which the settings are read again
_CALM_SECONDS = 0.5  # in which more writes gather into one batch
_RETRY_SECONDS = 60.0


def keep_engine(memory: Memory, bell: Bell, stopping: threading.Event) -> None:
    complaint = ""
    with closing(bell):
        while not stopping.is_set():
            bell.silence()
            try:
                seconds = _tend(memory)
            except Exception as error:
                if not stopping.is_set() and complaint != (complaint := str(error)):
                    expected = isinstance(error, LorelogError)
                    logger.warning("cannot use MemWal: %s", error, exc_info=not expected)
                seconds = _RETRY_SECONDS
            bell.wait(seconds)
            stopping.wait(_CALM_SECONDS)


def _tend(memory: Memory) -> float | None:
    if memory.replica.settings.read().engine != "memwal":
        return None
    with Engine(memory) as engine:
        return engine.mirror.sync(_TURN_SECONDS)
