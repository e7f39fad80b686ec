"""Answers queries, and fills in the vectors that answers by meaning need.

Each call first catches up with the database, so it sees what other processes wrote and removed. The
model runs under no transaction, and leaves other threads free to search.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lorelog.embedders import Embedder, Reading, is_remote
from lorelog.entries.filters import Filter
from lorelog.entries.table import EntryTable, Row
from lorelog.errors import EmbedderError
from lorelog.search import readings, words
from lorelog.search.catalog import Catalog
from lorelog.search.index import PERSONAL_SCOPE, Embedded, SearchIndex
from lorelog.search.meaning import Meaning
from lorelog.search.passages import PASSAGE_CHARS
from lorelog.search.periods import period_in
from lorelog.search.query import Query
from lorelog.search.ranking import Match, rank
from lorelog.search.selection import Selections
from lorelog.search.vectors import quantized
from lorelog.store.database import Database

__all__ = ["Match", "Results", "Searcher"]

_MAX_SLICES_PER_SEARCH = 100
_SIMILAR_COSINE = 0.8
_SIMILAR_CANDIDATES = 8
_MAX_READ_QUERY_CHARS = 2_000  # more than a model takes in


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
    ) -> None:
        """`folder` is for index files. `send_personal` lets a remote embedder see `me` entries."""
        self._db = db
        self._table = table
        self._folder = folder
        self._embedder = embedder
        self._send_personal = send_personal
        # Locks are taken in this order, and the database's last.
        self._backlog_lock = threading.Lock()
        self._lock = threading.RLock()
        self._start_afresh()

    def search(self, query: str, only: Filter, limit: int, now_us: int) -> Results:
        """The best matches, best first. There are none if nothing is related."""
        with self._caught_up():
            if limit < 1 or not self._selections.select(only, now_us).size:
                return Results([])
        embedder, reading, trouble = self._embedder(), None, None
        try:
            reading = self._read_query(embedder, query) if embedder else None
        except EmbedderError as error:
            trouble = str(error)
        asked = Query(query, reading, period_in(query, now_us))
        with self._caught_up():
            meaning = self._meaning_of(embedder) if embedder and reading else None
            selection = self._selections.select(only, now_us)
            if not selection.size:
                return Results([])
            unembedded = np.count_nonzero(selection.mask[meaning.backlog.slots()]) if meaning else 0
            matches = rank(self._catalog, meaning, selection, asked, limit)
        return Results(matches, int(unembedded), trouble)

    def similar(self, row: Row, only: Filter) -> Row | None:
        """An entry that says nearly what `row` says, and is not its twin."""
        embedder = self._embedder()
        if embedder is None or len(row.text) > PASSAGE_CHARS:
            return None
        if row.scope == PERSONAL_SCOPE and not self._may_see_personal(embedder):
            return None
        try:
            [reading] = readings.read(embedder, [row.text])
            with self._lock:
                meaning = self._prepared(embedder, reading)
                signs = words.pack([words.signs(reading)])
                meaning.keep([Embedded(row.number, 1, quantized(reading.vector), signs)])
            self._embed_backlog(embedder, max_slices=1)
        except EmbedderError:
            return None
        with self._caught_up():
            meaning, catalog = self._meaning_of(embedder), self._catalog
            mask = self._selections.select(only, row.created_us).mask
            slots = meaning.nearest.slots(reading.vector, mask, _SIMILAR_CANDIDATES)
            cosines, _ = meaning.vectors.closest(slots, reading.vector)
            cosines[catalog.twins.values[slots] == row.twin] = 0
            best = catalog.best(slots, cosines, 1)
            return next(iter(catalog.rows(slots[best[cosines[best] >= _SIMILAR_COSINE]])), None)

    def update(self, progress: Callable[[int, int], None] | None = None) -> None:
        """Embed everything, newest first, and bring the graph up to date.

        `progress` is told how many entries are done, and of how many.
        """
        done = 0
        while step := self._step():
            embedded, left = step
            done += embedded
            if progress and (embedded or left):
                progress(done, done + left)

    def step(self) -> bool:
        """Do one short slice of the work of `update`. True if more remains."""
        return self._step() is not None

    def close(self) -> None:
        """Free the memory. There is nothing to save."""
        with self._lock:
            self._start_afresh()

    def _step(self) -> tuple[int, int] | None:
        """How many entries this slice embedded and how many are left, or None if all is done."""
        with self._lock:
            with self._caught_up():
                meaning, alive = self._meaning, self._catalog.alive.values
            if meaning and not len(meaning.backlog.slots()):
                return (0, 0) if meaning.nearest.step(alive) else None
            if not alive.any():
                return None
        embedder = self._embedder()
        return self._embed_slice(embedder) if embedder else None

    def _read_query(self, embedder: Embedder, query: str) -> Reading:
        [reading] = readings.read(embedder, [query[:_MAX_READ_QUERY_CHARS]])
        self._embed_backlog(embedder, max_slices=_MAX_SLICES_PER_SEARCH)
        self._prepared(embedder, reading)
        return reading

    def _prepared(self, embedder: Embedder, reading: Reading) -> Meaning:
        """The model's view, made ready to be searched for `reading`."""
        with self._lock:
            with self._caught_up():
                meaning = self._meaning_of(embedder)
            meaning.vectors.check_width(len(reading.vector))
            meaning.nearest.prepare(self._catalog.alive.values)
            return meaning

    def _embed_backlog(self, embedder: Embedder, max_slices: int) -> None:
        """Embed the backlog if it is small. The bound is for when others write as fast."""
        for _ in range(max_slices):
            with self._caught_up():
                if not self._meaning_of(embedder).backlog.is_small():
                    return
            if not self._embed_slice(embedder)[1]:
                return

    def _embed_slice(self, embedder: Embedder) -> tuple[int, int]:
        """How many entries it completed, and how many are left."""
        with self._backlog_lock:
            with self._caught_up():
                meaning = self._meaning_of(embedder)
                waiting = len(meaning.backlog.slots())
                rows = self._catalog.rows(meaning.backlog.next_slice())
            done = meaning.backlog.embed(embedder, rows) if rows else []
            with self._lock:
                meaning.keep(done)
            return len(done), waiting - len(done)

    @contextmanager
    def _caught_up(self) -> Iterator[None]:
        """Hold the lock and a read transaction, with all that is in memory up to date."""
        with self._lock, self._db.read():
            position = self._table.position()
            if position.generation != self._catalog.position.generation:
                self._start_afresh(position.generation)
            try:
                self._catalog.catch_up(position)
                if self._meaning:
                    self._meaning.catch_up()
            except BaseException:  # Interrupted halfway, the arrays no longer agree.
                self._start_afresh()
                raise
            yield

    def _meaning_of(self, embedder: Embedder) -> Meaning:
        if self._meaning is None or self._meaning.model != embedder.name:
            personal = self._may_see_personal(embedder)
            meaning = Meaning(
                self._db, self._folder, self._catalog, embedder.name, personal=personal
            )
            meaning.catch_up()
            self._meaning = meaning
        return self._meaning

    def _may_see_personal(self, embedder: Embedder) -> bool:
        return self._send_personal or not is_remote(embedder)

    def _start_afresh(self, generation: int = 0) -> None:
        self._catalog = Catalog(self._table, SearchIndex(self._db), generation)
        self._selections = Selections(self._catalog, self._table)
        self._meaning: Meaning | None = None
