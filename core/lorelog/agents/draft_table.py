"""Drafts in `local.db`: what an agent has asked for, and its person has not decided on."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import msgspec

from lorelog.store.database import Database

SCHEMA = """
CREATE TABLE drafts(
    id TEXT PRIMARY KEY, kind TEXT NOT NULL, entry BLOB NOT NULL, text TEXT, changes BLOB NOT NULL,
    seen TEXT NOT NULL, agent TEXT, created_us INTEGER NOT NULL
);
"""


class StoredDraft(NamedTuple):
    id: str
    kind: str
    entry: bytes
    text: str | None
    changes: bytes  # JSON
    seen: str  # the id of the entry's latest version when it was asked
    agent: str | None
    created_us: int

    def decoded_changes(self) -> Any:
        return msgspec.json.decode(self.changes)


class DraftTable:
    """All calls need an open transaction."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> list[StoredDraft]:
        return [StoredDraft._make(row) for row in self._db.execute("SELECT * FROM drafts")]

    def add(self, draft: StoredDraft) -> None:
        self._db.execute("INSERT INTO drafts VALUES(?, ?, ?, ?, ?, ?, ?, ?)", *draft)

    def discard(self, id: str) -> None:
        self._db.mark_erasure()
        self._db.execute("DELETE FROM drafts WHERE id = ?", id)

    def discard_about(self, entries: Iterable[bytes]) -> None:
        gone = set(entries)
        for draft in self.all():
            if draft.entry in gone:
                self.discard(draft.id)

    def discard_where(self, holds_a_copy: Callable[[str], bool]) -> None:
        for draft in self.all():
            if draft.text and holds_a_copy(draft.text):
                self.discard(draft.id)
