"""Prints an extractor's precision and recall on a JSON Lines file of labelled turns.

The files in tests/core/extraction were written and labelled by a model, and the built-in extractors
were tuned on them. They guard against regressions, and are no measure of quality.
"""

import argparse
from pathlib import Path

from bench.extraction.rooms import Pair, Room, read_pairs
from bench.extraction.scoring import Score, read_cases, score
from lorelog import ExtractorError
from lorelog.extraction.extractor import BUILTIN, load_extractor


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.extraction", description=__doc__)
    parser.add_argument(
        "path", type=Path, help='lines of {"turn": ..., "facts": [{"kind": ..., "quote": ...}]}'
    )
    parser.add_argument("--extractor", default=BUILTIN, help="or remote:MODEL@URL")
    parser.add_argument("--errors", action="store_true", help="list wrong and missed facts")
    parser.add_argument("--room", action="store_true", help="read the turns as a team's chat")
    parser.add_argument(
        "--pairs", type=Path, help='lines of {"earlier": ..., "later": ..., "replaces": true|false}'
    )
    arguments = parser.parse_args()
    if arguments.pairs and not arguments.room:
        parser.error("only a room's facts replace each other; add --room")
    room, path = Room(arguments.extractor), arguments.path
    try:
        cases = read_cases(path)
        result = (
            room.score(cases) if arguments.room else score(cases, load_extractor(room.extractor))
        )
        _report_facts(result, arguments.errors)
        if path := arguments.pairs:
            pairs = read_pairs(path)
            _report_pairs(pairs, room.misjudged(pairs), arguments.errors)
    except (OSError, ValueError, ExtractorError) as error:
        parser.error(f"{path}: {error}")


def _report_facts(result: Score, lists_errors: bool) -> None:
    if lists_errors:
        for title, quotes in (("wrong", result.wrong), ("missed", result.missed)):
            print("".join(f"{title}: {quote}\n" for quote in quotes), end="")
    print(
        f"{result.turns} turns, {result.labelled} labelled facts, {result.found} found: "
        f"precision {result.precision:.3f}, recall {result.recall:.3f}"
    )


def _report_pairs(pairs: list[Pair], misjudged: list[Pair], lists_errors: bool) -> None:
    for pair in misjudged if lists_errors else []:
        print(f"{'not merged' if pair.replaces else 'merged'}: {pair.earlier} | {pair.later}")
    due, missed = (sum(pair.replaces for pair in some) for some in (pairs, misjudged))
    print(
        f"merged {due - missed} of {due} pairs that should be, "
        f"and {len(misjudged) - missed} of {len(pairs) - due} that should not"
    )


if __name__ == "__main__":
    main()
