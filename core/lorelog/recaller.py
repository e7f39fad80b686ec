"""Recall's connection to the model: loading it when first needed, and saying when there is none."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from lorelog import limits
from lorelog.embedders import Embedder, embedder_name, is_remote, load_embedder
from lorelog.entries.checks import utf8
from lorelog.entries.entry import Hit, Hits
from lorelog.entries.filters import Filter
from lorelog.entries.reader import Reader
from lorelog.errors import EmbedderError, InvalidInputError
from lorelog.replica import Replica

if TYPE_CHECKING:
    from lorelog.search.searcher import Searcher

Progress = Callable[[int, int], None]  # how many are done, of how many


class Recaller:
    def __init__(
        self, replica: Replica, reader: Reader, embedder: str | Embedder | None, *, download: bool
    ) -> None:
        settings = replica.settings.read()
        self._replica = replica
        self._reader = reader
        self._choice = settings.embedder if embedder is None else embedder
        self._send_personal = settings.embed_personal
        self._download = download
        self._lock = threading.RLock()
        self._embedder = None if isinstance(self._choice, str) else self._choice
        self._searcher: Searcher | None = None
        self.failure: str | None = None  # why the model could not be loaded

    @property
    def model(self) -> str | None:
        choice = self._choice
        return embedder_name(choice) if isinstance(choice, str) else choice.name

    @property
    def is_loaded(self) -> bool:
        return self._embedder is not None

    @property
    def searcher(self) -> "Searcher":
        with self._lock:
            if self._searcher is None:
                from lorelog.search.searcher import Searcher  # loads numpy

                replica = self._replica
                self._searcher = Searcher(
                    replica.db,
                    replica.entries,
                    replica.home.views,
                    self._load,
                    send_personal=self._send_personal,
                )
            return self._searcher

    def close(self) -> None:
        if self._searcher:
            self._searcher.close()

    def recall(self, query: str, only: Filter, limit: int) -> Hits:
        if not isinstance(query, str) or not query.strip():
            raise InvalidInputError("the query is blank; say what to look for")
        if len(query) > limits.MAX_QUERY_CHARS:
            raise InvalidInputError(
                f"the query is longer than {limits.MAX_QUERY_CHARS:,} characters; shorten it"
            )
        utf8("query", query)
        results = self.searcher.search(query, only, limit, self._replica.clock())
        with self._replica.db.read():
            entries = self._reader.entries(match.row for match in results.matches)
        hits = Hits(
            Hit(entry, match.score, match.parts)
            for entry, match in zip(entries, results.matches, strict=True)
        )
        hits.notice = self._notice(results.unembedded)
        return hits

    def unembedded(self) -> int:
        """Needs an open transaction."""
        model, choice = self.model, self._choice
        remote = choice.startswith("remote:") if isinstance(choice, str) else is_remote(choice)
        personal = self._send_personal or not remote
        return self._replica.index.unembedded(model, personal=personal) if model else 0

    def update(self, progress: Progress | None) -> str | None:
        self.failure = None  # The model may have been fetched since.
        self.searcher.update(progress)
        return self.failure

    def step(self) -> bool:
        if not self._download:
            self.failure = None  # Looking again costs no request.
        return self.model is not None and self.searcher.step()

    def _notice(self, unembedded: int) -> str | None:
        if self.model is None:
            return "searched by keyword only, since the embedder is set to `keyword`"
        if self.failure:
            return f"searched by keyword only: {self.failure}"
        if unembedded:
            return (
                f"{unembedded:,} entries were searched by keyword only, since they are not "
                "embedded yet; `lorelog serve` or `lorelog rebuild --vectors` embeds them"
            )
        return None

    def _load(self) -> Embedder | None:
        with self._lock:
            if self._embedder is None and self.failure is None and isinstance(self._choice, str):
                try:
                    self._embedder = load_embedder(self._choice, download=self._download)
                except EmbedderError as error:
                    self.failure = str(error)
            return self._embedder
