"""Every background job of a home, and when each runs.

    indexing          every node, and an MCP server that has found entries without vectors
    of_the_service    the service alone: repairs, the memory file, captured sessions, a new model
    of_a_reader       the service in a reader's home: polling the archive, and vectors
    of_the_workspace  a workspace's server: deleting, extracting and its own mirror
    offsite           every program that stays running: the archive and the MemWal mirror
    joining           the same programs: a join through a storage that waits for its answer

A `JobRunner` keeps jobs going. A command that has written calls `run_once` instead, so the imports
inside functions here keep a home without an archive or a mirror from loading their code.
"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lorelog import DamagedError, LorelogError, Memory, limits
from lorelog.base import paths
from lorelog.base.backoff import backoff_seconds
from lorelog.base.home import Home
from lorelog.base.notify import notify_all
from lorelog.memory.internals import parts_of, replica_of, store_of
from lorelog.search import former_model
from lorelog_replication.offsite import brief_engine, read_settings

if TYPE_CHECKING:
    from lorelog.workspace.host import WorkspaceHost
    from lorelog_replication.archive import Archive
    from lorelog_replication.join_record import JoinRecord

ARCHIVING, MIRRORING = "archiving", "mirroring to MemWal"

_FILE_POLL_SECONDS = 1.0  # between the service's looks at the memory file
_DAMAGE_POLL_SECONDS = 5.0  # between its looks at whether any process has met damage
_MODEL_IDLE_SECONDS = 300.0  # without use, after which the service unloads the model
_MODEL_FETCH_SECONDS = 600.0  # between its tries to fetch the model for an upgraded home
_MIRROR_SLICE_SECONDS = 1.0  # after which the settings are read again
_WORKSPACE_PAUSE_SECONDS = 0.05
_WORKSPACE_SWEEP_SECONDS = 600.0  # between a workspace's looks for uploads that have expired


class Job(NamedTuple):
    """It runs at the start, after every write to the home, and when it says that it is due."""

    name: str
    run: Callable[[], float | None]  # returns the seconds until it is due, even with no write
    pause_seconds: float  # before each run but the first, in which more writes gather
    follows_writes: bool = True  # If not, it simply runs again after each pause.
    gives_way: Callable[[], bool] | None = None  # whether more urgent work is under way
    may_be_cut_off: bool = True  # when its program ends, as a request to a server may be
    close: Callable[[], None] = lambda: None


def indexing(memory: Memory, is_catching_up: Callable[[], bool], *, embed: bool) -> Job:
    """Update the views after a write. Sync goes first, since a reader can update them itself."""
    step = memory.update_views_a_little if embed else store_of(memory).advance
    return Job(
        "updating the views",
        _until_done(step),
        limits.SYNC_HEAD_START_SECONDS + limits.VIEW_QUIET_SECONDS,
        gives_way=is_catching_up,
        may_be_cut_off=False,
    )


def indexing_unless_served(memory: Memory) -> Job:
    """Work off a backlog of vectors, except while a service is doing that."""
    job = indexing(memory, lambda: False, embed=True)
    name = f"{job.name} in {memory.home}"  # A runner may have one for each team.
    return job._replace(name=name, run=lambda: None if memory.is_served else job.run())


def of_the_service(memory: Memory) -> list[Job]:
    """These poll, since hooks, editors and damage notify nobody."""
    file = parts_of(memory).file

    def look_at_file() -> None:
        if file.is_on:
            file.look()

    def take_in_sessions() -> None:
        try:
            if not replica_of(memory).home.first:  # The first home has every team's sessions.
                memory.tend(remote=True)
        finally:
            memory.unload_model(idle_seconds=_MODEL_IDLE_SECONDS)

    def fetch_model() -> None:
        if former_model.fetch_successor(store_of(memory)):
            notify_all(replica_of(memory).home.notifiers)  # Indexing waits for a write.

    return [Job("fetching the model", fetch_model, _MODEL_FETCH_SECONDS, follows_writes=False)] + [
        Job(name, run, seconds, follows_writes=False, may_be_cut_off=False)
        for name, run, seconds in (
            ("repairing the home", _repairs(memory), _DAMAGE_POLL_SECONDS),
            ("updating the memory file", look_at_file, _FILE_POLL_SECONDS),
            ("taking in captured sessions", take_in_sessions, limits.ABSORB_SECONDS),
        )
    ]


def of_a_reader(memory: Memory) -> list[Job]:
    """For a reader's service. Vectors are fetched first, so that few are left to embed."""

    def follow() -> float:
        assert memory.following
        memory.following.keep_up(with_vectors=True)
        return 0 if memory.update_views_a_little() else _FILE_POLL_SECONDS

    return [Job("following the archive", follow, 0)]


def of_the_workspace(host: WorkspaceHost, mirror: Callable[[], float | None] | None) -> list[Job]:
    """Their names are labels in the workspace's metrics."""
    from lorelog.workspace.extraction_worker import ExtractionWorker

    worker, due = ExtractionWorker(host), 0.0
    roles: object = None

    def sweep() -> float:
        """Whenever the members change, and now and then."""
        nonlocal roles, due
        if (now := host.workspace().roles) != roles or time.monotonic() >= due:
            host.run_pending()
            roles, due = now, time.monotonic() + _WORKSPACE_SWEEP_SECONDS
        return max(0, due - time.monotonic())

    runs = {
        "upkeep": sweep,
        "extraction": _until_done(worker.extract_here),
        "remote extraction": _until_done(worker.extract_remotely),
        "mirroring": mirror,
    }
    return [Job(name, run, _WORKSPACE_PAUSE_SECONDS) for name, run in runs.items() if run]


def offsite(memory: Memory) -> list[Job]:
    """Each does nothing while it is not configured, and so notices when that changes."""
    from lorelog_replication.archive.scheduler import Scheduler
    from lorelog_replication.outside.engine import Engine

    def mirror() -> float | None:
        if memory.settings.read().engine != "memwal":
            return None
        with Engine(memory) as engine:
            return engine.mirror.sync(_MIRROR_SLICE_SECONDS)

    scheduler = Scheduler(memory)
    return [
        Job(ARCHIVING, scheduler.run_pending, limits.JOB_CALM_SECONDS, close=scheduler.close),
        Job(MIRRORING, mirror, limits.JOB_CALM_SECONDS),
    ]


def joining(memory: Memory, advance: Callable[[], None]) -> Job:
    """It looks less often as the application ages, and not at every write."""
    due, applied_us = 0.0, 0

    def run() -> float | None:
        nonlocal due, applied_us
        if not (record := _waiting_join(memory.home)):
            return None
        if time.monotonic() >= due or record.applied_us != applied_us:
            from lorelog_replication.storages import open_storage

            age_seconds = abs(replica_of(memory).clock() - record.applied_us) / 10**6
            usual = open_storage(record.storage).traits.poll_seconds
            due = time.monotonic() + min(usual, limits.INVITE_POLL_SECONDS + age_seconds / 10)
            applied_us = record.applied_us
            advance()
        return max(0, due - time.monotonic())

    return Job("joining", run, limits.JOB_CALM_SECONDS)


def is_joining(home: Path) -> bool:
    return _waiting_join(home) is not None


def run_once(home: Path) -> dict[str, str]:
    """Give a home's `offsite` jobs one brief turn. Returns the failures, by job."""
    settings, failures = read_settings(home), {}
    for name, is_on, run in (
        (ARCHIVING, settings.archive, _archive_once),
        (MIRRORING, settings.engine == "memwal", _mirror_once),
    ):
        try:
            if is_on:
                with Memory.open(home) as memory:
                    run(memory)
        except LorelogError as error:
            failures[name] = str(error)
    return failures


def _waiting_join(home: Path) -> JoinRecord | None:
    if not ((Home(home).first or home) / paths.JOINS).exists():
        return None
    from lorelog_replication.join_record import JoinFile

    return JoinFile(home).waiting()


def _until_done(step: Callable[[], bool]) -> Callable[[], float | None]:
    return lambda: 0 if step() else None


def _archive_once(memory: Memory) -> None:
    """A service does this unless it has failed to, since it may lack the shell's credentials."""
    from lorelog_replication.archive.scheduler import briefly

    def tend(archive: Archive) -> None:
        if archive.state.notes.failure or not memory.is_served:
            archive.tend(polls=False)

    briefly(memory, tend)


def _mirror_once(memory: Memory) -> None:
    with brief_engine(memory) as engine:
        engine.mirror.sync(engine.memwal.call_seconds / 2)
        if failure := engine.mirror.failure:
            raise LorelogError(failure)


def _repairs(memory: Memory) -> Callable[[], None]:
    """Mend what is safe to, once a day, and soon after any process has met damage."""
    from lorelog_replication.offline_repair import mend_unattended

    home, retries, resting_until = replica_of(memory).home, 0, time.monotonic()

    def run() -> None:
        nonlocal retries, resting_until
        rested_seconds = time.monotonic() - resting_until
        is_routine = rested_seconds >= limits.DAMAGE_CHECK_SECONDS
        if is_routine or (rested_seconds >= 0 and _has_met_damage(memory, home)):
            try:
                mend_unattended(home)
            finally:  # Damage that only a person can settle must not keep the service checking.
                retries = 0 if is_routine else retries + 1
                rest = backoff_seconds(retries, _DAMAGE_POLL_SECONDS, limits.DAMAGE_CHECK_SECONDS)
                resting_until = time.monotonic() + rest

    return run


def _has_met_damage(memory: Memory, home: Home) -> bool:
    try:
        memory.settings.check()
    except LorelogError as error:
        return isinstance(error, DamagedError)
    return home.damage_mark.exists() or home.has_lost_database
