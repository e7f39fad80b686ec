"""Scores the extractor of a workspace's rooms: its facts, and which of them replace which."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from bench.extraction.scoring import Case, Score
from lorelog.extraction.extractor import BUILTIN
from lorelog.extraction.facts import Fact
from lorelog.extraction.project import facts_in

_SAID_AT = datetime(2027, 1, 4, tzinfo=UTC)


class Pair(msgspec.Struct, frozen=True):
    earlier: str
    later: str
    replaces: bool


@dataclass(frozen=True)
class Room:
    extractor: str = BUILTIN

    def facts(self, turn: str) -> list[Fact]:
        return facts_in(turn, "a", self.extractor, _SAID_AT)

    def score(self, cases: list[Case]) -> Score:
        result = Score()
        for case in cases:
            result.count(case, self.facts(case.turn), asked=[])
        return result

    def misjudged(self, pairs: list[Pair]) -> list[Pair]:
        return [pair for pair in pairs if self._merges(pair) != pair.replaces]

    def _merges(self, pair: Pair) -> bool:
        earlier = {fact.subject for fact in self.facts(pair.earlier) if fact.subject}
        return any(fact.subject in earlier for fact in self.facts(pair.later))


def read_pairs(path: Path) -> list[Pair]:
    return msgspec.json.Decoder(Pair).decode_lines(path.read_text("utf-8-sig"))
