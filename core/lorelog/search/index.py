"""What search keeps in `state.db`: a row of terms for each entry, and rows of vectors per model.

Nothing here is shared between entries, so deleting an entry's rows erases all that was derived from
it, at the same cost in a store of any size. This module runs in every write, so it imports neither
numpy nor a model. All calls need an open transaction, except `store_waiting`, `batches` and
`drop_some`, which open their own.

Cutting text into terms is most of the work of taking in entries, and only a search needs them. So
when many entries come at once, their terms wait for maintenance or a search. No answer depends on
that.

The statements that follow every write say `LIMIT +?`. Without the plus, SQLite compiles them anew
each time that they run.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from lorelog import limits
from lorelog.engine.store.database import Database
from lorelog.engine.store.schema import has_types
from lorelog.entries.row import Row
from lorelog.errors import StoreError
from lorelog.search.embedders import without_hash
from lorelog.search.terms import packed_codes

PERSONAL_SCOPE = "me"
_MAX_ROWS_INDEXED_AT_ONCE = 256
_VECTORS_PER_TRANSACTION = 2_048  # entries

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
VERSION_2 = """
ALTER TABLE search_vectors ADD sender BLOB; -- NULL for those that were made here
CREATE INDEX search_vectors_by_model ON search_vectors(model);
"""

_IS_LACKING = "NOT EXISTS(SELECT 1 FROM search_vectors WHERE number = entries.number AND model = ?)"
_IN_LOGS = "log IN (SELECT value FROM json_each(?))"
_NUMBERED = "json_each(?) CROSS JOIN entries ON entries.number = value"
# The last four are NULL while an entry's terms wait.
_ENTRY_FIELDS = (
    "entries.number, created_us, seq, entries.id, twin, pinned, expires_us, "
    "coalesce(namespace, '') || char(0) || session, changed_us, personal, asks, chars, codes"
)


class Embedded(NamedTuple):
    """What a model made of one entry."""

    number: int
    passages: int
    vectors: bytes  # one a passage, a signed byte a dimension
    words: bytes  # as `late_interaction.py` packs them; in their own table, since few are read


class SearchIndex:
    def __init__(self, db: Database) -> None:
        self._db = db

    @property
    def receiving_lock(self) -> Path:
        """The file that a process claims while vectors are arriving from another computer."""
        return self._db.path.with_suffix(".db.vectors.lock")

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
        """Store the terms of the entries that have waited longest, and of fewer long ones."""
        rows, chars = [], 0
        waiting = self._db.execute("SELECT * FROM search_waiting ORDER BY number LIMIT +?", limit)
        for row in waiting:
            rows.append(row)
            if (chars := chars + len(row[2])) >= limits.TERMS_BATCH_CHARS:
                break
        waiting.close()
        self.store_terms(rows)

    def store_terms(self, rows: Iterable[tuple[int, bool, str, str]]) -> None:
        """Each row is a number, whether the entry is personal, its text and its tags."""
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

    def clear(self, before: int | None = None) -> None:
        where = "" if before is None else f"WHERE number < {before:d}"
        of_those = where and f"WHERE turn IN (SELECT turn FROM search_vectors {where})"
        self._db.execute(
            f"DELETE FROM search_words {of_those}; DELETE FROM search_vectors {where};"
            f"DELETE FROM search_terms {where}"
        )

    def unembedded(self, model: str, *, personal: bool = True) -> int:
        """How many entries lack vectors by `model`. Without `personal`, `me` ones do not count.

        Vectors that await the check in `adoption.py` are taken to be the model's.
        """
        ends = "SELECT (SELECT min(model) FROM search_vectors), max(model) FROM search_vectors"
        if personal and set(self._db.rows(ends)[0]) <= {model, None}:
            # SQLite counts a whole table by its pages, without reading the rows.
            whole = "SELECT (SELECT count(*) FROM entries) - (SELECT count(*) FROM search_vectors)"
            return int(self._db.value(whole))
        count: int = self._db.value(
            "SELECT count(*) FROM (SELECT number, personal FROM search_terms UNION ALL "
            "SELECT number, personal FROM search_waiting) AS t WHERE (? OR NOT personal) AND NOT "
            "EXISTS(SELECT 1 FROM search_vectors WHERE number = t.number AND model IN (?, ?))",
            personal,
            model,
            without_hash(model),
        )
        return count

    def last_with_terms(self) -> int:
        """The number of the row after which terms wait."""
        return self._db.value("SELECT max(number) FROM search_terms") or 0

    def entries_after(self, number: int, limit: int) -> list[Any]:
        """What `columns.py` holds of each entry after `number`, in order."""
        rest = "WHERE entries.number > ? ORDER BY entries.number LIMIT +?"
        return self._with_terms("entries", rest, number, limit)

    def entries_numbered(self, numbers: Sequence[int]) -> list[Any]:
        """The same for these entries, in the order given."""
        return self._with_terms(_NUMBERED, "", json.dumps(numbers))

    def _with_terms(self, source: str, rest: str, *values: Any) -> list[Any]:
        joined = "LEFT JOIN search_terms ON search_terms.number = entries.number"
        rows = self._db.rows(f"SELECT {_ENTRY_FIELDS} FROM {source} {joined} {rest}", *values)
        if waiting := [at for at, row in enumerate(rows) if row[-1] is None]:
            texts = self._db.rows(
                f"SELECT scope = '{PERSONAL_SCOPE}', text, tags FROM {_NUMBERED}",
                json.dumps([rows[at][0] for at in waiting]),
            )
            for at, (personal, text, tags) in zip(waiting, texts, strict=True):
                rows[at] = (*rows[at][:-4], personal, *terms_of(text, tags))
        return rows

    def texts_containing(self, part: str, among: Sequence[int] | None) -> list[tuple[int, str]]:
        """Each with its row's number. The case of ASCII letters does not matter."""
        source, values = ("entries", []) if among is None else (_NUMBERED, [json.dumps(among)])
        query = f"SELECT number, text FROM {source} WHERE instr(lower(text), lower(?))"
        return self._db.rows(query, *values, part)

    def is_mostly_namespaces(self) -> bool:
        """Whether most entries are in one. The cost is in proportion to those that are not."""
        outside = self._db.value("SELECT count(*) FROM entries WHERE namespace IS NULL")
        return bool(self._db.value("SELECT 1 FROM entries LIMIT 1 OFFSET ?", 2 * outside))

    def add_vectors(
        self, model: str, entries: Sequence[Embedded], sender: bytes | None = None
    ) -> None:
        """Store the vectors of those entries that still exist and have none by `model`."""
        self._db.execute_many(
            "INSERT OR IGNORE INTO search_vectors(number, model, passages, vectors, sender) "
            "SELECT number, ?, ?, ?, ? FROM entries WHERE number = ?",
            ((model, entry.passages, entry.vectors, sender, entry.number) for entry in entries),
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
            "WHERE turn > ? AND +model = ? ORDER BY turn LIMIT +?",  # The plus spares the index.
            change_seq,
            model,
            limit,
        )

    def vectors_of(self, model: str, numbers: Sequence[int]) -> list[tuple[int, int, int, bytes]]:
        """As `vectors_after`, for those of these entries that have some."""
        return self._db.rows(
            "SELECT turn, number, passages, vectors FROM json_each(?) "
            "CROSS JOIN search_vectors ON number = value AND model = ?",
            json.dumps(numbers),
            model,
        )

    def width(self, model: str) -> int | None:
        """How many dimensions a model's stored vectors have."""
        width: int | None = self._db.value(
            "SELECT length(vectors) / passages FROM search_vectors WHERE model = ? LIMIT 1", model
        )
        return width

    def batches(self, model: str) -> Iterator[list[Embedded]]:
        """All of a model's vectors, in the order in which they were stored."""
        change_seq = 0
        while True:
            with self._db.read():
                rows = self.vectors_after(change_seq, model, _VECTORS_PER_TRANSACTION)
                words = self.words([row[0] for row in rows])
            if not rows:
                return
            yield [Embedded(*row[1:], words.get(row[0], b"")) for row in rows]
            change_seq = rows[-1][0]

    def models(self) -> list[str]:
        return self._db.column("SELECT DISTINCT model FROM search_vectors")

    def has_vectors(self, model: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM search_vectors WHERE model = ? LIMIT 1", model))

    def embedded_numbers(self, model: str) -> list[int]:
        return self._db.column("SELECT number FROM search_vectors WHERE model = ?", model)

    def last_change_seq(self) -> int:
        return self._db.value("SELECT max(turn) FROM search_vectors") or 0

    def count_after(self, change_seq: int, model: str) -> int:
        """How many entries got their vectors later. To count all, it reads only the index."""
        later = f"AND turn > {change_seq:d}" if change_seq else ""
        query = f"SELECT count(*) FROM search_vectors WHERE model = ? {later}"
        return int(self._db.value(query, model))

    def lacking(
        self, model: str, logs: Sequence[int], after: int, limit: int
    ) -> Iterator[tuple[int, bytes, str]]:
        """The number, id and text of the entries in these logs that have no vectors, in order."""
        return self._db.execute(
            f"SELECT number, id, text FROM entries WHERE number > ? AND {_IN_LOGS} "
            f"AND {_IS_LACKING} ORDER BY number LIMIT ?",
            after, json.dumps(logs), model, limit,
        )  # fmt: skip

    def numbers_lacking(self, model: str, after: int) -> list[int]:
        """Of all the entries after that row that have no vectors."""
        query = f"SELECT number FROM entries WHERE number > ? AND {_IS_LACKING}"
        return self._db.column(query, after, model)

    def unembedded_texts(
        self, model: str, numbers: Sequence[int], *, personal: bool
    ) -> dict[int, str]:
        """Of those entries that still exist and have no vectors, by their numbers."""
        query = (
            "SELECT number, text FROM json_each(?) CROSS JOIN entries ON number = value "
            f"WHERE (? OR scope != '{PERSONAL_SCOPE}') AND {_IS_LACKING}"
        )
        return dict(self._db.rows(query, json.dumps(numbers), personal, model))

    def of_ids(
        self, model: str, logs: Sequence[int], ids: Sequence[bytes]
    ) -> Iterator[tuple[str, tuple[int, bytes, bytes] | None]]:
        """For each id, the text and vectors of that entry if it is in these logs and has some."""
        for text, passages, vectors, words in self._db.execute(
            "SELECT text, passages, vectors, coalesce(words, x'') FROM json_each(?) AS asked "
            f"LEFT JOIN entries ON entries.id = unhex(asked.value) AND {_IN_LOGS} "
            "LEFT JOIN search_vectors ON search_vectors.number = entries.number AND model = ? "
            "LEFT JOIN search_words USING(turn)",
            json.dumps([id.hex() for id in ids]), json.dumps(logs), model,
        ):  # fmt: skip
            held = passages, vectors, words
            is_sound = has_types(held, ("INTEGER", "BLOB", "BLOB")) and None not in held
            yield (text, held) if is_sound else ("", None)

    def drop_some(self, model: str, sender: bytes | None = None) -> bool:
        """Delete a batch of a model's vectors, or of one sender's. False if none were left."""
        with self._db.write(durable=False):
            change_seqs = self._db.rows(
                "SELECT turn FROM search_vectors WHERE model = ?1 AND (?2 IS NULL OR sender = ?2) "
                "LIMIT ?3",
                model, sender, _VECTORS_PER_TRANSACTION,
            )  # fmt: skip
            for table in ("search_words", "search_vectors"):
                self._db.execute_many(f"DELETE FROM {table} WHERE turn = ?", change_seqs)
            if change_seqs:
                self._db.set_meta(f"drops of {model}", self.drops(model) + 1)
        return bool(change_seqs)

    def drops(self, model: str) -> int:
        """Goes up when vectors go though their entries stay. Copies in memory are then stale."""
        return self._db.get_meta(f"drops of {model}") or 0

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
