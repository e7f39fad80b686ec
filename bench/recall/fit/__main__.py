"""Fits one embedder's weights on labelled data, and prints the file of all the weights.

The data needs some facts with `replaced_by`, and some questions with no answers. Score the result
on other data than you fitted on. The weights that ship were fitted on bench/recall/data/fit, on two
more teams and a coding set like those, and on LoCoMo's conversations 26, 41, 43, 47 and 49. No
store had more than 3,000 entries. The weights for any other embedder were fitted with MiniLM.
"""

import argparse
from pathlib import Path

import msgspec

from bench.recall.datasets import read_cases, unrelated_items
from bench.recall.fit.examples import examples_of, in_sessions, with_others_prompts
from bench.recall.fit.stages import fit
from lorelog.search import weights
from lorelog.search.embedders import embedder_name


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.recall.fit", description=__doc__)
    parser.add_argument("paths", metavar="PATH", nargs="+", type=Path, help="as for bench.recall")
    parser.add_argument("--unrelated", type=Path, help="also fit with 2,000 entries of this data")
    parser.add_argument("--embedder", default="local", help="default: local")
    parser.add_argument("--write", action="store_true", help="replace this checkout's weights")
    arguments = parser.parse_args()
    unrelated = unrelated_items(arguments.unrelated) if arguments.unrelated else []
    cases = [case for path in arguments.paths for case in read_cases(path)]
    cases[::2] = map(in_sessions, cases[::2])
    teams = [at for at, case in enumerate(cases) if case.prompts]
    for at, other in zip(teams, [cases[at] for at in teams[1:] + teams[:1]], strict=True):
        cases[at] = with_others_prompts(cases[at], other)
    examples = [one for case in cases for one in examples_of(case, unrelated, arguments.embedder)]
    if not any(example.answers.any() for example in examples):
        parser.error("there is no labelled question with an answer at that path")
    kind = weights.kind_of(embedder_name(arguments.embedder))
    try:
        fitted = weights.fitted() | {kind: fit(examples, kind)}
    except ValueError as error:
        parser.error(str(error))
    text = msgspec.json.format(msgspec.json.encode(fitted)).decode()
    if arguments.write:
        weights.FILE.write_text(f"{text}\n")
    print(text)


if __name__ == "__main__":
    main()
