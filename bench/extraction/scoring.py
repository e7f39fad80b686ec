"""A found fact is right if its evidence overlaps a labelled quote by half of the shorter."""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from lorelog.extraction.extractor import Extractor
from lorelog.extraction.facts import Fact
from lorelog.sessions.prompt_scan import scan_prompt


class Label(msgspec.Struct, frozen=True):
    kind: str
    quote: str


class Case(msgspec.Struct, frozen=True):
    turn: str
    facts: list[Label]


@dataclass
class Score:
    turns: int = 0
    found: int = 0
    labelled: int = 0
    wrong: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)

    def count(self, case: Case, facts: list[Fact], asked: list[str]) -> None:
        found, quotes = [fact.quote for fact in facts], [label.quote for label in case.facts]
        labelled = [quote for quote in quotes if not _is_among(quote, asked, case.turn)]
        self.turns += 1
        self.found += len(found)
        self.labelled += len(labelled)
        self.wrong += (quote for quote in found if not _is_among(quote, quotes, case.turn))
        self.missed += (quote for quote in labelled if not _is_among(quote, found, case.turn))

    @property
    def precision(self) -> float:
        return 1 - len(self.wrong) / self.found if self.found else 0.0

    @property
    def recall(self) -> float:
        return 1 - len(self.missed) / self.labelled if self.labelled else 0.0


def read_cases(path: Path) -> list[Case]:
    cases = msgspec.json.Decoder(Case).decode_lines(path.read_text("utf-8-sig"))
    for number, case in enumerate(cases, 1):
        if any(label.quote not in case.turn for label in case.facts):
            raise ValueError(f"a quote of turn {number} is not in that turn")
    return cases


def score(cases: list[Case], extractor: Extractor) -> Score:
    """Each turn goes the way of a prompt. A "Remember this" counts neither way."""
    result = Score()
    for case in cases:
        heard = scan_prompt(case.turn)
        result.count(case, extractor.extract(heard.typed) if heard.typed else [], heard.asked)
    return result


def _is_among(quote: str, others: list[str], turn: str) -> bool:
    def overlap(other: str) -> int:
        one, two = turn.find(quote), turn.find(other)
        return min(one + len(quote), two + len(other)) - max(one, two)

    return any(2 * overlap(other) >= min(len(quote), len(other)) for other in others)
