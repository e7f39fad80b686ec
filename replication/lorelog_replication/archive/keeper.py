"""Keeping a home's archive up to date in the background of any program."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

from lorelog import ArchiveError, LorelogError, Memory, limits
from lorelog.store.bells import Bell
from lorelog.store.settings import Settings
from lorelog_replication.archive.archive import Archive
from lorelog_replication.archive.detached import detach

T = TypeVar("T")

BRIEF_SECONDS = 15.0

logger = logging.getLogger("lorelog.archive")


@contextmanager
def keeping(memory: Memory) -> Iterator[None]:
    """Flush and poll on a thread, whenever the home has an archive. Several may run on one home."""
    stopping, bell = threading.Event(), Bell(memory.replica.home.bells)
    thread = threading.Thread(target=_keep, args=(memory, bell, stopping), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        bell.ring()
        thread.join(limits.GOODBYE_SECONDS)  # A request under way loses nothing by being cut off.


def briefly(memory: Memory, work: Callable[[Archive], T]) -> T:
    """For a command whose own job is done, and which a hanging storage must not hold up."""

    def attempt() -> T:  # It may outlive the caller's memory.
        with Memory.open(memory.home) as own, Archive.open(own) as archive:
            return work(archive)

    try:
        return detach(attempt).result(BRIEF_SECONDS)
    except TimeoutError:
        failure = "the storage is slow or not answering; `lorelog archive flush` waits for it"
        with Archive.open(memory) as archive:
            archive.books.note(failure=failure, command_failed_us=memory.replica.clock())
        raise ArchiveError(failure) from None


def _keep(memory: Memory, bell: Bell, stopping: threading.Event) -> None:
    archive: Archive | None = None
    chosen = _choice(Settings())
    with closing(bell):
        while not stopping.is_set():
            bell.silence()
            try:
                if (choice := _choice(memory.replica.settings.read())) != chosen:
                    if archive:
                        archive.close()
                    archive, chosen = None, _choice(Settings())
                    archive, chosen = Archive.open(memory) if choice[0] else None, choice
                seconds = archive.tend() if archive else None
            except Exception as error:
                if not stopping.is_set():
                    expected = isinstance(error, LorelogError)
                    logger.warning("cannot use the archive: %s", error, exc_info=not expected)
                stopping.wait(limits.ARCHIVE_RETRY_SECONDS)
            else:
                bell.wait(seconds)
                stopping.wait(limits.ARCHIVE_CALM_SECONDS)
    if archive:
        archive.close()


def _choice(settings: Settings) -> tuple[str, str]:
    return settings.archive, settings.archive_personal
