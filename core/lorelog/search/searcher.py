"""Answers queries, and fills in the vectors that answers by meaning need.

Each call first catches up with the database, so it sees what other processes wrote and removed. The
model runs under no transaction, and leaves other threads free to search.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lorelog.embedders import Embedder, is_remote
from lorelog.entries.filters import Filter
from lorelog.entries.table import EntryTable, Row
from lorelog.errors import StoreError
from lorelog.search.backlog import ENTRIES_PER_SLICE, Backlog
from lorelog.search.catalog import Catalog
from lorelog.search.graph import GraphFile
from lorelog.search.index import SearchIndex
from lorelog.search.nearest import Nearest
from lorelog.search.ranking import rank
from lorelog.search.vectors import Vectors, unit_vectors
from lorelog.store.database import Database


@dataclass(frozen=True, slots=True)
class Match:
    row: Row
    score: float
    parts: dict[str, float]  # which sum to the score


@dataclass(frozen=True, slots=True)
class Results:
    matches: list[Match]
    unembedded: int


@dataclass(frozen=True, slots=True)
class _Meaning:
    vectors: Vectors
    nearest: Nearest
    backlog: Backlog


class Searcher:
    def __init__(
        self,
        db: Database,
        table: EntryTable,
        folder: Path,
        embedder: Callable[[], Embedder | None],
        *,
        send_personal: bool = False,
    ) -> None:
        self._db = db
        self._table = table
        self._index = SearchIndex(db)
        self._folder = folder
        self._embedder = embedder
        self._send_personal = send_personal
        self._lock = threading.RLock()
        self._catalog = Catalog(table, self._index, -1)
        self._meaning: _Meaning | None = None

    def search(self, query: str, only: Filter, limit: int, now_us: int) -> Results:
        with self._current(None):
            if not self._catalog.eligible(only, now_us).any():
                return Results([], 0)
        embedder = self._embedder()
        vector, left = None, 0
        if embedder:
            while 0 < (left := self._embed_slice(embedder)) < 2000:
                pass
            vector = unit_vectors(embedder, [query])[0]
        with self._lock:
            with self._current(embedder):
                eligible = self._catalog.eligible(only, now_us)
            ranked = rank(self._catalog, self._meaning, query, vector, eligible, limit)
            matches = dict[int, Match]()
            with self._db.read():
                for slot, parts in ranked:
                    for row in self._table.with_numbers([int(self._catalog.numbers.values[slot])]):
                        matches.setdefault(row.twin, Match(row, sum(parts.values()), parts))
        return Results(list(matches.values())[:limit], left)

    def update(self, progress: Callable[[int, int], None] | None = None) -> None:
        while self.step():
            pass

    def step(self) -> bool:
        embedder = self._embedder()
        if embedder is None:
            return False
        if self._embed_slice(embedder):
            return True
        with self._lock:
            assert self._meaning
            return self._meaning.nearest.step(self._catalog.alive.values)

    def similar(self, row: Row, only: Filter) -> Row | None:
        for match in self.search(row.text, only, 3, row.created_us).matches:
            if match.row.twin != row.twin and match.parts["meaning"] > 0.85:
                return match.row
        return None

    def close(self) -> None:
        self._meaning = None

    def _embed_slice(self, embedder: Embedder) -> int:
        with self._lock:
            with self._current(embedder):
                assert self._meaning
                slots = self._meaning.backlog.slots()
                rows = self._table.with_numbers(
                    self._catalog.numbers.values[slots[:ENTRIES_PER_SLICE]].tolist()
                )
            if not rows:
                return 0
            done = self._meaning.backlog.embed(embedder, rows)
            if done:
                self._meaning.vectors.add(done)
                with suppress(StoreError), self._db.write(durable=False):
                    self._index.add_vectors(embedder.name, done)
            return len(slots) - len(done)

    @contextmanager
    def _current(self, embedder: Embedder | None) -> Iterator[None]:
        with self._lock, self._db.read():
            position = self._table.position()
            if position.generation != self._catalog.position.generation:
                self._catalog = Catalog(self._table, self._index, position.generation)
                self._meaning = None
            self._catalog.catch_up(position)
            if embedder:
                if self._meaning is None or self._meaning.vectors.model != embedder.name:
                    vectors = Vectors(embedder.name, self._catalog)
                    file = GraphFile(self._db, self._folder, embedder.name, position.generation)
                    personal = self._send_personal or not is_remote(embedder)
                    self._meaning = _Meaning(
                        vectors,
                        Nearest(vectors, file),
                        Backlog(self._catalog, vectors, personal=personal),
                    )
                self._meaning.vectors.catch_up(self._index)
            yield
