"""Builders shared by the search tests."""

from collections.abc import Callable, Sequence
from itertools import islice, product
from pathlib import Path
from typing import Any

from lorelog import Memory
from lorelog.search.embedders import Embedder

Opener = Callable[..., Memory]

FACTS = [
    "We deploy on Tuesdays",
    "We use pnpm, never npm",
    "The staging database listens on port 5433",
    "Maya reviews every change to the billing code",
    "Logs are kept for thirty days",
    "Integration tests need Docker to be running",
]


def texts(memory: Memory, query: str, **options: Any) -> list[str]:
    return [hit.entry.text for hit in memory.recall(query, **options)]


def remember_all(memory: Memory, facts: Sequence[str], **details: Any) -> list[str]:
    return [entry.id for entry in memory.remember_many({"text": t, **details} for t in facts)]


def jobs(count: int) -> list[str]:
    """Different entries, all much alike."""
    kinds = product(range(count), ["restarts", "drains", "checks"], ["cache", "queue", "proxy"])
    return [f"Job {n} {verb} the {part}" for n, verb, part in islice(kinds, count)]


def all_bytes(home: Path) -> bytes:
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


class Watched:
    """The real model as a user might wrap it: plain lists, another scale, no word vectors."""

    def __init__(self, model: Embedder, name: str = "watched", *, remote: bool = False) -> None:
        self.name, self.remote = name, remote
        self.seen = list[str]()
        self._model = model

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        self.seen += texts
        return [(7 * vector).tolist() for vector in self._model.embed(texts)]
