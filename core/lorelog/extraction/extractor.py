"""What an extractor is, and choosing one by its name: `builtin` or `remote:MODEL@URL`."""

from dataclasses import dataclass
from typing import Literal, Protocol

BUILTIN = "builtin"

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

    def overlaps(self, other: "Fact") -> bool:
        return self.quote in other.quote or other.quote in self.quote


class Extractor(Protocol):
    def extract(self, typed: str) -> list[Fact]:
        """The lasting facts in what a user typed, one sentence a line. May raise ExtractorError."""


def load_extractor(name: str) -> Extractor:
    """Nothing is sent anywhere yet. Asking for the user's consent is the caller's job."""
    if name == BUILTIN:
        from lorelog.extraction.builtin import BuiltinExtractor

        return BuiltinExtractor()
    from lorelog.extraction.remote import RemoteExtractor

    return RemoteExtractor(name)
