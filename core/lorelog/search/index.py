"""What search keeps in `state.db`: a row of terms for each entry, and rows of vectors per model.

Nothing here is shared between entries, so deleting an entry's rows erases all that was derived from
it, at the same cost in a store of any size. This module runs in every write, so it imports neither
numpy nor a model. All calls but `store_waiting` need an open transaction.

Cutting text into terms is most of the work of taking in entries, and only a search needs them. So
when many entries come at once, their terms wait for maintenance or a search. No answer depends on
that.
"""

import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from lorelog import limits
from lorelog.engine.store.database import Database
from lorelog.entries.row import Row
from lorelog.errors import StoreError
from lorelog.search.embedders import without_hash
from lorelog.search.terms import packed_codes

PERSONAL_SCOPE = "me"
_MAX_ROWS_INDEXED_AT_ONCE = 256

SCHEMA = f"""
CREATE TABLE search_terms(
    number INTEGER PRIMARY KEY, personal INTEGER NOT NULL, asks INTEGER NOT NULL,
    chars INTEGER NOT NULL, codes BLOB NOT NULL
);
CREATE VIEW search_waiting AS SELECT number, scope = '{PERSONAL_SCOPE}' AS personal, text, tags
    FROM entries WHERE number > (SELECT coalesce(max(number), 0) FROM search_terms);
CREATE TABLE search_vectors(
    turn INTEGER PRIMARY KEY AUTOINCREMENT, number INTEGER NOT NULL, model TEXT NOT NULL,
    passages INTEGER NOT NULL, vectors BLOB NOT NULL, UNIQUE(number, model)
);
CREATE TABLE search_words(turn INTEGER PRIMARY KEY, words BLOB NOT NULL);
"""


class Embedded(NamedTuple):
    """What a model made of one entry."""

    number: int
    passages: int
    vectors: bytes  # one a passage, a signed byte a dimension
    words: bytes  # as `late_interaction.py` packs them; in their own table, since few are read


class SearchIndex:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, rows: Sequence[Row]) -> None:
        if len(rows) <= _MAX_ROWS_INDEXED_AT_ONCE:
            self._store_terms(len(rows))

    @property
    def behind(self) -> bool:
        return bool(self._db.value("SELECT EXISTS(SELECT 1 FROM search_waiting)"))

    def store_waiting(self) -> bool:
        """Store a batch of the terms that wait. False if none do, or the home cannot take them."""
        with self._db.read():
            if not self.behind:
                return False
        with suppress(StoreError):
            with self._db.write(durable=False):
                self._store_terms(limits.VIEW_BATCH_OPERATIONS)
            return True
        return False

    def _store_terms(self, limit: int) -> None:
        """Store the terms of the entries that have waited longest."""
        rows = self._db.rows("SELECT * FROM search_waiting ORDER BY number LIMIT ?", limit)
        self._db.execute_many(
            "INSERT INTO search_terms VALUES(?, ?, ?, ?, ?)",
            ((number, personal, *terms_of(text, tags)) for number, personal, text, tags in rows),
        )

    def remove(self, rows: Sequence[Row]) -> None:
        for deletion in (
            "search_words WHERE turn IN (SELECT turn FROM search_vectors WHERE number = ?)",
            "search_vectors WHERE number = ?",
            "search_terms WHERE number = ?",
        ):
            self._db.execute_many(f"DELETE FROM {deletion}", ((row.number,) for row in rows))

    def clear(self) -> None:
        self._db.execute(
            "DELETE FROM search_words; DELETE FROM search_vectors; DELETE FROM search_terms"
        )

    def unembedded(self, model: str, *, personal: bool = True) -> int:
        """How many entries lack vectors by `model`. Without `personal`, `me` ones do not count.

        Vectors that await the check in `adoption.py` are taken to be the model's.
        """
        count: int = self._db.value(
            "SELECT count(*) FROM (SELECT number, personal FROM search_terms UNION ALL "
            "SELECT number, personal FROM search_waiting) AS t WHERE (? OR NOT personal) AND NOT "
            "EXISTS(SELECT 1 FROM search_vectors WHERE number = t.number AND model IN (?, ?))",
            personal,
            model,
            without_hash(model),
        )
        return count

    def terms_after(
        self, number: int, last: int = sys.maxsize
    ) -> list[tuple[int, int, int, bytes]]:
        """All but the number, of each entry after `number` and up to `last`, in order."""
        span = "WHERE number > ? AND number <= ? ORDER BY number"
        stored, waiting = (
            self._db.rows(f"SELECT personal, {rest} {span}", number, last)
            for rest in ("asks, chars, codes FROM search_terms", "text, tags FROM search_waiting")
        )
        return stored + [(personal, *terms_of(text, tags)) for personal, text, tags in waiting]

    def add_vectors(self, model: str, entries: Sequence[Embedded]) -> None:
        """Store the vectors of those entries that still exist and have none by `model`."""
        self._db.execute_many(
            "INSERT OR IGNORE INTO search_vectors(number, model, passages, vectors) "
            "SELECT number, ?, ?, ? FROM entries WHERE number = ?",
            ((model, entry.passages, entry.vectors, entry.number) for entry in entries),
        )
        self._db.execute_many(
            "INSERT OR IGNORE INTO search_words "
            "SELECT turn, ? FROM search_vectors WHERE number = ? AND model = ?",
            ((entry.words, entry.number, model) for entry in entries if entry.words),
        )

    def vectors_after(
        self, change_seq: int, model: str, limit: int
    ) -> list[tuple[int, int, int, bytes]]:
        """The change and row numbers, passages and vectors of entries embedded later, in order."""
        return self._db.rows(
            "SELECT turn, number, passages, vectors FROM search_vectors "
            "WHERE turn > ? AND model = ? ORDER BY turn LIMIT ?",
            change_seq,
            model,
            limit,
        )

    def sample(self, model: str, size: int) -> list[tuple[str, int, bytes]]:
        """The text, passages and vectors of entries spread from the first embedded to the last."""
        change_seqs = sorted(
            self._db.column("SELECT turn FROM search_vectors WHERE model = ?", model)
        )
        chosen = {
            change_seqs[at * (len(change_seqs) - 1) // (size - 1)]
            for at in range(size)
            if change_seqs
        }
        return self._db.rows(
            "SELECT text, passages, vectors FROM json_each(?) "
            "CROSS JOIN search_vectors ON turn = json_each.value JOIN entries USING(number)",
            json.dumps(sorted(chosen)),
        )

    def copy_vectors(self, old: str, new: str) -> None:
        """The copies take new change numbers, so every process that has caught up finds them."""
        self._db.execute(
            "INSERT OR IGNORE INTO search_vectors(number, model, passages, vectors) "
            "SELECT number, ?, passages, vectors FROM search_vectors WHERE model = ? ORDER BY turn",
            new,
            old,
        )
        self._db.execute(
            "INSERT OR IGNORE INTO search_words SELECT copy.turn, words "
            "FROM search_vectors AS original JOIN search_words USING(turn) "
            "JOIN search_vectors AS copy USING(number) WHERE original.model = ? AND copy.model = ?",
            old,
            new,
        )

    def drop_vectors(self, model: str) -> None:
        of_model = "FROM search_vectors WHERE model = ?"
        self._db.execute(f"DELETE FROM search_words WHERE turn IN (SELECT turn {of_model})", model)
        self._db.execute(f"DELETE {of_model}", model)

    def words(self, change_seqs: Sequence[int]) -> dict[int, bytes]:
        """The packed word vectors that were stored at these change numbers."""
        return dict(
            self._db.rows(
                "SELECT turn, words FROM json_each(?) CROSS JOIN search_words ON turn = value",
                json.dumps(change_seqs),
            )
        )


def terms_of(text: str, tags: str) -> tuple[bool, int, bytes]:
    """Whether an entry asks a question, its length, and its terms' codes."""
    return text.rstrip().endswith(("?", "\uff1f")), len(text), packed_codes(f"{text} {tags}")
