"""The file's records in `state.db`, so that they change in one transaction with the entries.

They hold ids and numbers, never a text or a hash of one. All calls need an open transaction.
"""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import msgspec

from lorelog.base.encoding import prepared
from lorelog.base.times import MIN_US
from lorelog.engine.store.database import Database
from lorelog.entries.lineage_table import LineageTable, origin_of
from lorelog.entries.table import Position
from lorelog.memory_file import lines

SCHEMA = """
CREATE TABLE IF NOT EXISTS file_lines(
    id BLOB PRIMARY KEY, mark TEXT NOT NULL UNIQUE, version TEXT NOT NULL, status INTEGER NOT NULL,
    since INTEGER NOT NULL, expires_us INTEGER, removed_in INTEGER
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS file_lines_out ON file_lines(status) WHERE status;
CREATE INDEX IF NOT EXISTS file_lines_expiring ON file_lines(expires_us) WHERE expires_us;
CREATE TABLE IF NOT EXISTS file_saves(
    copy INTEGER, mark TEXT, typed_chars INTEGER, version TEXT NOT NULL, PRIMARY KEY(copy, mark)
) WITHOUT ROWID;
"""
_STATE = "memory file"
_MARK_CHARS = 8
_LINES = (
    "SELECT mark, version, text, repo, namespace, contested "
    "FROM entries JOIN file_lines USING(id) WHERE NOT status"
)


class LineStatus(IntEnum):
    SHOWN = 0
    REMOVED = 1  # by the user, who has yet to confirm it
    DUPLICATE = 2  # Another line says the same.
    GONE = 3  # forgotten, shared, expired or retired; its mark is never given to another


class Slot(NamedTuple):
    """An entry's mark, and whether it has a line in the file."""

    id: bytes
    mark: str
    version: str
    status: int
    since: int  # the first copy to have its line as it is now
    expires_us: int | None = None
    removed_in: int | None = None  # the copy, or 0 for one with no number


class Saved(NamedTuple):
    """What a line of some copy has done, which the same copy saved again must not do twice."""

    mark: str
    typed_chars: int | None  # for a line that had no mark, its length
    version: str


class FileState(msgspec.Struct):
    copy: int = 0
    position: Position = Position(-1, 0, 0)
    written: str | None = None  # the signature of the file as we left it, if that is current
    unreadable: str | None = None  # the signature of a file that we could not apply
    earlier: dict[str, str] = {}  # the signatures of displaced files that have been read, by name
    expired_us: int = MIN_US  # the latest expiry for which an entry has no line
    # These are the signatures of the files that a forget could not search or change.
    unchecked: dict[str, str] = {}


class LineTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def state(self) -> FileState:
        stored = self._db.get_meta(_STATE)
        return msgspec.json.decode(stored, type=prepared(FileState)) if stored else FileState()

    def create(self) -> None:
        if not self._db.get_meta(_STATE):
            self._db.rows(SCHEMA)

    def set_state(self, state: FileState) -> None:
        self._db.set_meta(_STATE, msgspec.json.encode(state))

    def with_id(self, id: bytes) -> Slot | None:
        return next(self._select("id = ?", id), None)

    def with_mark(self, mark: str) -> Slot | None:
        return next(self._select("mark = ?", mark), None)

    def ids_for(self, mark: str) -> list[bytes]:
        """The id that a mark was given to, and any under which that entry has gone on."""
        slot = self.with_mark(mark)
        return [slot.id, *LineageTable(self._db).imported_from(origin_of(slot.id))] if slot else []

    def all(self) -> list[Slot]:
        return list(self._select("true"))

    def with_status(self, status: LineStatus) -> list[Slot]:
        """For any but `SHOWN`."""
        return list(self._select("status AND status = ?", status))

    def expired(self, now_us: int) -> list[Slot]:
        return list(self._select("expires_us AND expires_us <= ?", now_us))

    def put(self, slots: Iterable[Slot]) -> None:
        self._db.execute_many("REPLACE INTO file_lines VALUES(?, ?, ?, ?, ?, ?, ?)", slots)

    def marks_for(self, ids: Sequence[bytes]) -> dict[bytes, str]:
        """Each entry's mark. A new one is as long as it must be to differ from all before it."""
        short = [id.hex()[:_MARK_CHARS] for id in ids]
        near = (
            "SELECT line.id, mark FROM json_each(?) "
            "JOIN file_lines AS line ON mark BETWEEN value AND value || 'g'"
        )
        marks = dict(self._db.rows(near, msgspec.json.encode(short).decode()))
        taken = set(marks.values())
        for id, mark in zip(ids, short, strict=True):
            if id not in marks:
                while mark in taken:
                    mark = id.hex()[: len(mark) + 1]
                taken.add(marks.setdefault(id, mark))
        return marks

    def lines(self, ids: Sequence[bytes] | None = None) -> dict[str, str]:
        """The lines of these entries, or of all oldest first, by mark."""
        if ids is None:
            rows = self._db.rows(f"{_LINES} ORDER BY created_us, seq")
        else:
            rows = [row for id in ids for row in self._db.rows(f"{_LINES} AND id = ?", id)]
        return {row[0]: lines.entry_line(*row) for row in rows}

    def saved_by(self, copy: int) -> dict[str, Saved]:
        rows = self._db.rows("SELECT mark, typed_chars, version FROM file_saves WHERE copy=?", copy)
        return {row[0]: Saved._make(row) for row in rows}

    def note_saved(self, copy: int, saved: Saved) -> None:
        self._db.execute("REPLACE INTO file_saves VALUES(?, ?, ?, ?)", copy, *saved)

    def discard_saved(self, copy: int, unused: Iterable[Saved]) -> None:
        keys = ((copy, saved.mark) for saved in unused)
        self._db.execute_many("DELETE FROM file_saves WHERE copy = ? AND mark = ?", keys)

    def _select(self, where: str, *values: object) -> Iterator[Slot]:
        return map(Slot._make, self._db.rows(f"SELECT * FROM file_lines WHERE {where}", *values))
