"""A recall in one namespace of many, beside the same recall in a home that holds only that one.

It imports Lorelog only when it runs.
"""

import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from random import Random
from statistics import median
from time import perf_counter
from typing import TYPE_CHECKING

import click

from bench import results
from bench.facts import Fact, facts
from bench.results import WrongResultError

if TYPE_CHECKING:
    from lorelog import Hits, Memory
    from lorelog.search.embedders import Embedder

FIRST = "a process's first recall"
ANOTHER = "another namespace each time"
AGAIN = "a namespace that was searched before"
AFTER_WRITE = "the same, after a write to another"

_ENTRIES_PER_WRITE = 20_000
_NAMESPACES_FOR_MEMORY = 300
_COUNT = click.IntRange(min=1)


@dataclass(frozen=True)
class Round:
    embedder: str
    kind: str
    among_all_seconds: list[float]
    alone_seconds: list[float]


@dataclass(frozen=True)
class Figures:
    rounds: list[Round]
    peak_bytes: int  # that Python and NumPy allocate, over recalls in many namespaces


@click.command("namespaces", context_settings={"show_default": True})
@click.option("--namespaces", type=click.IntRange(min=2), default=10_000)
@click.option("--entries", type=_COUNT, default=100, help="In each namespace.")
@click.option("--asked", type=_COUNT, default=40, help="How many of the namespaces are timed.")
@click.option(
    "--cache", type=click.Path(file_okay=False, path_type=Path), help="Keep the vectors here."
)
@results.output_option
def command(namespaces: int, entries: int, asked: int, cache: Path | None, output: Path) -> None:
    """Recall in one namespace of many, against a home that holds only that namespace."""
    with results.scratch(output) as folder:
        figures = measure(namespaces, entries, asked, folder, cache or folder / "cache")
    rows = [["Embedder", "Recall", f"Among {namespaces:,}, ms", "Alone, ms", "Ratio"]]
    for one in figures.rounds:
        among, alone = 1e3 * median(one.among_all_seconds), 1e3 * median(one.alone_seconds)
        rows.append([one.embedder, one.kind, *map(results.figure, (among, alone, among / alone))])
    click.echo(f"\n{results.table(rows)}\n")
    click.echo(f"Recalls in many namespaces held at most {figures.peak_bytes / 1e6:.0f} MB")
    results.finish(output, "namespaces", {"lorelog", "onnxruntime"}, {namespaces: figures})


def measure(namespaces: int, entries: int, asked: int, folder: Path, cache: Path) -> Figures:
    from bench.search.cache import caching_model

    embedder, pool, random = caching_model(cache), facts(10 * entries), Random(0)
    held = {f"user-{n}": random.sample(pool, entries) for n in range(namespaces)}
    timed = {name: held[name] for name in random.sample(list(held), min(asked, namespaces - 1))}
    results.progress(f"writing {namespaces * entries:,} entries")
    _fill(folder / "all", held, embedder)
    for name in timed:
        _fill(folder / name, {name: held[name]}, embedder)
    results.progress("asking")
    other = next(name for name in held if name not in timed)
    rounds = [
        *_rounds(folder, timed, other, "local", embedder.model),
        *_rounds(folder, timed, other, "keyword", "keyword"),
    ]
    return Figures(rounds, _peak_bytes(folder / "all", held, embedder.model))


def _fill(home: Path, held: dict[str, list[Fact]], embedder: "Embedder") -> None:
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
    folder: Path, timed: dict[str, list[Fact]], other: str, label: str, embedder: "str | Embedder"
) -> Iterator[Round]:
    """Only in the first round is a home that holds one namespace searched for the first time."""
    from lorelog import Memory

    def round_of(kind: str, turn: int, among_all: Callable[[], "Memory"]) -> Round:
        done = Round(label, kind, [], [])
        for (name, held), order in zip(timed.items(), cycle((1, -1)), strict=False):
            sides = [(among_all(), done.among_all_seconds), (alone[name], done.alone_seconds)]
            question, answers = held[turn % len(held)].question, []
            for memory, seconds in sides[::order]:
                start = perf_counter()
                answers.append(memory.recall(question, namespace=name))
                seconds.append(perf_counter() - start)
            _check(name, answers)
        return done

    def opened(name: str = "all") -> "Memory":
        return stack.enter_context(Memory.open(folder / name, embedder=embedder))

    def after_a_write() -> "Memory":
        shared.remember(f"Note {perf_counter()}", namespace=other)
        return shared

    with ExitStack() as stack:
        shared, alone = opened(), {name: opened(name) for name in timed}
        shared.recall("a first question", namespace=other)
        yield round_of(FIRST, 0, opened)
        yield round_of(ANOTHER, 1, lambda: shared)
        yield round_of(AGAIN, 2, lambda: shared)
        yield round_of(AFTER_WRITE, 3, after_a_write)


def _check(name: str, answers: Sequence["Hits"]) -> None:
    if any(hit.entry.namespace != name for hits in answers for hit in hits):
        raise WrongResultError("a recall returned an entry of another namespace")
    one, other = (
        (hits.notice, [(hit.entry.text, hit.score, hit.confidence) for hit in hits])
        for hits in answers
    )
    if one != other or not one[1]:
        raise WrongResultError("a recall found nothing, or not what it finds in a home of its own")


def _peak_bytes(home: Path, held: dict[str, list[Fact]], embedder: "Embedder") -> int:
    from lorelog import Memory

    with Memory.open(home, embedder=embedder) as memory:
        tracemalloc.start()
        try:
            for name, [fact, *_] in islice(held.items(), _NAMESPACES_FOR_MEMORY):
                memory.recall(fact.question, namespace=name)
            memory.update_views()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
