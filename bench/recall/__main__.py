"""Prints each ranker's figures on the labelled data at a path, as a Markdown table or as JSON."""

import argparse
import json
from dataclasses import replace
from pathlib import Path

from bench.recall.datasets import read_cases, unrelated_items
from bench.recall.rankers import RANKERS
from bench.recall.scoring import score
from bench.results import table


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.recall", description=__doc__)
    parser.add_argument(
        "paths",
        metavar="PATH",
        nargs="+",
        type=Path,
        help="a LoCoMo folder, a coding set, a team's file, or a folder of those",
    )
    parser.add_argument("--unrelated", type=Path, help="add 2,000 entries from this data")
    parser.add_argument("--ranker", action="append", choices=RANKERS, help="default: all")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    unrelated = unrelated_items(arguments.unrelated) if arguments.unrelated else []
    cases = [
        replace(case, items=case.items + unrelated)
        for path in arguments.paths
        for case in read_cases(path)
    ]
    if not cases:
        parser.error("there is no labelled data at that path")
    figures = {name: score(cases, RANKERS[name]) for name in arguments.ranker or RANKERS}
    print(json.dumps(figures, indent=2) if arguments.json else _table(figures))


def _table(figures: dict[str, dict[str, float]]) -> str:
    measures = dict.fromkeys(one for ranker in figures.values() for one in ranker)
    rows = [
        ["Measure", *figures],
        *(
            [one, *(f"{ranker[one]:.3f}" if one in ranker else "" for ranker in figures.values())]
            for one in measures
        ),
    ]
    return table(rows)


if __name__ == "__main__":
    main()
