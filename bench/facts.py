"""Made-up developer facts with provenance. A seed and a count always give the same ones.

A text averages about 114 characters, and they compress about as well as English prose does.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice
from random import Random
from typing import Any
from uuid import UUID

from bench import vocabulary as words

AUTHOR = "author"
DEVICE = "laptop"
REPOS = tuple(f"example.com/acme/{noun}" for noun in Random(0).sample(words.NOUNS, 10))

_MIN_CHARS = (55, 130)  # remarks are added until a text has a length drawn from this range
_SESSION_ENTRIES = (1, 30)


@dataclass(frozen=True, slots=True)
class Fact:
    text: str
    question: str  # one that it answers; no store is given this
    tags: tuple[str, ...]
    agent: str
    repo: str
    session: str
    created_at: datetime

    def for_lorelog(self) -> dict[str, Any]:
        fields = ("text", "tags", "agent", "repo", "session", "created_at")
        return {"scope": "team"} | {name: getattr(self, name) for name in fields}


def facts(count: int, seed: int = 0) -> list[Fact]:
    """Oldest first, no two with the same text. Each repository has about a tenth of them."""
    return list(islice(_endless(Random(seed)), count))


def _endless(random: Random) -> Iterator[Fact]:
    now, seen = datetime(2024, 1, 1, tzinfo=UTC), set[str]()
    while True:
        session_entries = random.randint(*_SESSION_ENTRIES)
        for repo in random.sample(REPOS, len(REPOS)):
            agent = random.choice(words.AGENTS)
            session = str(UUID(int=random.getrandbits(128), version=4))
            for _ in range(session_entries):
                now += timedelta(microseconds=random.randrange(600_000_000))
                text, question = _statement(random)
                tags = tuple(random.sample(words.TAGS, random.randint(0, 2)))
                if text not in seen:
                    seen.add(text)
                    yield Fact(text, question, tags, agent, repo, session, now)


def _statement(random: Random) -> tuple[str, str]:
    blanks = _Blanks(random)
    text, question = (shape.format_map(blanks) for shape in random.choice(words.SHAPES))
    length = random.randint(*_MIN_CHARS)
    for remark in random.sample(words.REMARKS, 6):
        if len(text) < length:
            text += remark.format_map(_Blanks(random))
    return f"{text}.", question


class _Blanks(dict[str, str]):
    """Fills each blank when it is first asked for, so that a question gets its fact's words."""

    def __init__(self, random: Random) -> None:
        self._random = random

    def __missing__(self, blank: str) -> str:
        return self.setdefault(blank, _FILLERS[blank.rstrip("2")](self._random))


def _any(*pools: tuple[str, ...], between: str = "") -> Callable[[Random], str]:
    return lambda random: between.join(random.choice(pool) for pool in pools)


_name = _any(words.SYLLABLES, words.SYLLABLES, words.SYLLABLES)
_column = _any(words.NOUNS, words.NOUNS, between="_")

_FILLERS: dict[str, Callable[[Random], str]] = {
    "noun": _any(words.NOUNS),
    "verb": _any(words.VERBS),
    "adjective": _any(words.ADJECTIVES),
    "tool": _any(words.TOOLS),
    "person": _any(words.PEOPLE),
    "place": _any(words.PLACES),
    "day": _any(words.DAYS),
    "unit": _any(words.UNITS),
    "name": _name,
    "column": _column,
    "variable": lambda r: f"{_name(r)}_{r.choice(words.NOUNS)}".upper(),
    "function": lambda r: f"{r.choice(words.VERBS)}{_column(r).title().replace('_', '')}()",
    "flag": lambda r: f"--{r.choice(words.VERBS)}-{r.choice(words.NOUNS)}",
    "path": lambda r: f"{_name(r)}/{_column(r)}.{r.choice(words.SUFFIXES)}",
    "number": lambda r: str(r.randrange(2, 10_000)),
    "version": lambda r: f"{r.randrange(20)}.{r.randrange(30)}.{r.randrange(10)}",
    "clock": lambda r: f"{r.randrange(24):02}:{r.randrange(0, 60, 5):02}",
    "commit": lambda r: f"{r.getrandbits(28):07x}",
}
