"""Doing a computer's background work for each of its teams.

Each team's home is opened on its own, with its own node, port and jobs. So nothing of one team
reaches another's peers or storage, and one team's failure stops no other.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from lorelog import LorelogError, Memory, limits
from lorelog.base import paths, system
from lorelog.base.backoff import backoff_seconds
from lorelog.base.home import Home
from lorelog_replication import jobs, offsite
from lorelog_replication.detached import detach
from lorelog_replication.job_runner import JobRunner

logger = logging.getLogger("lorelog.jobs")


_LOOK_SECONDS = 2.0  # between looks at whether each team's work still runs


@dataclass
class _Work[T]:
    database: int | None  # its inode, which tells a team from an earlier one of the same name
    stack: ExitStack = field(default_factory=ExitStack)
    running: T | None = None
    retries: int = 0
    retry_at: float = 0.0
    complaint: str = ""


class OtherTeams[T]:
    """Keeps some work running on the home of every team but the first, as teams come and go."""

    def __init__(
        self,
        first: Memory,
        open: Callable[[Path], Memory],
        start: Callable[[Memory], AbstractContextManager[T]],
        is_well: Callable[[T], bool] = lambda _: True,
    ) -> None:
        self._first, self._open, self._start, self._is_well = first, open, start, is_well
        self._work: dict[Path, _Work[T]] = {}

    def running(self) -> dict[str, T]:
        return {home.name: one.running for home, one in list(self._work.items()) if one.running}

    def job(self) -> jobs.Job:
        name, pause = "following the teams", limits.JOB_CALM_SECONDS
        return jobs.Job(name, self.follow, pause, may_be_cut_off=False, close=self.close)

    def follow(self) -> float | None:
        if Home(self._first.home).first or not (self._work or _has_teams(self._first.home)):
            return None
        discard_failed(self._first)
        homes = [team.home for team in self._first.teams.list() if not team.is_first]
        for home, work in list(self._work.items()):
            if home not in homes or work.database != _database(home):
                self._stop(home, self._work.pop(home))
            elif work.running and not self._is_well(work.running):
                self._stop(home, work)
                self._note_failure(home, work, "its work ended")
        for home in homes:
            work = self._work.setdefault(home, _Work(_database(home)))
            if not work.running and time.monotonic() >= work.retry_at:
                self._try(home, work)
        return _LOOK_SECONDS

    def close(self) -> None:
        while self._work:
            self._stop(*self._work.popitem())

    def _try(self, home: Path, work: _Work[T]) -> None:
        try:
            with system.locked(home.parent):  # No team is discarded or made anew meanwhile.
                if not Home(home).keys.exists():
                    return
                memory = work.stack.enter_context(self._open(home))
                work.database = _database(home)
            work.running, work.complaint = work.stack.enter_context(self._start(memory)), ""
        except Exception as error:
            self._stop(home, work)
            self._note_failure(home, work, str(error))

    def _stop(self, home: Path, work: _Work[T]) -> None:
        work.running = None
        try:
            work.stack.close()
        except Exception as error:
            logger.warning("the team %s did not stop cleanly: %s", home.name, error)

    def _note_failure(self, home: Path, work: _Work[T], complaint: str) -> None:
        if complaint != work.complaint:
            logger.warning("the team %s is left out for now: %s", home.name, complaint)
        rest = backoff_seconds(work.retries, _LOOK_SECONDS, limits.JOB_RETRY_SECONDS)
        work.complaint, work.retry_at = complaint, time.monotonic() + rest
        work.retries += 1


@contextmanager
def running_jobs(memory: Memory) -> Iterator[None]:
    """For a program with no node, which keeps the archives and mirrors current as it runs."""

    def start(home: Memory) -> closing[JobRunner]:
        joining = jobs.joining(home, partial(_advance_join, home))
        return closing(JobRunner(home).start(*jobs.offsite(home), joining))

    others = OtherTeams(memory, partial(Memory.open, download=False), start)
    with start(memory) as runner:
        runner.start(others.job())
        yield


def run_once() -> list[tuple[str | None, str, str]]:
    """Give each team's `offsite` jobs and its join one brief turn, for a command that has written.

    Returns the failures, each with its team if there are several, and its job.
    """
    first = Home.open(None).folder
    homes = offsite.team_homes(first)
    turns = [detach(partial(_turn, home)) for home in homes[1:]]  # so that the waits do not add up
    failures = [_turn(first), *(turn.result() for turn in turns)]
    if turns and (first / paths.JOINS).exists():
        with suppress(LorelogError), Memory.open(first) as memory:
            discard_failed(memory)
    return [
        (Home(home).team if turns else None, job, failure)
        for home, by_job in zip(homes, failures, strict=True)
        for job, failure in by_job.items()
    ]


def discard_failed(first: Memory) -> None:
    """Delete each team that was added for a join which failed, unless it has been put to use."""
    if not (first.home / paths.JOINS).exists():
        return
    from msgspec.structs import replace

    from lorelog_replication.join_record import JoinFile, records

    for name, record in records(first.home).items():
        if record.adds_team and record.error and not record.application:
            with suppress(LorelogError):
                team = first.teams.named(name)
                JoinFile(team.home).write(replace(record, adds_team=False))
                discard_if_unused(first, name)


def discard_if_unused(first: Memory, name: str) -> bool:
    """A team with repositories stays, since their writes would otherwise go to the first team."""
    with suppress(LorelogError):
        if not first.teams.named(name).repos:
            first.teams.discard(name)
            return True
    return False


def _turn(home: Path) -> dict[str, str]:
    if jobs.is_joining(home):

        def advance() -> None:
            with Memory.open(home) as memory:
                _advance_join(memory)

        with suppress(LorelogError, TimeoutError):  # `status` shows how the join stands.
            detach(advance).result(limits.ARCHIVE_BRIEF_SECONDS)
    try:
        return jobs.run_once(home)
    except LorelogError as error:
        return {jobs.ARCHIVING: str(error)}


def _advance_join(memory: Memory) -> None:
    from lorelog_replication.node import advance_join  # Trio is slow to import.

    advance_join(memory)


def _has_teams(first: Path) -> bool:
    return (first / paths.TEAMS).exists()


def _database(home: Path) -> int | None:
    with suppress(OSError):
        return Home(home).database.stat().st_ino
    return None
