"""What search keeps in `state.db`: a row of terms for each entry, and a row of vectors per model.

Nothing here is shared between entries, so deleting an entry's rows erases all that was derived from
it, at the same cost in a store of any size. This module runs in every write, so it imports neither
numpy nor a model. All calls need an open transaction.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lorelog.entries.table import Row
from lorelog.search.terms import packed_codes
from lorelog.store.database import Database

SCHEMA = """
CREATE TABLE search_terms(number INTEGER PRIMARY KEY, personal INTEGER NOT NULL, codes BLOB NOT NULL);
CREATE TABLE search_vectors(
    turn INTEGER PRIMARY KEY AUTOINCREMENT, number INTEGER NOT NULL, model TEXT NOT NULL,
    passages INTEGER NOT NULL, vectors BLOB NOT NULL, UNIQUE(number, model)
);
"""

PERSONAL_SCOPE = "me"


class Embedded(NamedTuple):
    """One entry's vectors."""

    number: int
    passages: int
    vectors: bytes  # one a passage, a signed byte a dimension


class SearchIndex:
    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, rows: Sequence[Row]) -> None:
        self._db.execute_many(
            "INSERT INTO search_terms VALUES(?, ?, ?)",
            (
                (row.number, row.scope == PERSONAL_SCOPE, packed_codes(f"{row.text} {row.tags}"))
                for row in rows
            ),
        )

    def remove(self, rows: Sequence[Row]) -> None:
        for table in ("search_terms", "search_vectors"):
            self._db.execute_many(f"DELETE FROM {table} WHERE number = ?", (r[:1] for r in rows))

    def clear(self) -> None:
        self._db.execute("DELETE FROM search_terms; DELETE FROM search_vectors")

    def unembedded(self, model: str, *, personal: bool = True) -> int:
        """How many entries lack vectors by `model`. Without `personal`, `me` ones do not count."""
        count: int = self._db.value(
            "SELECT count(*) FROM search_terms AS t WHERE (? OR NOT personal) AND NOT EXISTS"
            "(SELECT 1 FROM search_vectors WHERE number = t.number AND model = ?)",
            personal,
            model,
        )
        return count

    def terms_after(self, number: int) -> list[tuple[int, bytes]]:
        """Whether it is personal, and its packed codes, for each entry after `number`, in order."""
        return self._db.rows(
            "SELECT personal, codes FROM search_terms WHERE number > ? ORDER BY number", number
        )

    def add_vectors(self, model: str, entries: Iterable[Embedded]) -> None:
        """Store the vectors of those entries that still exist and have none by `model`."""
        self._db.execute_many(
            "INSERT OR IGNORE INTO search_vectors(number, model, passages, vectors) "
            "SELECT number, ?, ?, ? FROM search_terms WHERE number = ?",
            ((model, entry.passages, entry.vectors, entry.number) for entry in entries),
        )

    def vectors_after(self, turn: int, model: str, limit: int) -> list[tuple[int, int, int, bytes]]:
        """The turn and the fields of `Embedded`, for vectors stored since `turn`, in order."""
        return self._db.rows(
            "SELECT turn, number, passages, vectors FROM search_vectors "
            "WHERE turn > ? AND model = ? ORDER BY turn LIMIT ?",
            turn,
            model,
            limit,
        )
