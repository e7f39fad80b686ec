"""What replication needs of search, so that vectors can travel between members.

    the receiver      the sender
    `lacking`    -->  `held`        entries go by their id and a hash of their text
    `intake`     <--

Nothing here loads numpy or a model until there are vectors to take in.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple

from lorelog import limits
from lorelog.base import system
from lorelog.entries.store import EntryStore
from lorelog.errors import EmbedderError
from lorelog.search import refusals
from lorelog.search.embedders import without_hash
from lorelog.search.index import SearchIndex
from lorelog.search.service import SearchService

if TYPE_CHECKING:
    from lorelog.search.intake import Intake

Held = tuple[int, bytes, bytes]  # an `Embedded` without its number

_TEXT_HASH_BYTES = 16
_ITEM_BYTES = 24  # what an item of an answer takes beside its vectors


class Lacking(NamedTuple):
    number: int
    id: bytes
    text_hash: bytes


class VectorExchange:
    """Call it outside any transaction, except for `held`."""

    def __init__(self, store: EntryStore, search: SearchService) -> None:
        self._store, self._search = store, search
        self._db, self._index = store.db, SearchIndex(store.db)

    @property
    def model(self) -> str | None:
        """The model in use, if its vectors travel: it is local, and its name pins its files."""
        model = self._search.model
        return model if model and _travels(model) else None

    @property
    def generation(self) -> int:
        """Read it before any entry's number that is to go to an intake."""
        with self._db.read():
            return self._store.entries.position().generation

    def wanted_model(self) -> str | None:
        """The `model`, if it can be used and enough entries lack its vectors to ask for them."""
        if (model := self.model) is None or self._search.failure:
            return None
        with self._store.reading():
            lacking = self._store.entries.count() - self._index.count_after(0, model)
        return model if lacking >= limits.MIN_TRAVELLING_VECTORS else None

    @contextmanager
    def receiving(self) -> Iterator[None]:
        """Keep the home's processes from embedding the backlog. It waits for another receiver."""
        with system.explained(self._store.home.folder):
            self._index.receiving_lock.touch(mode=0o600)
        with system.locked(self._index.receiving_lock):
            yield

    @property
    def is_receiving(self) -> bool:
        return system.is_claimed(self._index.receiving_lock)

    def is_refused(self, sender: bytes) -> bool:
        return refusals.is_refused(self._db, sender, self._store.clock())

    def intake(self, model: str, sender: bytes) -> Intake:
        """Loads the model. Raises `EmbedderError` if there is none by that name to check with."""
        intake = self._search.searcher.intake(model, sender, self._store.clock())
        if intake is None:
            raise EmbedderError(self._search.failure or f"the model {model} is no longer in use")
        return intake

    def lacking(self, model: str, scopes: Collection[bytes], after: int) -> list[Lacking]:
        """A request's worth of the entries in these scopes, from after that number."""
        most = limits.MAX_VECTORS_PER_REQUEST
        with self._db.read():
            rows = self._index.lacking(model, self._logs(scopes), after, most)
            return [Lacking(number, id, _hash(text)) for number, id, text in rows]

    def held(
        self, scopes: Collection[bytes], model: str, asked: Sequence[tuple[bytes, bytes]]
    ) -> list[Held | None]:
        """The answer for as many as fit, or for none if there are no vectors of that model here.

        An entry outside the `scopes` looks like one that is not held.
        """
        answer, room = list[Held | None](), limits.VECTOR_ANSWER_BYTES
        with self._db.read():
            if not _travels(model) or not self._index.has_vectors(model):
                return answer
            ids = [id for id, _ in asked]
            found = self._index.of_ids(model, self._logs(scopes), ids)
            for (_, text_hash), (text, held) in zip(asked, found, strict=True):
                size = len(held[1]) + len(held[2]) + _ITEM_BYTES if held else 0
                if size > room and answer:
                    break
                answer.append(held if size <= room and _hash(text) == text_hash else None)
                room -= size
        return answer

    def _logs(self, scopes: Collection[bytes]) -> list[int]:
        logs = self._store.replica.runs.names()
        return [number for number, log in logs.items() if log.scope in scopes]


def _travels(model: str) -> bool:
    return without_hash(model) != model and len(model) <= limits.MAX_MODEL_NAME_CHARS


def _hash(text: str) -> bytes:
    return sha256(text.encode()).digest()[:_TEXT_HASH_BYTES]
