"""Prints an extractor's precision and recall on a JSON Lines file of labelled turns."""

import argparse
from pathlib import Path

from bench.extraction.scoring import read_cases, score
from lorelog import ExtractorError
from lorelog.extraction.extractor import BUILTIN, load_extractor


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.extraction", description=__doc__)
    parser.add_argument(
        "path", type=Path, help='lines of {"turn": ..., "facts": [{"kind": ..., "quote": ...}]}'
    )
    parser.add_argument("--extractor", default=BUILTIN, help="or remote:MODEL@URL")
    parser.add_argument("--errors", action="store_true", help="list wrong and missed facts")
    arguments = parser.parse_args()
    try:
        result = score(read_cases(arguments.path), load_extractor(arguments.extractor))
    except (OSError, ValueError, ExtractorError) as error:
        parser.error(f"{arguments.path}: {error}")
    if arguments.errors:
        for title, quotes in (("wrong", result.wrong), ("missed", result.missed)):
            print("".join(f"{title}: {quote}\n" for quote in quotes), end="")
    print(
        f"{result.turns} turns, {result.labelled} labelled facts, {result.found} found: "
        f"precision {result.precision:.3f}, recall {result.recall:.3f}"
    )


if __name__ == "__main__":
    main()
