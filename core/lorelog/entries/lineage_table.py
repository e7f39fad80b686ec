"""Which entries were made from which: by sharing, and by importing. It holds no text.

It also notes the links and entries that `sharing` and `rebasing` have yet to look at.
"""

import json
from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from lorelog.base.encoding import decode, encode
from lorelog.engine.log.operation import Ref
from lorelog.engine.log.run import Run
from lorelog.engine.store.database import Database
from lorelog.entries.content import Link

SCHEMA = """
CREATE TABLE links(
    id BLOB PRIMARY KEY, source BLOB NOT NULL, copy BLOB NOT NULL, source_id BLOB NOT NULL,
    link BLOB NOT NULL, due INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX links_by_source ON links(source);
CREATE INDEX links_by_source_id ON links(source_id);
CREATE INDEX links_by_copy ON links(copy);
CREATE INDEX links_due ON links(due) WHERE due;
CREATE TABLE origins(origin BLOB, id BLOB, PRIMARY KEY(origin, id)) WITHOUT ROWID;
"""
VERSION_2 = """
CREATE TABLE rebases_due(entry BLOB PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE rewritten(id BLOB PRIMARY KEY, original BLOB NOT NULL) WITHOUT ROWID;
CREATE TABLE imported(
    file BLOB, place INTEGER, id BLOB NOT NULL, length INTEGER NOT NULL, PRIMARY KEY(file, place)
) WITHOUT ROWID;
"""

GONE = b""  # in place of an entry that was forgotten in a scope which is no longer held


def origin_of(id: bytes) -> bytes:
    """A team entry must not carry the id of a personal one."""
    return sha256(b"lorelog origin\0" + id).digest()


class LineageTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def set_link(self, id: bytes, link: Link | None) -> None:
        """Record what the link operation `id` says, or that it is not in force."""
        self._db.execute("DELETE FROM links WHERE id = ?", id)
        if link:
            self._db.execute(
                "INSERT INTO links VALUES(?, ?, ?, ?, ?, true)",
                id,
                link.source.encode(),
                link.copy.encode(),
                link.source.id,
                encode(link),
            )

    def link(self, id: bytes) -> Link | None:
        return next(iter(self._select("id = ?", id)), None)

    def links_of(self, ref: Ref) -> list[Link]:
        return self._select("source = ?1 OR copy = ?1", ref.encode())

    def links_from_ids_between(self, low: bytes, high: bytes) -> list[Link]:
        return self._select("source_id BETWEEN ? AND ?", low, high)

    def links_near(self, run: Run, start: int, stop: int) -> list[Link]:
        """The links with an end between two indexes of the run, or there on another branch."""
        span = run.span(start, stop)
        return self._select("source BETWEEN ?1 AND ?2 OR copy BETWEEN ?1 AND ?2", *span)

    def mark_due(self, ref: Ref) -> None:
        """Note that one end of some links may have been forgotten or edited without the other."""
        self._db.execute("UPDATE links SET due = true WHERE source = ?1 OR copy = ?1", ref.encode())

    def due(self) -> list[Link]:
        return self._select("due")

    def clear_due(self) -> None:
        self._db.execute("UPDATE links SET due = false WHERE due")

    def mark_rebase_due(self, entry: Ref) -> None:
        self._db.execute("INSERT OR IGNORE INTO rebases_due VALUES(?)", entry.encode())

    def rebases_due(self) -> list[Ref]:
        return list(map(Ref.decode, self._db.column("SELECT entry FROM rebases_due")))

    def clear_rebases_due(self) -> None:
        self._db.execute("DELETE FROM rebases_due")

    def clear_links(self) -> None:
        self._db.execute("DELETE FROM links")

    def add_origins(self, pairs: list[tuple[bytes, bytes]]) -> None:
        """Origins outlive their entries, so that a second import revives no forgotten entry."""
        self._db.execute_many("INSERT OR IGNORE INTO origins VALUES(?, ?)", pairs)

    def redirect(self, ids: Mapping[bytes, bytes]) -> None:
        """Record that entries go on under other ids, and so does all that they were made from."""
        earlier = self._db.rows("SELECT origin, id FROM origins")
        self.add_origins([(origin, ids[id]) for origin, id in earlier if id in ids])
        self.add_origins([(origin_of(old), new) for old, new in ids.items()])
        given = self._db.rows("SELECT id, file, place FROM imported")
        self._db.execute_many(
            "UPDATE imported SET id = ? WHERE file = ? AND place = ?",
            ((ids[id], *where) for id, *where in given if id in ids),
        )

    def note_rewritten(self, originals: Mapping[bytes, Ref]) -> None:
        """Record which lost entries a repair has written again, by their new ids."""
        rows = ((id, original.encode()) for id, original in originals.items())
        self._db.execute_many("REPLACE INTO rewritten VALUES(?, ?)", rows)

    def original_of(self, id: bytes) -> Ref | None:
        original = self._db.value("SELECT original FROM rewritten WHERE id = ?", id)
        return Ref.decode(original) if original else None

    def imported_from(self, origin: bytes) -> list[bytes]:
        return self._db.column("SELECT id FROM origins WHERE origin = ?", origin)

    def given_by(self, files: list[bytes]) -> list[tuple[bytes, int]]:
        """The entries that a file gave, under any of its keys, each with the length of its text."""
        query = "SELECT id, length FROM imported WHERE file = ? ORDER BY place"
        return [(id, length) for file in files for id, length in self._db.rows(query, file)]

    def set_given(self, files: list[bytes], entries: list[tuple[bytes, int]]) -> None:
        """They are kept under the first of the file's keys."""
        self._db.execute_many("DELETE FROM imported WHERE file = ?", ((one,) for one in files))
        rows = ((files[0], place, *entry) for place, entry in enumerate(entries))
        self._db.execute_many("INSERT INTO imported VALUES(?, ?, ?, ?)", rows)

    def given_by_others(self, ids: list[bytes], files: list[bytes]) -> list[bytes]:
        """Those of the entries that a file with none of these keys gave too."""
        listed = "(SELECT unhex(value) FROM json_each(?))"
        return self._db.column(
            f"SELECT id FROM imported WHERE id IN {listed} AND file NOT IN {listed}",
            *(json.dumps([one.hex() for one in some]) for some in (ids, files)),
        )

    def _select(self, where: str, *values: Any) -> list[Link]:
        links = self._db.column(f"SELECT link FROM links WHERE {where}", *values)
        return [decode(link, Link) for link in links]
