"""The work that an open page needs done, and that only a running service would otherwise do."""

from functools import partial
from pathlib import Path

from lorelog import Memory, limits
from lorelog_replication import jobs
from lorelog_replication.job_runner import JobRunner


class Background:
    """Each job has a thread, so neither embedding nor a hanging extractor holds up a call."""

    def __init__(self) -> None:
        self._runners: dict[Path, JobRunner] = {}

    def attend(self, memory: Memory) -> None:
        """Start the jobs of the homes that a page shows, unless they are running."""
        for home in memory.homes:
            if home.home not in self._runners:
                self._runners[home.home] = JobRunner(home).start(jobs.indexing_unless_served(home))
        first = memory.homes[-1]  # It has every team's sessions.
        extract = partial(first.tend, remote=True)
        self._runners[first.home].start(jobs.Job("extracting", extract, limits.JOB_CALM_SECONDS))

    def close(self) -> None:
        for runner in self._runners.values():
            runner.close()
