"""Keeping a home's archive and outside engine up to date, in the background of any program."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from lorelog import Memory, limits
from lorelog.engine.store import background_jobs
from lorelog_replication.archive.scheduler import Scheduler
from lorelog_replication.outside.engine import Engine

_ENGINE_SLICE_SECONDS = 1.0  # after which the settings are read again


@contextmanager
def running_jobs(memory: Memory) -> Iterator[None]:
    """Each has a thread, which sleeps while it is not configured. Several may run on one home."""

    def run_engine_job() -> float | None:
        if memory.replica.settings.read().engine != "memwal":
            return None
        with Engine(memory) as engine:
            return engine.mirror.sync(_ENGINE_SLICE_SECONDS)

    with closing(Scheduler(memory)) as scheduler:
        work = {"archiving": scheduler.run_pending, "mirroring to MemWal": run_engine_job}
        with background_jobs.running(memory.replica.home, work, limits.JOB_CALM_SECONDS):
            yield
