"""The database of one working tree's documents. It is a cache, and holds none of their text.

Each part has a row like an entry's, with its terms and vectors, so that it is searched as an entry
is. When a search needs a row's text, that is read from the document.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from lorelog.base.encoding import prepared
from lorelog.engine.store.database import Database
from lorelog.entries import table
from lorelog.entries.content import Content
from lorelog.entries.derivation import content_key_of
from lorelog.entries.row import Row
from lorelog.entries.table import EntryTable
from lorelog.search import index
from lorelog.search.index import SearchIndex

_SCHEMA = table.SCHEMA + index.SCHEMA + "CREATE TABLE files(file BLOB PRIMARY KEY, summary BLOB);"
_CHANGES = "changes of files"


class Summary(msgspec.Struct, array_like=True, frozen=True):
    """What is kept of a document. See `Document` for the last five."""

    stamp: tuple[int, ...]
    ids: list[bytes]  # of its parts, in order
    named: dict[str, list[bytes]]  # the parts that name each path
    problem: str | None
    is_superseded: bool
    supersedes: tuple[int | str, ...]
    patterns: tuple[str, ...]
    always_applies: bool


def open_database(path: Path, *, in_memory: bool = False) -> Database:
    migration = table.VERSION_2 + index.VERSION_2
    return Database(path, _SCHEMA, lambda: None, [migration], in_memory=in_memory)


class PartTable(EntryTable):
    """All calls need an open transaction."""

    def __init__(self, db: Database, text_of: Callable[[bytes], str]) -> None:
        self._terms = SearchIndex(db)
        super().__init__(db, self._terms)
        self._text_of = text_of
        self._changes: int | None = None
        self._summaries = dict[str, Summary]()

    def with_numbers(self, numbers: Sequence[int]) -> list[Row]:
        return [row._replace(text=self._text_of(row.id)) for row in super().with_numbers(numbers)]

    def summaries(self) -> dict[str, Summary]:
        """By the file's path. The same object comes back until a summary changes."""
        if (changes := self._db.get_meta(_CHANGES) or 0) != self._changes:
            decode = msgspec.msgpack.Decoder(prepared(Summary)).decode
            stored = self._db.rows("SELECT file, summary FROM files")
            self._summaries = {file.decode(): decode(summary) for file, summary in stored}
            self._changes = changes
        return self._summaries

    def put(
        self, file: str, summary: Summary | None, layer: str, parts: Sequence[tuple[str, int]]
    ) -> None:
        """`parts` has the text and the importance of each. Those that stay keep their vectors."""
        stored = self._db.value("SELECT summary FROM files WHERE file = ?", file.encode())
        before = msgspec.msgpack.decode(stored, type=prepared(Summary)).ids if stored else []
        ids = summary.ids if summary else []
        self.remove(list(self.unchecked(list({*before} - {*ids})).values()))
        held, first = self.unchecked(ids), self.position().number + 1
        new = [(id, *part) for id, part in zip(ids, parts, strict=True) if id not in held]
        # They count as personal, so that they go to a remote embedder only if personal entries do.
        self._terms.store_terms((n, True, text, "") for n, (_, text, _) in enumerate(new, first))
        self.add([_row(number, layer, *part) for number, part in enumerate(new, first)])
        self._db.execute("DELETE FROM files WHERE file = ?", file.encode())
        if summary:
            encoded = msgspec.msgpack.encode(summary)
            self._db.execute("INSERT INTO files VALUES(?, ?)", file.encode(), encoded)
        self._db.set_meta(_CHANGES, (self._db.get_meta(_CHANGES) or 0) + 1)


def _row(number: int, layer: str, id: bytes, text: str, importance: int) -> Row:
    """All have one time, so none is guessed to outdate another. `seq` then orders the backlog."""
    return Row(
        number=number, id=id, log=0, seq=importance, device=b"", scope=layer,
        content_key=content_key_of(layer, Content(text, 0)), created_us=0, expires_us=None,
        pinned=False, contested=False, namespace=None, agent=None, repo=None, session=None,
        tags="", metadata="", text="", changed_us=0,
    )  # fmt: skip
