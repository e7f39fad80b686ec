"""Work in the background. Each job has a thread, so one that waits holds up no other."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager

from lorelog import limits
from lorelog.base.home import Home
from lorelog.base.notify import ChangeNotifier
from lorelog.errors import LorelogError

logger = logging.getLogger("lorelog.chores")

Job = Callable[[], float | None]  # returns the seconds until it is due, even with no write

_FIRST_RETRY_SECONDS = 1.0


@contextmanager
def running(
    home: Home,
    jobs: Mapping[str, Job],
    calm_seconds: float,
    on_failure: Callable[[str], None] = lambda name: None,
) -> Iterator[None]:
    """Do each job now, after every write to the home, and when it says that it is due.

    `calm_seconds` pass before each run but the first, in which more writes gather.
    """
    stopping = threading.Event()

    def keep(name: str) -> None:
        complaint, retry_seconds = "", _FIRST_RETRY_SECONDS
        with closing(notifiers[name]) as notifier:
            while not stopping.is_set():
                notifier.drain()
                try:
                    seconds, retry_seconds = jobs[name](), _FIRST_RETRY_SECONDS
                except Exception as error:
                    if not stopping.is_set() and complaint != (complaint := str(error)):
                        is_expected = isinstance(error, LorelogError)
                        logger.warning("%s failed: %s", name, error, exc_info=not is_expected)
                    on_failure(name)
                    stopping.wait(retry_seconds)
                    retry_seconds = min(2 * retry_seconds, limits.JOB_RETRY_SECONDS)
                else:
                    if not stopping.is_set():
                        notifier.wait(seconds)
                    stopping.wait(calm_seconds)

    notifiers = {name: ChangeNotifier(home.notifiers) for name in jobs}
    threads = [threading.Thread(target=keep, args=[name], daemon=True) for name in jobs]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        for notifier in notifiers.values():
            notifier.notify()
        deadline = time.monotonic() + limits.GOODBYE_SECONDS
        for thread in threads:  # A request under way loses nothing by being cut off.
            thread.join(max(0, deadline - time.monotonic()))
