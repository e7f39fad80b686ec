"""Scores recall, and what is given unasked, when a team's facts are in documents."""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.recall.datasets import Case, read_cases
from bench.recall.scoring import means
from bench.results import table
from lorelog import Memory

_SECTIONS_PER_FILE = 5


def marks(case: Case, per_section: int, embedder: str) -> Iterator[tuple[str, float]]:
    """Facts are list items under headings that say nothing. Replaced ones are left out."""
    items = [item for item in case.items if not item.replaced_by]

    def has(evidence: frozenset[str], texts: list[str]) -> bool:
        wanted = [item.text[-60:] for item in items if item.stands_for & evidence]
        return any(one in text for one in wanted for text in texts)

    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["git", "init", "-q", project := Path(scratch, "project")], check=True)
        (project / "adr").mkdir()
        for number, item in enumerate(items):
            section, place = divmod(number, per_section)
            with (project / f"adr/{section // _SECTIONS_PER_FILE}.md").open("a") as file:
                file.write("# Notes\n" * (not place) + f"- {item.text}\n")
        with Memory.open(Path(scratch, "home"), embedder=embedder) as memory:
            (there := memory.as_caller(project)).documents.embed()
            for question in case.questions:
                found = [one.text for one in there.recall(question.text, project=project).excerpts]
                if question.evidence:
                    yield "A recall has the answer", has(question.evidence, found)
                else:
                    yield "A recall with no answer has nothing", not found
            for prompt in case.prompts:
                offers = there.cues.for_text("prompt", prompt.text, by_meaning=True)
                given = [offer.line.replace('\\"', '"') for offer in offers[:2]]
                if prompt.evidence:
                    yield "A needed fact is given", has(prompt.evidence, given)
                else:
                    yield "Nothing is given where nothing is needed", not given


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.recall.documents", description=__doc__)
    parser.add_argument("paths", metavar="PATH", nargs="+", type=Path, help="labelled data")
    parser.add_argument("--per-section", type=int, default=3, help="facts; default: 3")
    parser.add_argument("--embedder", default="local", help="default: local")
    given = parser.parse_args()
    cases = [case for path in given.paths for case in read_cases(path) if not case.is_conversation]
    figures = means(one for case in cases for one in marks(case, given.per_section, given.embedder))
    print(table([["Measure", "Result"], *([name, f"{one:.3f}"] for name, one in figures.items())]))


if __name__ == "__main__":
    main()
