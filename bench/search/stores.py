"""Lorelog, Chroma and mem0 behind one small interface. All embed with the same code."""

import hashlib
import os
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple, Protocol

import msgspec

from bench.facts import AUTHOR, Fact
from bench.results import WrongResultError
from bench.search.cache import fingerprint
from lorelog import Memory
from lorelog.search.embedders import Embedder

LIMIT = 10


class Found(NamedTuple):
    text: str
    repo: str | None


class Store(Protocol):
    def remember(self, fact: Fact) -> None:
        """Return once a search by meaning would find it."""

    def recall(self, query: str, repo: str | None) -> list[Found]: ...
    def close(self) -> None: ...


class LorelogStore:
    def __init__(
        self, facts: Sequence[Fact], embedder: Embedder, folder: Path, cache: Path
    ) -> None:
        def fill() -> None:
            with Memory.open(folder, embedder=embedder) as memory:
                memory.remember_many(fact.for_lorelog() for fact in facts)
                memory.update_views()

        _fill_once(folder, fill, cache / f"lorelog-{fingerprint(embedder.name, facts)}")
        self._memory = Memory.open(folder, embedder=embedder)

    def remember(self, fact: Fact) -> None:
        self._memory.remember(**fact.for_lorelog())
        if failure := self._memory.update_views():
            raise WrongResultError(f"lorelog: {failure}")

    def recall(self, query: str, repo: str | None) -> list[Found]:
        hits = self._memory.recall(query, limit=LIMIT, repo=repo)
        if hits.notice:
            raise WrongResultError(f"lorelog: {hits.notice}")
        return [Found(hit.entry.text, hit.entry.repo) for hit in hits]

    def unembedded(self) -> int:
        return self._memory.status().unembedded

    def close(self) -> None:
        self._memory.close()


class ChromaStore:
    """A persistent client with cosine distance, and otherwise its default settings."""

    def __init__(
        self, facts: Sequence[Fact], embedder: Embedder, folder: Path, cache: Path
    ) -> None:
        self._embedder = embedder

        def fill() -> None:
            self._open(folder)
            step = self._client.get_max_batch_size()
            for start in range(0, len(facts), step):
                self._add(facts[start : start + step])
            self.close()

        _fill_once(folder, fill, cache / _name("chromadb", embedder, facts))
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
            metadatas=[_metadata(fact) for fact in facts],
        )


class Mem0Store:
    """Its default store, Qdrant in a local folder. With `infer=False` no language model is called.

    Its optional packages for keyword search are left out, which spares it their work on a write.
    """

    def __init__(
        self, facts: Sequence[Fact], embedder: Embedder, folder: Path, cache: Path
    ) -> None:
        self._embedder = embedder

        def fill() -> None:
            self._open(folder)
            for fact in facts:
                self.remember(fact)
            self.close()

        _fill_once(folder, fill, cache / _name("mem0ai", embedder, facts))
        self._open(folder)

    def remember(self, fact: Fact) -> None:
        details = _metadata(fact) | {"created_at": fact.created_at.isoformat()}
        self._memory.add(fact.text, user_id=AUTHOR, metadata=details, infer=False)

    def recall(self, query: str, repo: str | None) -> list[Found]:
        filters = {"user_id": AUTHOR} | ({"repo": repo} if repo else {})
        hits = self._memory.search(query, top_k=LIMIT, filters=filters)["results"]
        return [Found(hit["memory"], hit["metadata"]["repo"]) for hit in hits]

    def close(self) -> None:
        self._memory.vector_store.client.close()
        self._memory.close()

    def _open(self, folder: Path) -> None:
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(folder))  # read on import
        from mem0 import Memory as Mem0

        folder.mkdir(exist_ok=True)
        vectors = {"path": str(folder / "qdrant"), "embedding_model_dims": len(self._embed("a"))}
        uncalled = {"provider": "openai", "config": {"api_key": "none"}}
        self._memory: Any = Mem0.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": vectors | {"on_disk": True}},
                "history_db_path": str(folder / "history.db"),
                "llm": uncalled,
                "embedder": uncalled,
            }
        )
        # Its configuration takes a model of one's own only by way of LangChain.
        self._memory.embedding_model = SimpleNamespace(embed=self._embed)

    def _embed(self, text: str, _action: str = "") -> list[float]:
        vector: list[float] = self._embedder.embed([text])[0].tolist()
        return vector


@contextmanager
def opened(
    packages: Collection[str],
    facts: Sequence[Fact],
    embedder: Embedder,
    folder: Path,
    cache: Path,
    progress: Callable[[str], None],
) -> Iterator[dict[str, Store]]:
    """Lorelog and those peers that are among `packages`, each holding the facts."""
    with ExitStack() as stack:
        progress("loading lorelog")
        stores: dict[str, Store] = {}
        stores["lorelog"] = LorelogStore(facts, embedder, folder / "lorelog", cache)
        stack.callback(stores["lorelog"].close)
        for name, peer in (("chromadb", ChromaStore), ("mem0ai", Mem0Store)):
            if name in packages:
                progress(f"loading {name}")
                stores[name] = peer(facts, embedder, folder / name, cache)
                stack.callback(stores[name].close)
        yield stores


def _metadata(fact: Fact) -> dict[str, Any]:
    return {
        "repo": fact.repo,
        "agent": fact.agent,
        "session": fact.session,
        "tags": ",".join(fact.tags),
        "created_at": fact.created_at.timestamp(),
    }


def _name(package: str, embedder: Embedder, facts: Sequence[Fact]) -> str:
    inputs = msgspec.msgpack.encode((version(package), embedder.name, facts))
    return f"{package}-{hashlib.sha256(inputs).hexdigest()[:16]}"


def _fill_once(folder: Path, fill: Callable[[], None], kept: Path) -> None:
    """A store is slow to fill, so a copy is kept for later runs."""
    if kept.exists():
        shutil.copytree(kept, folder)
    else:
        fill()
        shutil.copytree(folder, kept.with_suffix(".part"), dirs_exist_ok=True).rename(kept)
