"""Lorelog and Chroma behind one small interface. Both embed a query with the same code."""

import hashlib
import shutil
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import msgspec

from bench.facts import Fact
from bench.results import WrongResultError
from lorelog import Memory
from lorelog.embedders import Embedder

LIMIT = 10


class Found(NamedTuple):
    text: str
    repo: str | None


class Store(Protocol):
    def remember(self, fact: Fact) -> None: ...
    def recall(self, query: str, repo: str | None) -> list[Found]: ...
    def close(self) -> None: ...


class LorelogStore:
    def __init__(self, facts: Sequence[Fact], embedder: Embedder, folder: Path) -> None:
        with Memory.open(folder, embedder=embedder) as memory:
            memory.remember_many(fact.for_lorelog() for fact in facts)
            memory.update_views()
        self._memory = Memory.open(folder, embedder=embedder)

    def remember(self, fact: Fact) -> None:
        self._memory.remember(**fact.for_lorelog())

    def recall(self, query: str, repo: str | None) -> list[Found]:
        hits = self._memory.recall(query, limit=LIMIT, repo=repo)
        if hits.notice:
            raise WrongResultError(f"lorelog: {hits.notice}")
        return [Found(hit.entry.text, hit.entry.repo) for hit in hits]

    def close(self) -> None:
        self._memory.close()


class ChromaStore:
    """A persistent client with cosine distance, and otherwise its default settings."""

    def __init__(
        self, facts: Sequence[Fact], embedder: Embedder, folder: Path, cache: Path
    ) -> None:
        self._embedder = embedder
        inputs = msgspec.msgpack.encode((version("chromadb"), embedder.name, facts))
        built = cache / f"chroma-{hashlib.sha256(inputs).hexdigest()[:16]}"
        if built.exists():
            shutil.copytree(built, folder)
        else:
            self._open(folder)
            step = self._client.get_max_batch_size()
            for start in range(0, len(facts), step):
                self._add(facts[start : start + step])
            self.close()
            shutil.copytree(folder, built.with_suffix(".part"), dirs_exist_ok=True).rename(built)
        self._open(folder)

    def remember(self, fact: Fact) -> None:
        self._add([fact])

    def recall(self, query: str, repo: str | None) -> list[Found]:
        answer = self._collection.query(
            query_embeddings=self._embedder.embed([query]),
            n_results=LIMIT,
            where={"repo": repo} if repo else None,
        )
        pairs = zip(answer["documents"][0], answer["metadatas"][0], strict=True)
        return [Found(text, metadata["repo"]) for text, metadata in pairs]

    def close(self) -> None:
        self._client.close()

    def _open(self, folder: Path) -> None:
        import chromadb

        settings = chromadb.Settings(anonymized_telemetry=False)
        self._client: Any = chromadb.PersistentClient(folder, settings)
        self._collection = self._client.get_or_create_collection(
            "facts", configuration={"hnsw": {"space": "cosine"}}, embedding_function=None
        )

    def _add(self, facts: Sequence[Fact]) -> None:
        texts = [fact.text for fact in facts]
        self._collection.add(
            ids=[fact.created_at.isoformat() for fact in facts],
            documents=texts,
            embeddings=self._embedder.embed(texts),
            metadatas=[
                {
                    "repo": fact.repo,
                    "agent": fact.agent,
                    "session": fact.session,
                    "tags": ",".join(fact.tags),
                    "created_at": fact.created_at.timestamp(),
                }
                for fact in facts
            ],
        )
