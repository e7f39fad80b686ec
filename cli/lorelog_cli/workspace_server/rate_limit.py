"""Rate limits. Each caller may spend a minute's requests at once, and earns them back evenly."""

import math
import time
from collections.abc import Callable

_MAX_CALLERS = 10_000  # The one that has been quiet longest makes room.


class RateLimit:
    """It has no lock, so only one thread may use it."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_minute = per_minute
        self._clock = clock
        self._left: dict[str, tuple[float, float]] = {}  # how many, and when

    def spend(self, caller: str) -> int:
        """Returns 0, or else the seconds that this caller must wait."""
        now, most = self._clock(), self._per_minute
        left, then = self._left.pop(caller, (most, now))
        left = min(most, left + (now - then) * most / 60)
        self._left[caller] = left - (left >= 1), now
        if len(self._left) > _MAX_CALLERS:
            del self._left[next(iter(self._left))]
        return 0 if left >= 1 else math.ceil((1 - left) * 60 / most)
