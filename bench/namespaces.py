"""A recall in one namespace of many, beside the same recall in a home that holds only that one.

It imports Lorelog only when it runs.
"""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import TYPE_CHECKING

import click

from bench import results
from bench.facts import Fact, facts
from bench.results import WrongResultError

if TYPE_CHECKING:
    from lorelog import Hits, Memory
    from lorelog.search.embedders import Embedder

FIRST = "the first after opening, ms"
ANOTHER = "in another namespace each time, ms"
AGAIN = "in one that was searched before, ms"
AFTER_WRITE = "right after a write to it, ms"
COMMAND = "a whole command, ms"
COMMAND_MEMORY = "its peak memory, MB"

_ALL = "all"  # the name of the home that has every namespace
_ENTRIES_PER_WRITE = 20_000
_COMMANDS = 6  # for each home and embedder
_COMMAND_WITH_PEAK = """
import sys
from lorelog_cli.program import main
try:
    main()
finally:
    from bench.sync.sample import peak_memory_bytes
    print(peak_memory_bytes(), file=sys.stderr)
"""
_COUNT = click.IntRange(min=1)


@dataclass(frozen=True)
class Round:
    embedder: str
    kind: str  # with the unit of the samples
    among_all: list[float]
    alone: list[float]


@click.command("namespaces", context_settings={"show_default": True})
@click.option("--namespaces", type=click.IntRange(min=2), default=10_000)
@click.option("--entries", type=_COUNT, default=100, help="In each namespace.")
@click.option("--asked", type=_COUNT, default=40, help="How many of the namespaces are timed.")
@click.option(
    "--cache", type=click.Path(file_okay=False, path_type=Path), help="Keep the filled homes here."
)
@results.embedder_option
@results.output_option
def command(
    namespaces: int, entries: int, asked: int, cache: Path | None, spec: str, output: Path
) -> None:
    """Recall in one namespace of many, against a home that holds only that namespace.

    The namespaces are written in turns, from one pool of texts. Those that are timed also have a
    home each, which must give the same hits, scores and confidences. At the default sizes the homes
    take about 3 GB.
    """
    with results.scratch(output) as folder:
        rounds = measure(namespaces, entries, asked, cache or folder, spec)
    rows = [["Embedder", "Recall", f"Among {namespaces:,}", "Alone", "Ratio"]]
    for one in rounds:
        among, alone = median(one.among_all), median(one.alone)
        rows.append([one.embedder, one.kind, *map(results.figure, (among, alone, among / alone))])
    click.echo(f"\n{results.table(rows)}")
    results.finish(output, "namespaces", {"lorelog", "onnxruntime"}, {namespaces: rounds})


def measure(namespaces: int, entries: int, asked: int, cache: Path, spec: str) -> list[Round]:
    from bench.search.cache import caching_model, fingerprint

    embedder, pool, random = caching_model(cache, spec), facts(10 * entries), Random(0)
    held = {f"user-{n}": random.sample(pool, entries) for n in range(namespaces)}
    timed = {name: held[name] for name in random.sample(list(held), min(asked, namespaces - 1))}
    folder = cache / f"namespaces-{fingerprint(embedder.name, pool, namespaces, asked)}"
    if not folder.exists():
        results.progress(f"writing {namespaces * entries:,} entries")
        with TemporaryDirectory(dir=cache) as scratch:
            _fill(Path(scratch, "homes", _ALL), held, embedder)
            for name in timed:
                _fill(Path(scratch, "homes", name), {name: held[name]}, embedder)
            Path(scratch, "homes").rename(folder)
    results.progress("asking")
    other = next(name for name in held if name not in timed)
    rounds = list[Round]()
    for label, model in ((spec, embedder.model), ("keyword", "keyword")):
        rounds += _rounds(folder, timed, other, label, model)
        rounds += _commands(folder, dict(islice(timed.items(), _COMMANDS)), label)
    return rounds


def _fill(home: Path, held: dict[str, list[Fact]], embedder: Embedder) -> None:
    """The namespaces take turns, as users do, so that no two entries of one lie together."""
    from bench.search.cache import store_vectors
    from lorelog import Memory

    given = (
        {"namespace": name}
        | {field: getattr(fact, field) for field in ("text", "tags", "session", "created_at")}
        for turn in zip(*held.values(), strict=True)
        for name, fact in zip(held, turn, strict=True)
    )
    with Memory.open(home, embedder="keyword") as memory:
        while some := list(islice(given, _ENTRIES_PER_WRITE)):
            memory.remember_many(some)
        store_vectors(memory, embedder)


def _rounds(
    folder: Path, timed: dict[str, list[Fact]], other: str, label: str, embedder: str | Embedder
) -> Iterator[Round]:
    """Only in the first round is a home that holds one namespace searched for the first time."""
    from lorelog import Memory

    def round_of(kind: str, turn: int, *, afresh: bool = False, writes: bool = False) -> Round:
        done = Round(label, kind, [], [])
        for (name, held), order in zip(timed.items(), cycle((1, -1)), strict=False):
            sides = [
                (opened(_ALL) if afresh else shared, done.among_all),
                (alone[name], done.alone),
            ]
            fact, answers = held[turn % len(held)], []
            with ExitStack() as written:
                for memory, milliseconds in sides[::order]:
                    if writes:
                        note = memory.remember(f"Ask again: {fact.question}", namespace=name)
                        written.callback(memory.forget, note.id)
                    start = perf_counter()
                    answers.append(memory.recall(fact.question, namespace=name))
                    milliseconds.append(1e3 * (perf_counter() - start))
            _check(name, answers)
        return done

    def opened(name: str) -> Memory:
        return stack.enter_context(Memory.open(folder / name, embedder=embedder))

    with ExitStack() as stack:
        shared, alone = opened(_ALL), {name: opened(name) for name in timed}
        shared.recall("a first question", namespace=other)
        yield round_of(FIRST, 0, afresh=True)
        yield round_of(ANOTHER, 1)
        yield round_of(AGAIN, 2)
        yield round_of(AFTER_WRITE, 3, writes=True)


def _commands(folder: Path, timed: dict[str, list[Fact]], spec: str) -> list[Round]:
    from lorelog_cli import hosts

    times, peaks = Round(spec, COMMAND, [], []), Round(spec, COMMAND_MEMORY, [], [])
    environment = hosts.without_markers(os.environ)
    for (name, held), order in zip(timed.items(), cycle((1, -1)), strict=False):
        sides = [(_ALL, times.among_all, peaks.among_all), (name, times.alone, peaks.alone)]
        arguments = ["recall", "--json", "--all-repos", "--namespace", name, held[0].question]
        for home, milliseconds, megabytes in sides[::order]:
            settings = {"LORELOG_HOME": str(folder / home), "LORELOG_EMBEDDER": spec}
            start = perf_counter()
            done = subprocess.run(
                [sys.executable, "-c", _COMMAND_WITH_PEAK, *arguments],
                env={**environment, **settings},
                capture_output=True,
                text=True,
                check=False,
            )
            milliseconds.append(1e3 * (perf_counter() - start))
            if done.returncode or held[0].text not in done.stdout:
                raise WrongResultError(f"a command did not find its fact: {done.stderr}")
            megabytes.append(int(done.stderr.split()[-1]) / 1e6)
    return [times, peaks]


def _check(name: str, answers: Sequence[Hits]) -> None:
    if any(hit.entry.namespace != name for hits in answers for hit in hits):
        raise WrongResultError("a recall returned an entry of another namespace")
    one, other = (
        (hits.notice, [(hit.entry.text, hit.score, hit.confidence) for hit in hits])
        for hits in answers
    )
    if one != other or not one[1]:
        raise WrongResultError("a recall found nothing, or not what it finds in a home of its own")
