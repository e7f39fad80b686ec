"""Keeping a reader's home current. It has no peers, so its own reads poll the archive.

The archive belongs to the replication package, which the core does not depend on. So that package's
`Source` is found by its name, and only when a reader's home needs it.
"""

import threading
import time
from contextlib import suppress
from pkgutil import resolve_name
from typing import Protocol

from lorelog import limits
from lorelog.base import paths, system
from lorelog.engine.replica import Replica
from lorelog.errors import ArchiveError, LorelogError

_SOURCE = "lorelog_replication.archive.reading:ReaderSource"
_SLOW = "the storage is slow or not answering"


class Source(Protocol):
    def pull(self, wait_seconds: float | None) -> tuple[str | None, float]:
        """Returns what is amiss, and the seconds until the next poll. Raises `TimeoutError`."""

    def take_vectors(self) -> None: ...


class Following:
    def __init__(self, replica: Replica, memory: object) -> None:
        self._replica, self._memory = replica, memory
        self._note = replica.home.folder / paths.READER_NOTE
        self._lock = threading.RLock()
        self._due = 0.0  # A program polls at its first read.
        self._may_lack_vectors = False
        self._failure: str | None = None

    @property
    def notice(self) -> str | None:
        """Why answers may be out of date, as of the last poll by any process."""
        with suppress(OSError):
            return self._note.read_text("utf-8") or None
        return None

    @property
    def operations(self) -> int:
        """How many have been fetched so far."""
        with self._replica.db.read():
            return self._replica.runs.count()

    def keep_up(self, *, with_vectors: bool = False) -> None:
        """Poll if that is due. It fails only if there is nothing to answer from."""
        with self._lock:
            if time.monotonic() >= self._due and not self._was_just_slow():
                self._poll(limits.ARCHIVE_BRIEF_SECONDS if self._has_roster() else None)
            if self._failure and not self._has_roster():
                self._due = 0.0
                raise ArchiveError(self._failure)
            if with_vectors and self._may_lack_vectors:
                self._may_lack_vectors = False
                self._source().take_vectors()

    def sync(self, wait_seconds: float | None = None) -> None:
        """Poll now, by default however long it takes, and raise if that fails."""
        with self._lock:
            self._poll(wait_seconds)
            if self._failure:
                raise ArchiveError(self._failure)

    def _poll(self, wait_seconds: float | None) -> None:
        self._failure, notice, seconds = None, None, limits.JOB_RETRY_SECONDS
        try:
            notice, seconds = self._source().pull(wait_seconds)
        except TimeoutError:
            self._failure = _SLOW
        except LorelogError as error:
            self._failure = str(error)
        self._due, self._may_lack_vectors = time.monotonic() + seconds, not self._failure
        if self._failure:
            notice = self._failure + "; answers may be out of date" * self._has_roster()
        with suppress(OSError):
            system.write_private_file(self._note, (notice or "").encode(errors="replace"))

    def _was_just_slow(self) -> bool:
        """Otherwise each command in a job would wait for a storage that hangs."""
        if not (self.notice or "").startswith(_SLOW):
            return False
        return 0 <= time.time() - self._note.stat().st_mtime < limits.JOB_RETRY_SECONDS

    def _has_roster(self) -> bool:
        return bool(self._replica.read_access().roster.people)

    def _source(self) -> Source:
        source: Source = resolve_name(_SOURCE)(self._memory)
        return source
