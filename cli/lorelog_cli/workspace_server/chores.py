"""The work between requests."""

import time
from collections.abc import Callable

from lorelog.engine.store.chores import Chore
from lorelog.workspace.hosted import Hosted
from lorelog.workspace.scribe import Scribe

CALM_SECONDS = 0.05
_TEND_SECONDS = 600.0


def chores_of(hosted: Hosted) -> dict[str, Chore]:
    scribe = Scribe(hosted)
    return {
        "upkeep": _tending(hosted),
        "extraction": _until_done(scribe.extract_here),
        "remote extraction": _until_done(scribe.extract_remotely),
    }


def _tending(hosted: Hosted) -> Chore:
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


def _until_done(step: Callable[[], bool]) -> Chore:
    return lambda: 0 if step() else None
