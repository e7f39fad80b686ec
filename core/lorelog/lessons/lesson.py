"""A lesson, and the moments that it is drawn from."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

from lorelog.drafts.draft import Evidence


@dataclass(frozen=True)
class Sighting:
    session: str
    repo: str | None
    at: datetime
    quote: str
    place: int = 0  # tells apart those in one event

    @property
    def ground(self) -> str:
        """An id, the same at every evaluation. It outlives a forget, so it hashes no text."""
        moment = f"{self.session} {self.at.timestamp()} {self.place}"
        return sha256(moment.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Lesson:
    text: str
    repo: str | None  # None unless it was seen in one repository only
    evidence: tuple[Evidence, ...]  # one from each session, the latest first
    grounds: frozenset[str]


def drawn_from(sightings: Iterable[Sighting], text: str) -> Lesson:
    in_order = sorted(sightings, key=lambda one: one.at, reverse=True)
    repos = {one.repo for one in in_order}
    quotes: dict[str, Evidence] = {}
    for one in in_order:
        quotes.setdefault(one.session, Evidence(one.quote, one.session))
    grounds = frozenset(one.ground for one in in_order)
    return Lesson(text, repos.pop() if len(repos) == 1 else None, tuple(quotes.values()), grounds)
