"""Keeping a home's archive and outside engine up to date, in the background of any program."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from lorelog import Memory, limits
from lorelog.engine.store import chores
from lorelog_replication.archive.keeper import Keeper
from lorelog_replication.outside.engine import Engine

_ENGINE_TURN_SECONDS = 1.0  # after which the settings are read again


@contextmanager
def keeping(memory: Memory) -> Iterator[None]:
    """Each has a thread, which sleeps while it is not configured. Several may run on one home."""

    def tend_engine() -> float | None:
        if memory.replica.settings.read().engine != "memwal":
            return None
        with Engine(memory) as engine:
            return engine.mirror.sync(_ENGINE_TURN_SECONDS)

    with closing(Keeper(memory)) as keeper:
        work = {"archiving": keeper.tend, "mirroring to MemWal": tend_engine}
        with chores.running(memory.replica.home, work, limits.KEEPER_CALM_SECONDS):
            yield
