"""The work between requests. Each chore has a thread, so one that waits holds up no other."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager

from lorelog import LorelogError, limits
from lorelog.store.bells import Bell
from lorelog.store.home import Home
from lorelog.workspace.hosted import Hosted

logger = logging.getLogger("lorelog.workspace")

Chore = Callable[[], float | None]  # returns the seconds until it is due, even with no write

_TEND_SECONDS = 600.0
_CALM_SECONDS = 0.05  # in which more writes gather into one batch
_FIRST_RETRY_SECONDS = 1.0
_LONGEST_RETRY_SECONDS = 60.0


def tending(hosted: Hosted) -> Chore:
    """Whenever the members change, and now and then for uploads that have had their time."""
    roles: object = None
    due = 0.0

    def tend() -> float:
        nonlocal roles, due
        if (now := hosted.workspace().roles) != roles or time.monotonic() >= due:
            hosted.tend()
            roles, due = now, time.monotonic() + _TEND_SECONDS
        return max(0, due - time.monotonic())

    return tend


def until_done(step: Callable[[], bool]) -> Chore:
    return lambda: 0 if step() else None


@contextmanager
def running(
    home: Home, chores: Mapping[str, Chore], on_failure: Callable[[str], None]
) -> Iterator[None]:
    """Do each chore now, after every write to the home, and when it says that it is due."""
    stopping = threading.Event()

    def keep(name: str, bell: Bell) -> None:
        retry_seconds = _FIRST_RETRY_SECONDS
        while not stopping.is_set():
            bell.silence()
            try:
                seconds, retry_seconds = chores[name](), _FIRST_RETRY_SECONDS
            except Exception as error:
                if not stopping.is_set():
                    is_expected = isinstance(error, LorelogError)
                    logger.warning("%s failed: %s", name, error, exc_info=not is_expected)
                    on_failure(name)
                stopping.wait(retry_seconds)
                retry_seconds = min(2 * retry_seconds, _LONGEST_RETRY_SECONDS)
            else:
                if not stopping.is_set() and seconds != 0 and bell.wait(seconds):
                    stopping.wait(_CALM_SECONDS)

    def start(name: str) -> None:
        with closing(bells[name]):
            keep(name, bells[name])

    bells = {name: Bell(home.bells) for name in chores}
    threads = [threading.Thread(target=start, args=[name], daemon=True) for name in chores]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        for bell in bells.values():
            bell.ring()
        deadline = time.monotonic() + limits.GOODBYE_SECONDS
        for thread in threads:  # A request under way loses nothing by being cut off.
            thread.join(max(0, deadline - time.monotonic()))
