"""What an extractor is, and choosing one by its name: `builtin` or `remote:MODEL@URL`."""

from typing import Protocol

from lorelog.extraction.facts import Fact

BUILTIN = "builtin"


class Extractor(Protocol):
    def extract(self, typed: str) -> list[Fact]:
        """The lasting facts in what a user typed, one sentence a line. May raise ExtractorError."""


def load_extractor(name: str) -> Extractor:
    """Loading sends nothing. The caller must have the user's consent before it extracts."""
    if name == BUILTIN:
        from lorelog.extraction.builtin import BuiltinExtractor

        return BuiltinExtractor()
    from lorelog.extraction.remote import RemoteExtractor

    return RemoteExtractor(name)
