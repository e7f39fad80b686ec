"""The clock, the dice and the queue of events. A seed fixes all that happens, in any process."""

import heapq
import logging
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from itertools import count
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest import mock

from lorelog.errors import DamagedError


class ViolationError(Exception):
    """The product broke a promise."""

    def __init__(self, checker: str, detail: str) -> None:
        super().__init__(f"{checker}: {detail}")
        self.checker = checker


class Killed(BaseException):
    """Unwinds a process that has died in the middle of a call."""

    def __init__(self, bury: Callable[[], None]) -> None:
        self.bury = bury


class World:
    def __init__(self, seed: int, folder: Path, trace: Callable[[str], None] | None) -> None:
        self.rng = Random(seed)
        self.folder = folder
        self.now = 0.0
        self.tally = Counter[str]()
        self.trace = trace
        self.fingerprint = sha256()  # of every happening and every byte sent
        self.on_damage: Callable[[DamagedError], bool] | None = None  # says if it was expected
        self._events: list[tuple[float, int, Callable[[], None]]] = []
        self._order = count()

    def odds(self, probability: float) -> bool:
        return self.rng.random() < probability

    def happened(self, what: str, detail: str) -> None:
        self.tally[what] += 1
        self.fingerprint.update(f"{self.now} {what} {detail}".encode())
        self.tell(f"{what.upper()}: {detail}")

    def tell(self, line: str) -> None:
        if self.trace:
            self.trace(f"{self.now:9.3f}  {line}")

    def at(self, when: float, event: Callable[[], None]) -> None:
        heapq.heappush(self._events, (max(when, self.now), next(self._order), event))

    def run_for(self, seconds: float) -> None:
        end = self.now + seconds
        while self._events and self._events[0][0] <= end:
            self.now, _, event = heapq.heappop(self._events)
            try:
                event()
            except Killed as killed:
                killed.bury()
            except DamagedError as error:
                if not (self.on_damage and self.on_damage(error)):
                    raise
        self.now = end


@contextmanager
def new_world(seed: int, trace: Callable[[str], None] | None = None) -> Iterator[World]:
    """Its homes are in memory where the system allows that, and go when the block ends."""
    memory_backed = Path("/dev/shm")
    parent = memory_backed if memory_backed.is_dir() else None
    with (
        TemporaryDirectory(prefix="lorelog-simulator-", dir=parent) as folder,
        # Lost connections are the rule here, and the trace has them.
        mock.patch.object(logging.getLogger("lorelog.sync"), "disabled", True),
    ):
        yield World(seed, Path(folder), trace)
