"""Recall's connection to the model: loading it when needed, and saying when there is none."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakSet

from lorelog import limits
from lorelog.base import system
from lorelog.engine.store.database import Database
from lorelog.entries import duplicates
from lorelog.entries.checks import utf8
from lorelog.entries.entry import Entry, Hit, Hits
from lorelog.entries.filters import NO_NAMESPACE, Filter
from lorelog.entries.reader import Reader
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.entries.successors import latest_successors
from lorelog.entries.table import EntryTable
from lorelog.errors import EmbedderError, InvalidInputError
from lorelog.search.embedders import Embedder, embedder_name, is_remote, load_embedder
from lorelog.search.index import SearchIndex
from lorelog.search.prompts import queries_in

if TYPE_CHECKING:
    from lorelog.search.embeddings import Known
    from lorelog.search.match import Match
    from lorelog.search.pairs import Pair
    from lorelog.search.searcher import Searcher

Progress = Callable[[int, int], None]  # how many are done, of how many

_models: dict[Path, WeakSet[SearchService]] = {}  # those that have loaded one, by first home


class SearchService:
    def __init__(
        self, store: EntryStore, reader: Reader, embedder: str | Embedder | None, *, download: bool
    ) -> None:
        """With no `embedder`, it follows the setting, even when that changes."""
        self._store = store
        self._reader = reader
        self._index = SearchIndex(store.db)
        self._given = embedder
        self._download = download
        self._load_lock = threading.Lock()  # taken before the other
        self._lock = threading.RLock()
        self._choice: str | Embedder = ""
        self._send_personal = False
        self._embedder: Embedder | None = None
        self._needed_at = 0.0
        self._searcher: Searcher | None = None
        self.failure: str | None = None  # why the model could not be loaded
        self._follow_settings()

    @property
    def model(self) -> str | None:
        choice = self._choice
        return embedder_name(choice) if isinstance(choice, str) else choice.name

    @property
    def is_loaded(self) -> bool:
        return self._embedder is not None

    @property
    def searcher(self) -> Searcher:
        with self._lock:
            self._follow_settings()
            if self._searcher is None:
                from lorelog.search.searcher import Searcher  # loads numpy

                store = self._store
                self._searcher = Searcher(
                    store.db,
                    store.entries,
                    store.home.views,
                    self._load,
                    send_personal=self._send_personal,
                )
            return self._searcher

    def searcher_of(self, db: Database, table: EntryTable, folder: Path) -> Searcher:
        """For documents, with the same model. A remote one reads them if it reads `me` entries."""
        from lorelog.search.searcher import Searcher

        def embedder() -> Embedder | None:
            self._follow_settings()
            return self._load() if self._reads_personal else None

        most = limits.AWAITED_DOCUMENT_CHARS
        return Searcher(db, table, folder, embedder, send_personal=True, awaited_chars=most)

    def expect(self, text: object) -> None:
        """An entry with this text is about to be written. This never loads the model."""
        embedder, searcher = self._embedder, self._searcher
        if embedder and searcher and isinstance(text, str):
            searcher.ahead.start(embedder, text)

    def close(self) -> None:
        if self._searcher:
            self._searcher.close()

    def recall(
        self,
        query: str,
        only: Filter,
        limit: int,
        known: Known | None = None,
        min_confidence: float = 0,
    ) -> Hits:
        """The hits for one limit are the start of those for any larger one."""
        from lorelog.search.ranking import rank  # loads numpy

        if not isinstance(query, str) or not query.strip():
            raise InvalidInputError("the query is blank; say what to look for")
        if len(query) > limits.MAX_QUERY_CHARS:
            raise InvalidInputError(
                f"the query is longer than {limits.MAX_QUERY_CHARS:,} characters; shorten it"
            )
        utf8("query", query)
        wanted, wide = limit, replace(only, or_replaced=not only.retired)
        ranker = partial(rank, min_confidence=min_confidence)
        while True:  # Several matches may lead to one successor, and so leave places free.
            results = self.searcher.search(query, wide, wanted, self._store.clock(), ranker, known)
            with self._store.db.read():
                matches = results.matches if only.retired else self._current(results.matches, only)
                if len(matches) >= limit or len(results.matches) < wanted:
                    hits = self._hits(matches[:limit])
                    break
            wanted *= 4
        hits.notice = self._notice(results.unembedded, self.failure or results.trouble)
        return hits

    def bearing_on(
        self, text: str, only: Filter, limit: int, *, by_meaning: bool, known: Known | None = None
    ) -> Hits:
        """The facts that an agent should have for a prompt, a task or a failure. Mostly none."""
        if not (queries := queries_in(text)):
            return Hits()
        wide, now_us = replace(only, or_replaced=True), self._store.clock()
        found = self.searcher.needed(
            queries, wide, limit, now_us, by_meaning=by_meaning, known=known
        )
        with self._store.db.read():
            return self._hits(self._current(found, only)[:limit])

    def related(
        self, id: str | Row, scopes: tuple[str, ...] | None = None, *, least_cosine: float = -1
    ) -> list[Entry]:
        """The current entries that are most like one, of those that show wherever it does.

        An entry of another home is given as a row with the number 0.
        """
        with self._store.reading():
            row = self._reader.find(id) if isinstance(id, str) else id
        only = Filter(
            scopes=scopes,
            repos=(row.repo, None),
            namespace=row.namespace or NO_NAMESPACE,
            retired=False,
        )
        found = self.searcher.related(row, only, self._store.clock())
        with self._store.db.read():
            return self._reader.entries(m.row for m in found if m.cosine >= least_cosine)

    def pairs(self, only: Filter) -> tuple[list[Row], Iterator[Pair], str | None]:
        """The entries, each with its nearest, and a notice if they were compared by keyword."""
        from lorelog.search.pairs import nearest_pairs

        rows, vectors = self.searcher.with_vectors(only, self._store.clock())
        notice = self._notice(0, self.failure) if vectors is None and len(rows) > 1 else None
        if vectors is None and len(rows) > 1 and not notice:
            notice = "compared by keyword only, since some entries are not embedded; see `status`"
        return rows, nearest_pairs(rows, vectors), notice

    def _hits(self, matches: list[Match]) -> Hits:
        """Needs an open transaction."""
        entries = self._reader.entries(match.row for match in matches)
        return Hits(
            Hit(e, m.score, m.parts, m.outdated_by.hex() if m.outdated_by else None, m.confidence)
            for e, m in zip(entries, matches, strict=True)
        )

    def _current(self, matches: list[Match], only: Filter) -> list[Match]:
        """A match on a replaced entry goes to what has replaced it, if the filter allows that."""
        if not any(match.row.retired for match in matches):
            return matches
        found: dict[int, Match] = {}
        now, followed = self._store.clock(), set[bytes]()
        for match in matches:
            rows = [match.row]
            if match.row.retired:
                ids = [row.id for row in latest_successors(self._store, match.row, followed)]
                rows = self._store.entries.among(ids, [], only)
            for row in duplicates.unexpired(rows, now):
                found.setdefault(row.content_key, replace(match, row=row))
        return list(found.values())

    def unembedded(self) -> int:
        """Needs an open transaction."""
        model = self.model
        return self._index.unembedded(model, personal=self._reads_personal) if model else 0

    @property
    def _reads_personal(self) -> bool:
        embedder = self._embedder
        remote = is_remote(embedder) if embedder else str(self.model).startswith("remote:")
        return self._send_personal or not remote

    def update(self, progress: Progress | None) -> str | None:
        self.failure = None  # The model may have been fetched since.
        try:
            for done, left in self.searcher.updating():
                if progress:
                    progress(done, done + left)
        except EmbedderError as error:
            return str(error)
        return self.failure

    def load(self) -> bool:
        self._follow_settings()
        return self.model is None or self._load() is not None

    def unload(self, idle_seconds: float) -> None:
        """A call that is using the model keeps it until it is done. One that was given stays."""
        with self._lock:
            is_idle = time.monotonic() - self._needed_at >= idle_seconds
            if self._embedder and is_idle and isinstance(self._choice, str):
                self._embedder = None
                system.return_freed_memory()

    def step(self) -> bool:
        self._follow_settings()
        return self.searcher.step() if self.model else self._index.store_waiting()

    def _follow_settings(self) -> None:
        settings = self._store.settings.read()
        choice = settings.embedder if self._given is None else self._given
        with self._lock:
            if (choice, settings.embed_personal) != (self._choice, self._send_personal):
                self._choice, self._send_personal = choice, settings.embed_personal
                self._embedder = None if isinstance(choice, str) else choice
                self._searcher = self.failure = None

    def _notice(self, unembedded: int, failure: str | None) -> str | None:
        if self.model is None:
            return "searched by keyword only, since the embedder is set to `keyword`"
        if failure:
            return f"searched by keyword only: {failure}"
        if unembedded:
            return (
                f"{unembedded:,} entries were searched by keyword only, since they are not "
                "embedded yet; `lorelog serve` or `lorelog rebuild --vectors` embeds them"
            )
        return None

    def _shared_model(self, choice: str, download: bool) -> Embedder | None:
        """The homes of one computer's teams use one copy, for as long as any of them holds it."""
        home = self._store.home
        others = _models.setdefault(home.first or home.folder, WeakSet())
        others.add(self)
        held = (
            other._embedder
            for other in list(others)
            if other._store.home.team != home.team and other._choice == choice
        )
        return next(filter(None, held), None) or load_embedder(choice, download=download)

    def _load(self) -> Embedder | None:
        """Loading has a lock of its own, so that a search by keyword need not wait for it."""
        with self._load_lock:
            with self._lock:
                self._needed_at, choice = time.monotonic(), self._choice
                # Without a download, looking again for a missing model costs no request.
                untried = self.failure is None or not self._download
                if self._embedder or not untried or not isinstance(choice, str):
                    return self._embedder
            download = self._download and self._store.settings.read().download_model
            try:
                embedder, failure = self._shared_model(choice, download), None
            except EmbedderError as error:
                embedder, failure = None, str(error)
            with self._lock:
                if self._choice == choice:  # The setting may have changed meanwhile.
                    self._embedder, self.failure = embedder, failure
                return self._embedder
