"""How long to wait before trying again: exponential back-off, or what a server asks for."""

import math
import re
import time
from collections.abc import Callable

_MAX_DOUBLINGS = 64  # A count of retries can grow without end, and a float cannot.


def backoff_seconds(
    retries: int,
    first: float,
    longest: float = math.inf,
    jitter: Callable[[float, float], float] | None = None,
) -> float:
    """The wait after so many retries have failed: `first` after none, then twice as long each time.

    Devices that failed together would all return together. To spread them out, give a random
    generator's `uniform` as `jitter`, which shortens the wait by up to half.
    """
    seconds = min(first * 2.0 ** min(retries, _MAX_DOUBLINGS), longest)
    return seconds * jitter(0.5, 1) if jitter else seconds


def seconds_until(retry_after: str) -> float:
    """A Retry-After header holds a number of seconds or a date. Anything else gives 0."""
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after)

    from email.utils import parsedate_to_datetime  # Slow, and seldom needed.

    try:
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except ValueError, OverflowError:
        return 0.0
