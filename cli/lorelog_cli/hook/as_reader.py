"""What a hook does first in a reader's home: it has another process fetch, and waits a little.

That process is the reader's service, which ends by itself. With `LORELOG_AUTOSTART=off` it is one
`lorelog sync`.
"""

import os
import sys
import time

from lorelog import limits
from lorelog.base import paths

_FETCHING = "the team's memory is still being fetched, so use recall to search it"
_LOOK_SECONDS = 0.02


def is_usable() -> bool:
    """A key that is not whole gets one line, which agents show beside the hook's output."""
    from lorelog.base import reader_key
    from lorelog.errors import InvalidInputError

    try:
        reader_key.given()
    except InvalidInputError as error:
        print(f"lorelog: {error}", file=sys.stderr, flush=True)
        return False
    return True


def refresh(home: str, *, is_start: bool) -> None:
    """Only a session's start waits, and for long only when the home is empty."""
    note, started = os.path.join(home, paths.READER_NOTE), os.path.join(home, paths.READER_START)
    os.makedirs(home, mode=0o700, exist_ok=True)
    _touch(os.path.join(home, paths.READER_USE))
    polled = _changed(note)
    is_due = not 0 <= time.time() - max(polled, _changed(started)) < limits.READER_STALE_SECONDS
    if is_due:
        _touch(started)
        _start(home)
    if is_start and (is_due or not polled):
        seconds = limits.READER_START_SECONDS if polled else limits.READER_FIRST_START_SECONDS
        deadline = time.monotonic() + seconds
        while _changed(note) == polled and time.monotonic() < deadline:
            time.sleep(_LOOK_SECONDS)


def notice(home: str) -> str | None:
    """What the agent is told at a session's start, after the memory block."""
    try:
        with open(os.path.join(home, paths.READER_NOTE), encoding="utf-8") as file:
            trouble = file.read()
    except FileNotFoundError:
        trouble = _FETCHING
    return f"Lorelog notes that {trouble}." if trouble else None


def _start(home: str) -> None:
    from pathlib import Path

    from lorelog.base.home import Home
    from lorelog.settings.file import SettingsFile
    from lorelog_cli.service import on_demand

    opened = Home(Path(home))
    is_off = (
        "LORELOG_AUTOSTART" in os.environ and not SettingsFile(opened.settings).read().autostart
    )
    work = ["sync"] if is_off else ["serve", "--while-used"]
    if not opened.is_served:
        on_demand.detach(opened, [*on_demand.PROGRAM, *work], os.curdir)  # for the storage `git`


def _changed(path: str) -> float:
    return os.stat(path).st_mtime if os.path.exists(path) else 0.0


def _touch(path: str) -> None:
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))
    os.utime(path)
