"""How large a git remote and its local copy grow, beside a folder that gets the same flushes."""

import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import median

import click

from bench import results
from lorelog import Memory
from lorelog.memory.internals import replica_of
from lorelog_replication import Archive


@dataclass(frozen=True)
class Size:
    what: str
    bytes: int
    bytes_on_disk: int


@click.command("git-storage")
@click.option("--flushes", type=click.IntRange(min=1), default=2000, help="Of one entry each.")
@click.option("--minutes", default=60.0, help="Between flushes, on the homes' clocks.")
@results.output_option
def command(flushes: int, minutes: float, output: Path) -> None:
    """The size of a git storage and of its local copy, beside a folder's."""
    with results.scratch(output) as folder:
        remote, plain = folder / "remote.git", folder / "folder"
        _git(folder, "init", "--bare", "--template=", str(remote))
        _git(remote, "config", "receive.autogc", "false")
        with Memory.open(folder / "a", embedder="keyword") as memory:
            folder_seconds = _fill(memory, str(plain), flushes, minutes)
            sizes = [_size("folder", plain)]
        with Memory.open(folder / "b", embedder="keyword") as memory:
            git_seconds = _fill(memory, f"git+{remote}", flushes, minutes)
            sizes.append(_size("local copy", memory.home / "archive.cache"))
        sizes.append(_size("remote, with no gc at all", remote))
        _git(remote, "gc", "--prune=now")
        sizes.append(_size("remote, after gc", remote))
    click.echo(f"\nAfter {flushes:,} flushes{'bytes':>26}{'on disk':>14}")
    for size in sizes:
        click.echo(f"{size.what:<31}{size.bytes:>14,}{size.bytes_on_disk:>14,}")
    for name, seconds in (("folder", folder_seconds), ("git", git_seconds)):
        usual, longest = median(seconds) * 1000, max(seconds) * 1000
        click.echo(f"A flush to {name}: median {usual:.0f} ms, longest {longest:.0f} ms")


def _fill(memory: Memory, storage: str, flushes: int, minutes: float) -> list[float]:
    """A folder keeps what was replaced for a day, so its size depends on the `minutes`."""
    random, seconds, replica = Random(0), list[float](), replica_of(memory)
    clock = replica.clock
    replica.clock = lambda: clock() + int(len(seconds) * minutes * 60 * 10**6)
    with Archive.open(memory, storage) as archive:
        archive.add()
        for number in range(flushes):
            words = " ".join(str(random.randrange(10**5)) for _ in range(12))
            memory.remember(f"Job {number} uses the ports {words}", scope="team")
            began = time.perf_counter()
            archive.sync()
            seconds.append(time.perf_counter() - began)
    return seconds


def _size(what: str, folder: Path) -> Size:
    paths = list(folder.rglob("*"))
    held = sum(path.stat().st_size for path in paths if path.is_file())
    return Size(what, held, sum(path.stat().st_blocks * 512 for path in paths))


def _git(folder: Path, *arguments: str) -> None:
    subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)
