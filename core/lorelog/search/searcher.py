"""Answers queries, and fills in the vectors that answers by meaning need.

Each call catches up with the database, so it sees what other processes wrote and removed. The model
runs under no transaction, and leaves other threads free to search.
"""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from lorelog import limits
from lorelog.base import system
from lorelog.base.interleaving import in_turn
from lorelog.engine.store.database import Database
from lorelog.entries.filters import Filter
from lorelog.entries.row import Row
from lorelog.entries.table import EntryTable
from lorelog.errors import EmbedderError, StoreError
from lorelog.search import embeddings, refusals
from lorelog.search.adoption import adopt_unhashed
from lorelog.search.arrays import Floats
from lorelog.search.backlog import embedded
from lorelog.search.columns import EntryColumns
from lorelog.search.embedders import Embedder, TextEmbedding, is_remote
from lorelog.search.embeddings import Known
from lorelog.search.index import PERSONAL_SCOPE, SearchIndex
from lorelog.search.intake import Intake
from lorelog.search.loaded import Choice, LoadedIndex, LoadedIndexes
from lorelog.search.match import Match
from lorelog.search.passages import MAX_WHOLE_CHARS
from lorelog.search.periods import period_in
from lorelog.search.query import Query
from lorelog.search.ranking import most_alike, needed, rank
from lorelog.search.read_ahead import ReadAhead
from lorelog.search.selection import Selection
from lorelog.search.semantic_index import SemanticIndex

_MAX_SLICES_PER_SEARCH = 100  # in case others write as fast as we embed
_MAX_READ_QUERY_CHARS = 2_000  # more than a model takes in

Ranker = Callable[[EntryColumns, SemanticIndex | None, Selection, Query, int], list[Match]]


@dataclass(frozen=True, slots=True)
class Results:
    matches: list[Match]
    unembedded: int = 0  # entries that only keywords could find, because the backlog is large
    trouble: str | None = None  # why the embedder failed, if keywords had to do


class Searcher:
    """Call it outside any transaction, from any thread."""

    def __init__(
        self,
        db: Database,
        table: EntryTable,
        folder: Path,
        embedder: Callable[[], Embedder | None],
        *,
        send_personal: bool = False,
        awaited_chars: int = limits.AWAITED_ENTRY_CHARS,
    ) -> None:
        """`folder` is for index files. `send_personal` lets a remote embedder see `me` entries.

        A search first embeds a backlog of up to `awaited_chars`.
        """
        self._awaited_chars = awaited_chars
        self._db = db
        self._table = table
        self._index = SearchIndex(db)
        self._folder = folder
        self._load = embedder
        self._tidied_for: str | None = None  # a model's name
        self._send_personal = send_personal
        # Locks are taken in this order, and the database's last.
        self._backlog_lock = threading.Lock()
        self._lock = threading.RLock()
        self._loaded = LoadedIndexes(db, table, folder)
        self.ahead = ReadAhead()

    def search(
        self,
        query: str,
        only: Filter,
        limit: int,
        now_us: int,
        ranker: Ranker = rank,
        known: Known | None = None,
    ) -> Results:
        """The best matches, best first. There are none if nothing is related."""
        choice = self._covering(only)
        if self._tidied_for is None and self._is_empty(choice, only, now_us):
            return Results([])  # The model may not be loaded yet, and is not needed.
        period, embedder, trouble = period_in(query, now_us), self._embedder(), None
        latest_us = now_us + limits.CLOCK_SKEW_SECONDS * 10**6
        if embedder is not None:
            try:
                [embedding] = embeddings.read_once(embedder, [query[:_MAX_READ_QUERY_CHARS]], known)
                with self._ready_for(choice, embedder, embedding) as (loaded, semantic):
                    asked = Query(query, embedding, period, latest_us)
                    return Results(*_ranked(loaded, semantic, asked, only, limit, now_us, ranker))
            except EmbedderError as error:
                trouble = str(error)
        with self._caught_up(choice) as loaded:
            asked = Query(query, None, period, latest_us)
            return Results(*_ranked(loaded, None, asked, only, limit, now_us, ranker), trouble)

    def needed(
        self,
        queries: Sequence[str],
        only: Filter,
        limit: int,
        now_us: int,
        *,
        by_meaning: bool,
        known: Known | None = None,
    ) -> list[Match]:
        """For the parts of a prompt, the surest first.

        It waits for no backlog, and sends nothing to a remote embedder.
        """
        if self._is_empty(choice := self._covering(only), only, now_us):
            return []
        embedder = self._embedder() if by_meaning else None
        read: Sequence[TextEmbedding | None] = [None] * len(queries)
        if embedder and not is_remote(embedder):
            with suppress(EmbedderError):
                read = embeddings.read_once(embedder, queries, known)
        latest_us = now_us + limits.CLOCK_SKEW_SECONDS * 10**6
        found = list[list[Match]]()
        with self._caught_up(choice) as loaded:
            semantic = self._semantic_index(loaded, embedder) if embedder and any(read) else None
            for text, embedding in zip(queries, read, strict=True):
                query = Query(text, embedding, None, latest_us)
                found.append(_ranked(loaded, semantic, query, only, limit, now_us, needed)[0])
        found.sort(key=lambda matches: -matches[0].confidence if matches else 0)
        return list({match.row.number: match for match in in_turn(found)}.values())

    def related(self, row: Row, only: Filter, now_us: int) -> list[Match]:
        """The entries that are most like this one, but for its duplicates."""
        embedder, text = self._embedder(), row.text[:_MAX_READ_QUERY_CHARS]
        choice = self._covering(only)
        if embedder and (row.scope != PERSONAL_SCOPE or self._sees_personal(embedder)):
            with suppress(EmbedderError):
                [embedding] = embeddings.read_once(embedder, [text], self.ahead.take())
                if row.number and len(row.text) <= MAX_WHOLE_CHARS:
                    with self._lock:  # Keep the vector, so that it need not be made again.
                        with self._caught_up(choice) as loaded:
                            semantic = self._semantic_index(loaded, embedder)
                        semantic.keep([embedded(row.number, [embedding])])
                with self._ready_for(choice, embedder, embedding) as (loaded, semantic):
                    selection = loaded.selections.select(only, now_us)
                    return most_alike(loaded.columns, semantic, selection, row, embedding)
        with self._caught_up(choice) as loaded:
            selection = loaded.selections.select(only, now_us)
            return most_alike(loaded.columns, None, selection, row, None)

    def with_vectors(self, only: Filter, now_us: int) -> tuple[list[Row], Floats | None]:
        """The entries that a search may return, and a vector for each, unless some have none."""
        choice = self._covering(only)
        if not self._is_empty(choice, only, now_us) and (embedder := self._embedder()):
            with (
                suppress(EmbedderError),
                self._ready_for(choice, embedder, None) as (loaded, semantic),
            ):
                slots = np.flatnonzero(loaded.selections.select(only, now_us).mask)
                return loaded.columns.rows(slots), semantic.vectors.first_passages(slots)
        with self._caught_up(choice) as loaded:
            slots = np.flatnonzero(loaded.selections.select(only, now_us).mask)
            return loaded.columns.rows(slots), None

    def updating(self) -> Iterator[tuple[int, int]]:
        """Embed everything, newest first, and bring the graph up to date.

        After each slice it yields how many entries are done, and how many are left.
        """
        done = 0
        while (step := self._step()) is not None:
            finished, left = step
            done += finished
            if finished or left:
                yield done, left

    @property
    def has_backlog(self) -> bool:
        """Whether the last search of everything by meaning met entries that have no vectors."""
        with self._lock:
            semantic = self._loaded.whole.semantic
            return bool(semantic and len(semantic.backlog.slots()))

    def step(self) -> bool:
        """Do one short slice of the work of `updating`. True if more may remain."""
        return self._step() is not None

    def intake(self, model: str, sender: bytes, now_us: int) -> Intake | None:
        """For that model's vectors from elsewhere. None unless it is the one in use, and loads."""
        embedder = self._embedder()
        if embedder is None or embedder.name != model:
            return None
        return self._intake(embedder, sender, now_us)

    def close(self) -> None:
        """Free the memory. There is nothing to save."""
        with self._lock:
            self._loaded = LoadedIndexes(self._db, self._table, self._folder)

    def _embedder(self) -> Embedder | None:
        embedder = self._load()
        if embedder and embedder.name != self._tidied_for:
            with self._backlog_lock, suppress(EmbedderError):  # Its next use reports the failure.
                with suppress(StoreError):  # A home that cannot be written stays as it is.
                    refusals.finish_dropping(self._db)
                    intake_of = partial(self._intake, embedder, now_us=0)
                    adopt_unhashed(self._db, self._table, embedder.name, intake_of)
                self._tidied_for = embedder.name
        return embedder

    def _intake(self, embedder: Embedder, sender: bytes, now_us: int) -> Intake:
        personal = self._sees_personal(embedder)
        return Intake(self._db, self._table, embedder, sender, now_us, personal=personal)

    def _covering(self, only: Filter) -> Choice:
        return lambda: self._loaded.covering(only)

    def _is_empty(self, choice: Choice, only: Filter, now_us: int) -> bool:
        with self._caught_up(choice) as loaded:
            return not loaded.selections.select(only, now_us).size

    @contextmanager
    def _ready_for(
        self, choice: Choice, embedder: Embedder, embedding: TextEmbedding | None
    ) -> Iterator[tuple[LoadedIndex, SemanticIndex]]:
        """Be caught up, with a small backlog embedded and the graph at hand if it is worth it."""
        with self._caught_up(choice) as loaded:
            semantic = self._semantic_index(loaded, embedder)
            if embedding:
                semantic.vectors.check_width(len(embedding.vector))
            has_backlog = semantic.backlog.is_small(self._awaited_chars)
            if not has_backlog and not semantic.nearest.is_unprepared():
                yield loaded, semantic
                return
        for _ in range(_MAX_SLICES_PER_SEARCH if has_backlog else 0):
            if not self._embed_slice(choice, embedder)[1]:
                break
        with self._lock:
            with self._caught_up(choice) as loaded:
                semantic = self._semantic_index(loaded, embedder)
            if semantic.nearest.is_unprepared():
                semantic.nearest.prepare(loaded.columns.alive.values)
            with self._caught_up(choice) as loaded:
                yield loaded, self._semantic_index(loaded, embedder)

    def _step(self) -> tuple[int, int] | None:
        """How many entries this slice embedded and how many are left, or None if all is done."""
        if self._index.store_waiting():
            return 0, 0
        if system.is_claimed(self._index.receiving_lock):  # What is arriving need not be embedded.
            time.sleep(limits.VECTOR_WAIT_SECONDS)
            return 0, 0
        with self._lock, self._db.read():
            is_in_parts = not self._loaded.whole.semantic and self._loaded.is_divided
        return self._step_in_parts() if is_in_parts else self._step_whole()

    def _step_whole(self) -> tuple[int, int] | None:
        choice = self._covering(Filter())
        with self._lock:
            with self._caught_up(choice) as loaded:
                semantic, alive = loaded.semantic, loaded.columns.alive.values
            if semantic and not len(semantic.backlog.slots()):
                return (0, 0) if semantic.nearest.step(alive) else None
            if not alive.any():
                return None
        embedder = self._embedder()
        return None if embedder is None else self._embed_slice(choice, embedder)

    def _step_in_parts(self) -> tuple[int, int] | None:
        """While only namespaces are searched, nothing needs the graph or all of the vectors."""
        if model := self._tidied_for:  # An idle model is not loaded again unless there is work.
            with self._caught_up(lambda: self._loaded.unembedded(model)) as loaded:
                if not len(loaded.columns):
                    return None
                if loaded.semantic and not len(loaded.semantic.backlog.slots()):
                    loaded.start_afresh(loaded.columns.position)
                    return None
        if (embedder := self._embedder()) is None:
            return None
        return self._embed_slice(lambda: self._loaded.unembedded(embedder.name), embedder)

    def _embed_slice(self, choice: Choice, embedder: Embedder) -> tuple[int, int]:
        """How many entries it completed, and how many are left."""
        with self._backlog_lock:
            with self._caught_up(choice) as loaded:
                semantic = self._semantic_index(loaded, embedder)
                waiting = len(semantic.backlog.slots())
                rows = loaded.columns.rows(semantic.backlog.next_slice())
            done = semantic.backlog.embed(embedder, rows, self.ahead.take()) if rows else []
            with self._lock:
                semantic.keep(done)
            return len(done), waiting - len(done)

    @contextmanager
    def _caught_up(self, choice: Choice) -> Iterator[LoadedIndex]:
        """Hold the lock and a read transaction, with the chosen index up to date."""
        with self._lock, self._db.read():
            loaded, stamp = choice(), self._db.stamp()
            if stamp != loaded.stamp and not loaded.awaits_terms:
                self._catch_up(loaded)
                loaded.stamp = stamp
            if stamp == loaded.stamp:
                yield loaded
                return
        while self._index.store_waiting():
            pass
        with self._lock, self._db.read():
            self._catch_up(loaded := choice())
            yield loaded

    def _catch_up(self, loaded: LoadedIndex) -> None:
        if loaded.semantic and loaded.semantic.is_stale:
            loaded.semantic = self._tidied_for = None
        loaded.catch_up()

    def _semantic_index(self, loaded: LoadedIndex, embedder: Embedder) -> SemanticIndex:
        return loaded.semantic_index_of(embedder.name, personal=self._sees_personal(embedder))

    def _sees_personal(self, embedder: Embedder) -> bool:
        return self._send_personal or not is_remote(embedder)


def _ranked(
    loaded: LoadedIndex,
    semantic: SemanticIndex | None,
    query: Query,
    only: Filter,
    limit: int,
    now_us: int,
    ranker: Ranker,
) -> tuple[list[Match], int]:
    """The matches, and how many of the entries searched await their vectors."""
    selection = loaded.selections.select(only, now_us)
    if not selection.size:
        return [], 0
    waiting = int(np.count_nonzero(selection.mask[semantic.backlog.slots()])) if semantic else 0
    return ranker(loaded.columns, semantic, selection, query, limit), waiting
