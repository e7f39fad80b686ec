"""Cues, and the loop that looks for one at the start of each clause of a sentence.

A cue is a pattern for one way in which English says something. The personal extractor, the project
extractor and the reader of corrections each have their own table of cues.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from lorelog.extraction.clauses import clause_starts


@dataclass(frozen=True)
class Cue:
    example: str
    pattern: re.Pattern[str]
    needs: str = ""  # a second pattern that must be found too; each table says where
    aspect: str = ""  # what a project fact says of its thing, if the clause has no word for that
    replaces: bool = True  # False if a thing can have several such project facts at once


@dataclass(frozen=True)
class CuedClause[K]:
    kind: K
    cue: Cue
    start: int
    end: int
    # Positions in these two count from `start`.
    lead_in: re.Match[str] | None
    match: re.Match[str]


@dataclass(frozen=True)
class Scanner[K]:
    """`K` is the type of the kinds under which the cues are listed."""

    cues: Mapping[K, tuple[Cue, ...]]  # The first cue that fits a clause wins.
    lead_in: re.Pattern[str]  # what may stand before a cue, such as "in this repo,"
    window_chars: int  # A cue sees no more text than this, which keeps a scan's time linear.
    clause_length: Callable[[Cue, re.Match[str]], int]  # 0 if the cue does not fit after all

    def scan(
        self, sentence: str, is_vetoed: Callable[[int, int], bool] = lambda _start, _end: False
    ) -> Iterator[CuedClause[K]]:
        """The clauses do not overlap, but one may start inside a clause that was vetoed."""
        done = 0
        for start in clause_starts(sentence):
            found = self._clause_at(sentence, start) if start >= done else None
            if found and not is_vetoed(start, found.end):
                done = found.end
                yield found

    def _clause_at(self, sentence: str, start: int) -> CuedClause[K] | None:
        text = sentence[start : start + self.window_chars]
        lead_in = self.lead_in.match(text)
        for kind, cue, match in matching(self.cues, text, lead_in.end() if lead_in else 0):
            if length := self.clause_length(cue, match):
                return CuedClause(kind, cue, start, start + length, lead_in, match)
        return None


def matching[K](
    cues: Mapping[K, tuple[Cue, ...]], text: str, position: int = 0
) -> Iterator[tuple[K, Cue, re.Match[str]]]:
    for kind, group in cues.items():
        for cue in group:
            if match := cue.pattern.match(text, position):
                yield kind, cue, match
