"""A subscription to what changes in a home, whichever process or peer changes it."""

import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from typing import Self

from lorelog.base.notify import ChangeNotifier


class Feed[T](ABC):
    """Iterate over it to wait for each change. Close it when done."""

    def __init__(self, notifier: ChangeNotifier) -> None:
        self.notifier: ChangeNotifier = notifier
        self._ready: deque[T] = deque()
        self._is_closed = False
        self._getting = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[T]:
        while change := self.get():
            yield change

    def close(self) -> None:
        """End the feed. Any thread may, and the loop of one that is waiting then ends."""
        self._is_closed = True
        self.notifier.notify()
        with self._getting:
            self.notifier.close()

    def get(self, timeout: float | None = None) -> T | None:
        """The next change, or None if there is none within `timeout` seconds."""
        with self._getting:
            return self.take() if self.wait(timeout) else None

    def take(self) -> T | None:
        """The next of the changes that `wait` has found. It never blocks."""
        return self._ready.popleft() if self._ready else None

    def wait(self, timeout: float | None = None) -> bool:
        """Whether there is a change within `timeout` seconds. It stays in the feed."""
        deadline = None if timeout is None else time.monotonic() + timeout
        with self._getting:
            while not (self._ready or self._is_closed):
                self.notifier.drain()
                if not (self._look() or self._is_closed):
                    left = None if deadline is None else max(0, deadline - time.monotonic())
                    if not self.notifier.wait(left):
                        return False
            return not self._is_closed

    @abstractmethod
    def _look(self) -> bool:
        """Add the next changes to `_ready`. False if nothing at all was new."""
