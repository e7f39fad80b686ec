"""Prints each ranker's figures on the labelled data at a path, as a Markdown table or as JSON."""

import argparse
import json
from pathlib import Path

from bench.recall.datasets import read_cases
from bench.recall.rankers import RANKERS
from bench.recall.scoring import score
from bench.results import table


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.recall", description=__doc__)
    parser.add_argument(
        "path",
        type=Path,
        help="a LoCoMo folder, a coding.json, a team's file, or a folder of those",
    )
    parser.add_argument("--ranker", action="append", choices=RANKERS, help="default: all")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    cases = list(read_cases(arguments.path))
    if not cases:
        parser.error(f"{arguments.path} holds neither LoCoMo conversations nor coding facts")
    figures = {name: score(cases, RANKERS[name]) for name in arguments.ranker or RANKERS}
    print(json.dumps(figures, indent=2) if arguments.json else _table(figures))


def _table(figures: dict[str, dict[str, float]]) -> str:
    measures = next(iter(figures.values()))
    rows = [
        ["Measure", *figures],
        *([one, *(f"{ranker[one]:.3f}" for ranker in figures.values())] for one in measures),
    ]
    return table(rows)


if __name__ == "__main__":
    main()
