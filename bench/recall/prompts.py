"""Scores the facts that an agent is given for each of a team's labelled prompts."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from bench.recall.datasets import Case, Item, read_cases, unrelated_items
from bench.recall.homes import home_of
from bench.recall.scoring import means
from bench.results import table
from lorelog.entries.filters import Filter
from lorelog.memory.internals import search_of

_LIMIT = 4


def marks(case: Case, unrelated: list[Item], embedder: str) -> Iterator[tuple[str, float]]:
    items = case.items + unrelated
    with home_of(items, embedder) as (memory, position):
        for prompt in case.prompts:
            hits = search_of(memory).bearing_on(prompt.text, Filter(), _LIMIT, by_meaning=True)
            given = [items[position[hit.entry.id]].stands_for for hit in hits]
            if prompt.evidence:
                yield "A needed fact is given", any(keys & prompt.evidence for keys in given)
            else:
                yield "Nothing is given where nothing is needed", not given
            if given:
                yield "Facts given, when any are", len(given)
                wanted = prompt.evidence | prompt.harmless
                yield "Of those, beside the point", sum(not keys & wanted for keys in given)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.recall.prompts", description=__doc__)
    parser.add_argument("paths", metavar="PATH", nargs="+", type=Path, help="teams with prompts")
    parser.add_argument("--unrelated", type=Path, help="add 2,000 entries from this data")
    parser.add_argument("--embedder", default="local", help="default: local")
    arguments = parser.parse_args()
    unrelated = unrelated_items(arguments.unrelated) if arguments.unrelated else []
    cases = [case for path in arguments.paths for case in read_cases(path) if case.prompts]
    if not cases:
        parser.error("there are no labelled prompts at that path")
    figures = means(mark for case in cases for mark in marks(case, unrelated, arguments.embedder))
    print(table([["Measure", "Result"], *([name, f"{one:.3f}"] for name, one in figures.items())]))


if __name__ == "__main__":
    main()
