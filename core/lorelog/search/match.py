"""An entry that a search has found, with its score."""

from dataclasses import dataclass, replace
from typing import Self

from lorelog.entries.row import Row


@dataclass(frozen=True, slots=True)
class Match:
    row: Row
    score: float
    parts: dict[str, float]  # which sum to the score
    confidence: float  # the chance that it answers the query
    cosine: float
    coverage: float  # of the query's keywords
    outdated_by: bytes | None = None  # the id of a newer entry that seems to contradict it

    def with_part(self, name: str, value: float) -> Self:
        parts = self.parts | {name: self.parts.get(name, 0) + value}
        return replace(self, score=self.score + value, parts=parts)
