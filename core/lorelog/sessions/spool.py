"""Events waiting to be absorbed: a file each, so that writing one takes no lock and cannot wait."""

import json
import os
import time

from lorelog.base import paths

Event = dict[str, object]

_TROUBLES = ".troubles"
_MAX_TROUBLES_BYTES = 16_384
_UNFINISHED = ".new-"
_ABANDONED_SECONDS = 60


class Spool:
    def __init__(self, home: str) -> None:
        self._home = home
        self._folder = os.path.join(home, paths.SPOOL)

    def put(self, event: Event) -> None:
        self.write(f"{time.time_ns():020}-{os.urandom(4).hex()}", json.dumps(event))

    def waiting(self) -> list[str]:
        """The names of the events, oldest first."""
        names = os.listdir(self._folder) if os.path.isdir(self._folder) else []
        return sorted(name for name in names if not name.startswith(".") or self._abandoned(name))

    def read(self, name: str) -> str:
        """Nothing, if there is no such file."""
        try:
            with open(os.path.join(self._folder, name), encoding="ascii", errors="replace") as file:
                return file.read()
        except FileNotFoundError:
            return ""

    def write(self, name: str, text: str) -> None:
        for folder in (self._home, self._folder):
            os.makedirs(folder, mode=0o700, exist_ok=True)
        unfinished = f"{_UNFINISHED}{int(time.monotonic())}-{os.urandom(4).hex()}"
        path = os.path.join(self._folder, unfinished)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "w", encoding="ascii") as file:
            file.write(text)
        os.replace(path, os.path.join(self._folder, name))

    def discard(self, name: str) -> None:
        try:  # noqa: SIM105  # contextlib is slow to import.
            os.unlink(os.path.join(self._folder, name))
        except FileNotFoundError:
            pass

    def note_trouble(self, what: str) -> None:
        """`what` must hold nothing of the event."""
        lines = self.read(_TROUBLES)[-_MAX_TROUBLES_BYTES:].splitlines()[-20:]
        self.write(_TROUBLES, "\n".join([*lines, json.dumps([time.time_ns() // 1000, what])]))

    def troubles(self) -> list[tuple[int, str]]:
        """What has lately gone wrong in hooks, each with its time in microseconds."""
        lines = (line for line in self.read(_TROUBLES).splitlines() if line.endswith('"]'))
        return [(at_us, what) for at_us, what in map(json.loads, lines)]

    def _abandoned(self, name: str) -> bool:
        """A hook that was killed while writing may have left text that must not stay."""
        started = name.removeprefix(_UNFINISHED).partition("-")[0]
        return started.isdigit() and abs(time.monotonic() - int(started)) > _ABANDONED_SECONDS
