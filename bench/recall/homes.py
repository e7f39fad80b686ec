"""Puts a case's items into a new home. A text is embedded once, however many homes hold it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from tempfile import TemporaryDirectory
from typing import Any

from bench.recall.datasets import Item
from lorelog import Memory
from lorelog.errors import EmbedderError
from lorelog.search import embeddings
from lorelog.search.embedders import Embedder, TextEmbedding, load_embedder


class CachedEmbedder:
    def __init__(self, inner: Embedder) -> None:
        self.name = inner.name
        self._inner = inner
        self._known = dict[str, TextEmbedding]()

    def embed(self, texts: Sequence[str]) -> list[Any]:
        return [embedding.vector for embedding in self.read(texts)]

    def read(self, texts: Sequence[str]) -> list[TextEmbedding]:
        if new := [text for text in texts if text not in self._known]:
            self._known.update(zip(new, embeddings.read(self._inner, new), strict=True))
        return [self._known[text] for text in texts]


@cache
def cached(spec: str) -> CachedEmbedder:
    embedder = load_embedder(spec, download=True)
    assert embedder is not None
    return CachedEmbedder(embedder)


@contextmanager
def home_of(items: Sequence[Item], spec: str) -> Iterator[tuple[Memory, dict[str, int]]]:
    """The home, and the position of each entry's item by the entry's id."""
    embedder = spec if spec == "keyword" else cached(spec)
    with TemporaryDirectory() as home, Memory.open(home, embedder=embedder) as memory:
        entries = memory.remember_many(
            {"text": i.text, "tags": i.tags, "session": i.session, "created_at": i.created_at}
            for i in items
        )
        if failure := memory.update_views():
            raise EmbedderError(failure)
        yield memory, {entry.id: at for at, entry in enumerate(entries)}
