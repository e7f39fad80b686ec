"""What an extractor is, and choosing one by its name: `builtin` or `remote:MODEL@URL`."""

from dataclasses import dataclass
from typing import Literal, Protocol

BUILTIN = "builtin"

Kind = Literal["role", "preference", "habit", "person", "prohibition"]


@dataclass(frozen=True)
class Fact:
    kind: Kind
    text: str  # makes sense without the turn
    quote: str  # word for word from one line of what the extractor was given
    about_repository: bool = False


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
