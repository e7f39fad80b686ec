"""Runs the ways in turn, round after round, and checks that every receiver got every entry.

Each source is one process that lasts the whole race. Each receiver is a new process with a new
folder. A first round is not counted, so every source is timed with whatever it caches in place.
"""

import codecs
import multiprocessing
import os
import shutil
from collections.abc import Callable, Coroutine, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import trio

from bench.facts import AUTHOR, DEVICE, Fact, facts
from bench.results import WrongResultError
from bench.sync.sample import Sample, digest, record
from bench.sync.ways import Way

Runs = dict[Way, list[Sample]]


def race(
    ways: Sequence[Way], count: int, repeat: int, folder: Path, progress: Callable[[str], None]
) -> Runs:
    written = facts(count)
    expected = digest(record(fact, AUTHOR, DEVICE) for fact in written)
    runs: Runs = {way: [] for way in ways}
    with ExitStack() as sources:
        addresses = {}
        for way in ways:
            progress(f"loading {count:,} entries: {way.name}")
            source = _process(_serve, way, written, folder / way.name)
            addresses[way] = sources.enter_context(source)
        for turn in range(repeat + 1):
            progress(f"round {turn} of {repeat}" if turn else "warming up")
            for way in ways if turn % 2 else reversed(ways):
                sample = _catch_up(way, addresses[way], folder / way.name)
                if sample.digest != expected:
                    raise WrongResultError(
                        f"{way.name}: the receiver's entries are not the source's"
                    )
                if turn:
                    runs[way].append(sample)
    return runs


def _catch_up(way: Way, address: str, folder: Path) -> Sample:
    fresh = shutil.copytree(folder / "receiver", folder / "fresh")
    os.sync()  # or this run's fsync would pay for earlier writes
    with _process(_receive, way, address, fresh) as reported:
        sample: Sample = reported
    with _process(_restart, way, fresh) as seconds:
        shutil.rmtree(fresh)
        return replace(sample, restart_seconds=seconds)


@contextmanager
def _process(end: Callable[..., Coroutine[Any, Any, None]], way: Way, *given: Any) -> Iterator[Any]:
    """Run one end in a new interpreter until the block is over. Yields what it first reports."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=trio.run, args=(end, theirs, way, *given), daemon=True)
    with ours:
        with theirs:
            process.start()
        try:
            try:
                reported = ours.recv()
            except EOFError:
                raise WrongResultError(f"{way.name}: a process failed; see above") from None
            yield reported
        finally:
            process.kill()
            process.join()


async def _serve(parent: Connection, way: Way, written: Sequence[Fact], folder: Path) -> None:
    await way.ends().serve(way, written, folder, parent.send)


async def _receive(parent: Connection, way: Way, address: str, folder: Path) -> None:
    codecs.lookup("idna")  # Connecting would import this codec on the clock.
    parent.send(await way.ends().receive(way, address, folder))


async def _restart(parent: Connection, way: Way, folder: Path) -> None:
    parent.send(way.ends().restart(way, folder))
