"""How long an HTTP server asks to be left alone."""

import re
import time


def seconds_until(retry_after: str) -> float:
    """A Retry-After header holds a number of seconds or a date. Anything else gives 0."""
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after)

    from email.utils import parsedate_to_datetime  # Slow, and seldom needed.

    try:
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    except (ValueError, OverflowError):
        return 0.0
