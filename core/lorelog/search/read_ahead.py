"""Embedding a new entry's text while the entry is being written.

The model needs no lock, and takes about as long as the write. One text is read ahead at a time, and
no other until that one has been asked for. So a process that only writes does no needless work.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from lorelog.errors import EmbedderError
from lorelog.search import embeddings
from lorelog.search.embedders import Embedder, is_remote
from lorelog.search.embeddings import Known
from lorelog.search.passages import MAX_WHOLE_CHARS


class ReadAhead:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._reading: Future[Known] | None = None

    def start(self, embedder: Embedder, text: str) -> None:
        """The text has not been screened for secrets yet, so only our own models may see it."""
        is_ours = hasattr(embedder, "read") and not is_remote(embedder)
        if is_ours and self._reading is None and 0 < len(text) <= MAX_WHOLE_CHARS:
            with suppress(RuntimeError):  # The interpreter is shutting down.
                self._reading = self._thread.submit(_read, embedder, text)

    def take(self) -> Known:
        reading, self._reading = self._reading, None
        return reading.result() if reading and not reading.cancel() else {}


def _read(embedder: Embedder, text: str) -> Known:
    known: Known = {}
    with suppress(EmbedderError):  # Whoever needs the text meets the error again, and reports it.
        embeddings.read_once(embedder, [text], known)
    return known
