"""How processes that share a home hear of each other's writes without polling.

Each listener puts a named pipe in one folder, and a writer writes to them all after it commits.
"""

import os
import select
from contextlib import suppress
from pathlib import Path

from lorelog.base import system

_MAX_WAIT_MS = 2**31 - 1  # 24 days. `poll` refuses more, and takes less than none as for ever.


def notify_all(folder: Path) -> None:
    with suppress(OSError):  # The write is durable whether or not anyone hears of it.
        for path in folder.iterdir():
            if not path.name.startswith(".") and not system.wake_notifier(path):
                path.unlink(missing_ok=True)


class ChangeNotifier:
    """Readable, as a file descriptor, from when it is notified until it is drained."""

    def __init__(self, folder: Path, *others: Path) -> None:
        """It also hears of writes in the homes of `others`, by a link to its pipe in each."""
        self._path = folder / os.urandom(8).hex()
        with system.explained(folder.parent):
            system.make_private_folder(folder)
            self._descriptor = system.open_notifier(self._path)
            self._links = [other / self._path.name for other in others]
            for link in self._links:
                system.make_private_folder(link.parent)
                link.hardlink_to(self._path)

    def fileno(self) -> int:
        return self._descriptor

    def notify(self) -> None:
        system.wake_notifier(self._path)

    def drain(self) -> None:
        with suppress(BlockingIOError):
            os.read(self._descriptor, 65536)

    def wait(self, timeout_seconds: float | None) -> bool:
        poll = select.poll()
        poll.register(self._descriptor, select.POLLIN)
        if timeout_seconds is None:
            return bool(poll.poll())
        return bool(poll.poll(min(max(timeout_seconds * 1000, 0), _MAX_WAIT_MS)))

    def close(self) -> None:
        descriptor, self._descriptor = self._descriptor, -1
        if descriptor >= 0:  # By a second call, that number may be another file's.
            os.close(descriptor)
            with suppress(OSError):  # The next writer clears away a pipe that nobody listens to.
                for path in (self._path, *self._links):
                    path.unlink()
