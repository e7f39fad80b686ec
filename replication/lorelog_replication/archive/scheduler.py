"""Using the home's archive on behalf of something else: a running program, or a command."""

from collections.abc import Callable

from lorelog import ArchiveError, Memory, limits
from lorelog.memory.internals import replica_of
from lorelog_replication.archive.archive import Archive
from lorelog_replication.detached import detach


class Scheduler:
    """Runs the pending work of whichever archive the settings name at the time, if any."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._archive: Archive | None = None
        self._choice = ("", "")

    def run_pending(self) -> float | None:
        settings = self._memory.settings.read()
        if (choice := (settings.archive, settings.archive_personal)) != self._choice:
            self.close()
            self._archive = Archive.open(self._memory) if settings.archive else None
            self._choice = choice
        return self._archive.tend() if self._archive else None

    def close(self) -> None:
        if self._archive:
            self._archive.close()
        self._archive, self._choice = None, ("", "")


def briefly[T](memory: Memory, work: Callable[[Archive], T]) -> T:
    """For a command whose own job is elsewhere, and which a hanging storage must not hold up."""

    def attempt() -> T:  # It may outlive the caller's memory.
        with Memory.open(memory.home) as own, Archive.open(own) as archive:
            return work(archive)

    try:
        return detach(attempt).result(limits.ARCHIVE_BRIEF_SECONDS)
    except TimeoutError:
        failure = "the storage is slow or not answering; `lorelog archive flush` waits for it"
        with Archive.open(memory) as archive:
            archive.state.note(failure=failure, command_failed_us=replica_of(memory).clock())
        raise ArchiveError(failure) from None
