"""What an extractor finds: a fact, with the words that show it."""

from dataclasses import dataclass
from typing import Literal

PersonalKind = Literal["role", "preference", "habit", "person", "prohibition"]
ProjectKind = Literal["decision", "owner", "setting", "date"]  # found in rooms only
Kind = Literal[PersonalKind, ProjectKind]


@dataclass(frozen=True)
class Fact:
    kind: Kind
    text: str  # makes sense without the turn
    quote: str  # word for word from one line of what the extractor was given
    about_repository: bool = False
    # What it is about, without its value. A later fact with the same subject replaces this one,
    # and None is never replaced. It holds words of the text, so it must be erased with that.
    subject: str | None = None

    def overlaps(self, other: Fact) -> bool:
        return self.quote in other.quote or other.quote in self.quote
