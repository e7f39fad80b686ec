"""What search keeps in `state.db`: a row of terms for each entry, and rows of vectors per model.

Nothing here is shared between entries, so deleting an entry's rows erases all that was derived from
it, at the same cost in a store of any size. This module runs in every write, so it imports neither
numpy nor a model. All calls need an open transaction.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

from lorelog.entries.table import Row
from lorelog.search.terms import packed_codes
from lorelog.store.database import Database

SCHEMA = """
CREATE TABLE search_terms(
    number INTEGER PRIMARY KEY, personal INTEGER NOT NULL, asks INTEGER NOT NULL,
    chars INTEGER NOT NULL, codes BLOB NOT NULL
);
CREATE TABLE search_vectors(
    turn INTEGER PRIMARY KEY AUTOINCREMENT, number INTEGER NOT NULL, model TEXT NOT NULL,
    passages INTEGER NOT NULL, vectors BLOB NOT NULL, UNIQUE(number, model)
);
CREATE TABLE search_words(turn INTEGER PRIMARY KEY, words BLOB NOT NULL);
"""

PERSONAL_SCOPE = "me"


class Embedded(NamedTuple):
    """What a model made of one entry."""

    number: int
    passages: int
    vectors: bytes  # one a passage, a signed byte a dimension
    words: bytes  # as `words.py` packs them; apart from the vectors, since few are read


class SearchIndex:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, rows: Sequence[Row]) -> None:
        self._db.execute_many(
            "INSERT INTO search_terms VALUES(?, ?, ?, ?, ?)",
            (
                (
                    row.number,
                    row.scope == PERSONAL_SCOPE,
                    row.text.rstrip().endswith(("?", "\uff1f")),
                    len(row.text),
                    packed_codes(f"{row.text} {row.tags}"),
                )
                for row in rows
            ),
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
        """How many entries lack vectors by `model`. Without `personal`, `me` ones do not count."""
        count: int = self._db.value(
            "SELECT count(*) FROM search_terms AS t WHERE (? OR NOT personal) AND NOT EXISTS"
            "(SELECT 1 FROM search_vectors WHERE number = t.number AND model = ?)",
            personal,
            model,
        )
        return count

    def terms_after(self, number: int) -> list[tuple[int, int, int, bytes]]:
        """All but the number, of each entry after `number`, in order."""
        return self._db.rows(
            "SELECT personal, asks, chars, codes FROM search_terms "
            "WHERE number > ? ORDER BY number",
            number,
        )

    def add_vectors(self, model: str, entries: Sequence[Embedded]) -> None:
        """Store the vectors of those entries that still exist and have none by `model`."""
        self._db.execute_many(
            "INSERT OR IGNORE INTO search_vectors(number, model, passages, vectors) "
            "SELECT number, ?, ?, ? FROM search_terms WHERE number = ?",
            ((model, entry.passages, entry.vectors, entry.number) for entry in entries),
        )
        self._db.execute_many(
            "INSERT OR IGNORE INTO search_words "
            "SELECT turn, ? FROM search_vectors WHERE number = ? AND model = ?",
            ((entry.words, entry.number, model) for entry in entries if entry.words),
        )

    def vectors_after(self, turn: int, model: str, limit: int) -> list[tuple[int, int, int, bytes]]:
        """The turn, number, passages and vectors of the entries embedded since `turn`, in order."""
        return self._db.rows(
            "SELECT turn, number, passages, vectors FROM search_vectors "
            "WHERE turn > ? AND model = ? ORDER BY turn LIMIT ?",
            turn,
            model,
            limit,
        )

    def words(self, turns: Sequence[int]) -> dict[int, bytes]:
        """The packed word vectors that were stored at these turns."""
        return dict(
            self._db.rows(
                "SELECT turn, words FROM json_each(?) CROSS JOIN search_words ON turn = value",
                json.dumps(turns),
            )
        )
