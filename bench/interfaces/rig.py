"""A filled home in a repository, and the stopwatch that each interface's scenario uses."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median
from time import perf_counter

from bench.interfaces import prose
from bench.results import WrongResultError
from lorelog import Memory, limits
from lorelog_cli import hosts

PROGRAMS = Path(sys.executable).parent
REPO = "example.org/team/service-0"

_REPOS = 10
_PERSONAL_SHARE = 10  # one in so many


@dataclass(frozen=True)
class Timing:
    interface: str
    feature: str
    seconds: list[float]

    @property
    def median(self) -> float:
        return median(self.seconds)


class Rig:
    def __init__(self, folder: Path, embedder: str, repeat: int) -> None:
        self.folder, self.home, self.project = folder, folder / "home", folder / "project"
        self.embedder, self.repeat = embedder, repeat
        self.fresh = prose.texts()  # that no entry has yet
        self.known: list[str] = []  # some that entries in REPO have
        settings = {"HOME": self.home, "EMBEDDER": embedder, "LISTEN": "127.0.0.1:0", "MDNS": "off"}
        inherited = hosts.without_markers(os.environ)
        self.environment = {k: v for k, v in inherited.items() if not k.startswith("LORELOG_")}
        self.environment |= {f"LORELOG_{name}": str(value) for name, value in settings.items()}
        self._seconds: dict[tuple[str, str], list[float]] = {}

    @property
    def timings(self) -> list[Timing]:
        return [Timing(*name, seconds) for name, seconds in self._seconds.items()]

    def open(self, home: Path | None = None) -> Memory:
        return Memory.open(home or self.home, embedder=self.embedder)

    def fill(self, count: int) -> None:
        subprocess.run(["git", "init", "-q", self.project], check=True)
        subprocess.run(
            ["git", "remote", "add", "origin", f"https://{REPO}"], cwd=self.project, check=True
        )
        entries = (
            {
                "text": text,
                "scope": "team" if number // _REPOS % _PERSONAL_SHARE else "me",
                "repo": f"{REPO[:-1]}{number % _REPOS}",
            }
            for number, text in enumerate(islice(self.fresh, count))
        )
        with self.open() as memory:
            while batch := list(islice(entries, limits.VIEW_BATCH_OPERATIONS)):
                memory.remember_many(batch)
                self.known += [entry["text"] for entry in batch if entry["repo"] == REPO][:100]

    def questions(self) -> Iterator[str]:
        """As many as a feature is timed for. Each is an entry's text, and is asked only once."""
        for _ in range(self.repeat):
            yield self.known.pop() if len(self.known) > 1 else self.known[0]

    def time[T](self, interface: str, feature: str, work: Callable[[], T]) -> T:
        start = perf_counter()
        result = work()
        self._seconds.setdefault((interface, feature), []).append(perf_counter() - start)
        return result

    @contextmanager
    def running(self, *arguments: str) -> Iterator[subprocess.Popen[str]]:
        with subprocess.Popen(
            [PROGRAMS / "lorelog", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=self.project,
            env=self.environment,
            text=True,
        ) as process:
            try:
                yield process
            finally:
                process.terminate()


def expect(is_right: object, what: str) -> None:
    if not is_right:
        raise WrongResultError(f"{what} gave a wrong result")
