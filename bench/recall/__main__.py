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
        "path", type=Path, help="a LoCoMo folder, a coding.json, or a folder of both"
    )
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    cases = list(read_cases(arguments.path))
    if not cases:
        parser.error(f"{arguments.path} holds neither LoCoMo conversations nor coding facts")
    figures = {name: score(cases, ranker) for name, ranker in RANKERS.items()}
    print(json.dumps(figures, indent=2) if arguments.json else _table(figures))


def _table(figures: dict[str, dict[str, float]]) -> str:
    columns = list(next(iter(figures.values())))
    rows = [
        ["Ranker", *columns],
        *([name, *(f"{row[column]:.3f}" for column in columns)] for name, row in figures.items()),
    ]
    return table(rows)


if __name__ == "__main__":
    main()
