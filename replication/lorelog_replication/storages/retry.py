"""How long a call to a storage may take, and how it is tried again."""

import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import dataclass

from lorelog import limits
from lorelog.base.backoff import backoff_seconds, seconds_until
from lorelog.errors import ArchiveError
from lorelog_replication.detached import detach


@dataclass(frozen=True)
class RetryPolicy:
    call_seconds: float = 120.0
    slowest_bytes_per_second: float = 100 * limits.KIB  # A call gets more time for what it moves.
    silence_seconds: float = 25.0  # after which one request has failed
    attempts: int = 4
    first_wait_seconds: float = 0.5  # Each later wait is twice as long.


DEFAULT_RETRY_POLICY = RetryPolicy()


class TransientError(ArchiveError):
    """The same request may work in a moment."""

    def __init__(self, message: str, retry_after: str = "") -> None:
        super().__init__(message)
        self.wait_seconds = seconds_until(retry_after)


class StorageCall:
    """One call to a storage: all its requests share one deadline."""

    def __init__(self, storage: str, retry_policy: RetryPolicy) -> None:
        self._storage = storage
        self._retry_policy = retry_policy
        self._deadline = time.monotonic() + retry_policy.call_seconds

    def run[T](self, work: Callable[[StorageCall], T]) -> T:
        """Socket timeouts end neither a trickle, a name lookup nor a hung drive. This does.

        The work has a thread of its own, which stops at its next `check` if it is left behind.
        """
        outcome = detach(lambda: work(self))
        while not wait([outcome], self._seconds_left).done:
            self.check()
        return outcome.result()

    def retried[T](self, request: Callable[[], T], *, attempts: int | None = None) -> T:
        for failures in range((attempts or self._retry_policy.attempts) - 1):
            self.check()
            try:
                return request()
            except TransientError as error:
                first = self._retry_policy.first_wait_seconds
                backoff = backoff_seconds(failures, first, jitter=random.uniform)
                pause = max(backoff, error.wait_seconds)
                if pause >= self._seconds_left:
                    raise
                time.sleep(pause)
        self.check()
        return request()

    def allow_for(self, size_bytes: int) -> None:
        self._deadline += size_bytes / self._retry_policy.slowest_bytes_per_second

    @contextmanager
    def paused(self) -> Iterator[None]:
        """The time that a person takes to answer does not count."""
        seconds_left = self._seconds_left
        yield
        self._deadline = time.monotonic() + seconds_left

    def check(self) -> None:
        if self._seconds_left <= 0:
            raise ArchiveError(f"{self._storage} is too slow to answer; try again later")

    @property
    def _seconds_left(self) -> float:
        return self._deadline - time.monotonic()
