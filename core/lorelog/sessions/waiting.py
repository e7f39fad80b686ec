"""Prompts that wait for extraction, in `local.db`. Once dealt with, a row is erased."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import msgspec

from lorelog.engine.store.database import Database
from lorelog.sessions.elapsed import STORED_NOW, is_older
from lorelog.sessions.records import DUPLICATE_HOOK_US, Backlog, Spooled

# A number is never used twice, so a process can tell whether the row that it read is still there.
SCHEMA = """
CREATE TABLE waiting(
    number INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL, at_us INTEGER NOT NULL,
    agent TEXT NOT NULL, repo TEXT, key TEXT, transcript TEXT, may_save INTEGER NOT NULL,
    asked BLOB, typed TEXT NOT NULL, failures INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX waiting_by_session ON waiting(session, at_us);
CREATE TRIGGER waiting_goes_with_its_session AFTER DELETE ON sessions
BEGIN DELETE FROM waiting WHERE session = old.id; END;
"""
_LAST_FAILURE = "extractor failure"
_COLUMNS = "number, session, at_us, agent, repo, key, transcript, may_save, asked, typed, failures"


class WaitingTurn(NamedTuple):
    """What was asked for, or else the rest: only that may have to wait for an endpoint."""

    number: int
    session: str
    at_us: int
    agent: str
    repo: str | None
    key: str | None
    transcript: str | None
    may_save: bool  # whether the mode was `auto` when it was typed
    asked_json: bytes | None
    typed: str
    failures: int

    @property
    def asked(self) -> list[str]:
        return msgspec.json.decode(self.asked_json or b"[]", type=list[str])


class WaitingTable:
    """All calls need an open transaction."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, event: Spooled, repo: str | None) -> None:
        parts: list[tuple[bytes | None, str]] = []
        parts += [(msgspec.json.encode(event.asked), "")] if event.asked else []
        parts += [(None, event.typed)] if event.typed else []
        for asked, typed in parts:
            self._db.execute(
                f"INSERT INTO waiting({_COLUMNS}, stored_us) "
                f"SELECT NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, 0, {STORED_NOW} "
                "WHERE NOT EXISTS(SELECT 1 FROM waiting "
                "WHERE session = ?1 AND at_us > ?2 - ?10 AND asked IS ?8 AND typed = ?9)",
                event.session, event.at_us, event.agent, repo, event.key, event.transcript,
                event.may_save, asked, typed, DUPLICATE_HOOK_US,
            )  # fmt: skip

    def holds(self, turn: WaitingTurn) -> bool:
        return bool(self._select("number = ?", turn.number))

    def requests(self) -> list[WaitingTurn]:
        return self._select("asked IS NOT NULL")

    def for_extractor(self) -> list[WaitingTurn]:
        """Oldest first, but one on which the extractor fails does not hold up the others."""
        return self._select("asked IS NULL ORDER BY failures, number")

    def between(self, session: str, low_us: int, high_us: int) -> list[WaitingTurn]:
        return self._select("session = ? AND at_us BETWEEN ? AND ?", session, low_us, high_us)

    def older_than(self, days: int) -> list[WaitingTurn]:
        return self._select(is_older("at_us", "?1"), days)

    def backlog(self) -> Backlog:
        select = "SELECT count(*), max(failures) FROM waiting WHERE asked IS NULL"
        [(count, failures)] = self._db.rows(select)
        return Backlog(count, self._db.get_meta(_LAST_FAILURE) if failures else None)

    def note_failure(self, turn: WaitingTurn, reason: str) -> None:
        self._db.set_meta(_LAST_FAILURE, reason)
        self._db.execute("UPDATE waiting SET failures = failures + 1 WHERE number = ?", turn.number)

    def discard(self, turns: Iterable[WaitingTurn]) -> None:
        for turn in turns:
            self._db.mark_erasure()
            self._db.execute("DELETE FROM waiting WHERE number = ?", turn.number)

    def discard_where(self, holds_a_copy: Callable[[str], bool]) -> None:
        turns = self._select("true")
        self.discard(turn for turn in turns if any(map(holds_a_copy, [*turn.asked, turn.typed])))

    def _select(self, where: str, *values: object) -> list[WaitingTurn]:
        rows = self._db.execute(f"SELECT {_COLUMNS} FROM waiting WHERE {where}", *values)
        return [WaitingTurn._make(row) for row in rows]
