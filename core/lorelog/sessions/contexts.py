"""What the hooks of one session know between events: which facts each of its contexts has had.

A context is what one model reads: the session's own, or one subagent's. The hooks keep this in a
small file for each session, so it holds whether or not a service runs, and only the hook that
really gives a fact marks it. The file has ids, counts and flags, and no text of the session.
Hooks import this, so it imports little.
"""

import fcntl
import json
import os
import time

from lorelog import limits
from lorelog.base import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LOCK_TRIES = 100
_LOCK_PAUSE_SECONDS = 0.002


class SessionState:
    """Use it in a `with`, which keeps out the hooks that run beside this one and saves changes."""

    def __init__(self, home: str, session: str) -> None:
        self._home, self._path = home, _path(home, session)
        # By subagent, with an empty name for the session's own context.
        self.facts: dict[str, dict[str, int]] = {}  # each id, with the time of its last change
        self.tokens: dict[str, float] = {}
        self.reminder: dict[str, Any] = {}  # see `agents/reminder.py`

    def __enter__(self) -> SessionState:
        for folder in (self._home, os.path.dirname(self._path)):
            os.makedirs(folder, mode=0o700, exist_ok=True)
        self._file = open(os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600), "r+b")
        try:
            self._lock()
            self._read = self._file.read()
        except OSError:
            self._file.close()
            raise
        try:  # noqa: SIM105  # contextlib is slow to import.
            self.facts, self.tokens, self.reminder = map(dict, json.loads(self._read))
        except ValueError, TypeError:
            pass  # It is new, or a power cut has damaged it. At worst a fact is given twice.
        return self

    def __exit__(self, error: object, *_: object) -> None:
        with self._file as file:
            state = json.dumps([self.facts, self.tokens, self.reminder]).encode()
            if error is None and state != self._read:
                file.seek(0)
                file.write(state)
                file.truncate()

    def clear_context(self, subagent: str = "") -> None:
        self.facts.pop(subagent, None)
        self.tokens.pop(subagent, None)

    def _lock(self) -> None:
        """A hook that has been suspended while it holds the lock must not stall the others."""
        for _ in range(_LOCK_TRIES):
            try:
                return fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                time.sleep(_LOCK_PAUSE_SECONDS)
        return fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def discard(home: str, session: str) -> None:
    _remove(_path(home, session))


def discard_old(home: str) -> None:
    oldest = time.time() - limits.CONTEXT_LIFETIME_DAYS * 24 * 3600
    with os.scandir(os.path.join(home, paths.CONTEXTS)) as files:
        for file in files:
            _remove(file.path, before=oldest)


def _path(home: str, session: str) -> str:
    return os.path.join(home, paths.CONTEXTS, session.encode().hex()[-200:])


def _remove(path: str, before: float = float("inf")) -> None:
    try:
        if os.stat(path).st_mtime < before:
            os.unlink(path)
    except FileNotFoundError:
        pass
