"""Running background jobs. Each has a thread, so one that waits holds up no other."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Self

from lorelog import LorelogError, Memory, limits
from lorelog.base.backoff import backoff_seconds
from lorelog.base.notify import ChangeNotifier
from lorelog.memory.internals import replica_of
from lorelog_replication.jobs import Job

logger = logging.getLogger("lorelog.jobs")

_FIRST_RETRY_SECONDS = 1.0


class JobRunner:
    """Several processes of one home may each have one. Close it before the memory."""

    def __init__(self, memory: Memory, on_failure: Callable[[str], None] = lambda _: None) -> None:
        self._notifiers = replica_of(memory).home.notifiers
        self._on_failure = on_failure
        self._stopping = threading.Event()
        self._started: dict[str, tuple[Job, threading.Thread, ChangeNotifier | None]] = {}

    def start(self, *jobs: Job) -> Self:
        """A job whose name has been started already is left as it is."""
        for job in jobs:
            if job.name not in self._started:
                writes = ChangeNotifier(self._notifiers) if job.follows_writes else None
                thread = threading.Thread(target=self._keep, args=[job, writes], daemon=True)
                self._started[job.name] = job, thread, writes
                thread.start()
        return self

    def close(self) -> None:
        self._stopping.set()
        for _, _, writes in self._started.values():
            if writes:
                writes.notify()
        deadline = time.monotonic() + limits.GOODBYE_SECONDS
        for job, thread, _ in self._started.values():
            thread.join(max(0, deadline - time.monotonic()) if job.may_be_cut_off else None)
            job.close()

    def _keep(self, job: Job, writes: ChangeNotifier | None) -> None:
        complaint, retries = "", 0
        if job.gives_way:
            self._pause(job, writes)
        while not self._stopping.is_set():
            try:
                seconds, retries = self._run(job, writes), 0
            except Exception as error:  # No fault in a job may end the program, and sync with it.
                if not self._stopping.is_set() and complaint != (complaint := str(error)):
                    is_expected = isinstance(error, LorelogError)
                    logger.warning("%s failed: %s", job.name, error, exc_info=not is_expected)
                self._on_failure(job.name)
                rest = backoff_seconds(retries, _FIRST_RETRY_SECONDS, limits.JOB_RETRY_SECONDS)
                self._stopping.wait(max(rest, job.pause_seconds))
                retries += 1
            else:
                if writes and not self._stopping.is_set():
                    writes.wait(seconds)
                self._pause(job, writes)
        if writes:
            writes.close()

    def _run(self, job: Job, writes: ChangeNotifier | None) -> float | None:
        """A job that gives way takes step after step, until the more urgent work writes."""
        if writes is None:
            return job.run()
        writes.drain()
        while (seconds := job.run()) == 0 and job.gives_way and not self._stopping.is_set():
            if job.gives_way() and writes.wait(0):
                break
        return seconds

    def _pause(self, job: Job, writes: ChangeNotifier | None) -> None:
        """A job gives way while writes are arriving, but not to work that has stalled."""
        deadline = time.monotonic() + limits.MAX_VIEW_DELAY_SECONDS
        self._stopping.wait(job.pause_seconds)
        while writes and job.gives_way and job.gives_way() and time.monotonic() < deadline:
            writes.drain()
            if self._stopping.is_set() or not writes.wait(limits.VIEW_LULL_SECONDS):
                break
