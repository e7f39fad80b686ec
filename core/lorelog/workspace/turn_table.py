"""Rooms and their turns. Calls need a transaction.

Once a turn is settled, all that stays of it is its room and its id.
"""

import json
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from lorelog.engine.store.database import Database

SCHEMA = """
CREATE TABLE rooms(
    number INTEGER PRIMARY KEY, name TEXT NOT NULL, owner BLOB NOT NULL, UNIQUE(name, owner)
);
CREATE TABLE turns(room INTEGER, id TEXT, PRIMARY KEY(room, id)) WITHOUT ROWID;
CREATE TABLE waiting_turns(
    number INTEGER PRIMARY KEY AUTOINCREMENT, room INTEGER NOT NULL, is_direct INTEGER NOT NULL,
    speaker TEXT NOT NULL, text TEXT NOT NULL, said_us INTEGER NOT NULL, repo TEXT,
    failures INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX waiting_turns_in_order ON waiting_turns(is_direct, failures);
CREATE TABLE repeats(entry BLOB PRIMARY KEY, said_us INTEGER NOT NULL) WITHOUT ROWID;
"""

NOBODY = b""  # the owner of a shared room


class Said(NamedTuple):
    speaker: str
    text: str
    said_us: int
    repo: str | None


class WaitingRoomTurn(NamedTuple):
    number: int  # never used twice
    room: str
    owner: bytes
    said: Said


class TurnTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def owners_of(self, room: str) -> list[bytes]:
        return self._db.column("SELECT owner FROM rooms WHERE name = ?", room)

    def owners(self) -> list[bytes]:
        return self._db.column("SELECT DISTINCT owner FROM rooms WHERE owner != ?", NOBODY)

    def add(self, room: str, owner: bytes, turns: Iterable[tuple[str, Said | None]]) -> int:
        """Each turn is an id, and what is to wait if anything. Returns how many ids are new."""
        db, new = self._db, 0
        db.execute("INSERT OR IGNORE INTO rooms VALUES(NULL, ?, ?)", room, owner)
        number = db.value("SELECT number FROM rooms WHERE name = ? AND owner = ?", room, owner)
        for id, said in turns:
            if db.rows("INSERT OR IGNORE INTO turns VALUES(?, ?) RETURNING true", number, id):
                new += 1
                if said:
                    values = (number, owner != NOBODY, *said)
                    db.execute("INSERT INTO waiting_turns VALUES(NULL,?,?,?,?,?,?,0)", *values)
        return new

    def count_waiting(self) -> int:
        return int(self._db.value("SELECT count(*) FROM waiting_turns"))

    def waiting(self, limit: int, *, is_direct: bool) -> list[WaitingRoomTurn]:
        """The oldest first, but no turn that an extractor fails on holds up the rest."""
        rows = self._db.rows(
            "SELECT t.number, name, owner, speaker, text, said_us, repo FROM waiting_turns t "
            "JOIN rooms r ON r.number = room WHERE is_direct = ? "
            "ORDER BY failures, t.number LIMIT ?",
            is_direct,
            limit,
        )
        return [
            WaitingRoomTurn(number, room, owner, Said(*said)) for number, room, owner, *said in rows
        ]

    def still_waiting(self, numbers: Collection[int]) -> list[int]:
        return self._db.column(
            "SELECT number FROM waiting_turns WHERE number IN (SELECT value FROM json_each(?))",
            json.dumps(list(numbers)),
        )

    def note_failure(self, number: int) -> None:
        self._db.execute(
            "UPDATE waiting_turns SET failures = failures + 1 WHERE number = ?", number
        )

    def settle(self, numbers: Collection[int]) -> None:
        self._erase("number IN (SELECT value FROM json_each(?))", json.dumps(list(numbers)))

    def settle_all(self) -> None:
        self._erase("true")
        self._db.execute("DELETE FROM repeats")

    def remove_rooms_of(self, owner: bytes) -> None:
        theirs = "room IN (SELECT number FROM rooms WHERE owner = ?)"
        self._erase(theirs, owner)
        self._db.execute(f"DELETE FROM turns WHERE {theirs}", owner)
        self._db.execute("DELETE FROM rooms WHERE owner = ?", owner)

    def repeated_us(self, entry: bytes) -> int | None:
        """When an entry's fact was last said again, which leaves no trace in the entry."""
        said_us: int | None = self._db.value("SELECT said_us FROM repeats WHERE entry = ?", entry)
        return said_us

    def note_repeats(self, said_us: Mapping[bytes, int]) -> None:
        self._db.execute_many("REPLACE INTO repeats VALUES(?, ?)", said_us.items())

    def _erase(self, where: str, *values: object) -> None:
        self._db.mark_erasure()
        self._db.execute(f"DELETE FROM waiting_turns WHERE {where}", *values)
