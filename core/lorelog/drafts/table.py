"""Drafts in `local.db`, and the hashes that keep a decided suggestion from being made again."""

from collections.abc import Collection, Iterable, Iterator
from hashlib import sha256
from typing import Any, NamedTuple

import msgspec

from lorelog import limits
from lorelog.base.encoding import prepared
from lorelog.drafts.draft import DraftDecision, Evidence, Source
from lorelog.drafts.likeness import mark_of
from lorelog.engine.store.database import Database

SCHEMA = """
CREATE TABLE drafts(
    id TEXT PRIMARY KEY, kind TEXT NOT NULL, source TEXT NOT NULL, entry BLOB, seen TEXT, text TEXT,
    details BLOB NOT NULL, evidence BLOB NOT NULL, created_us INTEGER NOT NULL, mark BLOB NOT NULL,
    namespace TEXT NOT NULL
);
CREATE INDEX drafts_by_mark ON drafts(mark);
CREATE TABLE dismissals(mark BLOB, namespace TEXT, PRIMARY KEY(mark, namespace)) WITHOUT ROWID;
CREATE TABLE verdicts(id TEXT PRIMARY KEY, keep INTEGER NOT NULL, text TEXT) WITHOUT ROWID;
CREATE TABLE grounds(name TEXT PRIMARY KEY) WITHOUT ROWID;
"""


class StoredDraft(NamedTuple):
    id: str
    kind: str
    source: str
    entry: bytes | None
    seen: str | None  # stands for the entry's latest version and duplicates when it was asked
    text: str | None
    details_json: bytes
    evidence_json: bytes
    created_us: int
    mark: bytes  # equal for drafts that ask the same
    namespace: str  # or empty

    @property
    def details(self) -> dict[str, Any]:
        return msgspec.json.decode(self.details_json, type=dict[str, Any])

    @property
    def evidence(self) -> tuple[Evidence, ...]:
        return msgspec.json.decode(self.evidence_json, type=prepared(tuple[Evidence, ...]))

    def texts(self) -> Iterator[str]:
        """Each place in it where an entry may be quoted."""
        yield from _strings([self.text, *map(self.details.get, ("metadata", "reason"))])
        yield from (one.quote for one in self.evidence)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)


class DraftTable:
    """All calls need an open transaction."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> list[StoredDraft]:
        return self._select("true")

    def starting_with(self, prefix: str) -> list[StoredDraft]:
        return self._select("id BETWEEN ?1 AND ?1 || 'g'", prefix)

    def with_mark(self, mark: bytes) -> list[StoredDraft]:
        return self._select("mark = ?", mark)

    def from_source(self, source: Source) -> list[StoredDraft]:
        return self._select("source = ?", source)

    def count(self, namespace: str = "") -> int:
        return int(self._db.value("SELECT count(*) FROM drafts WHERE namespace = ?", namespace))

    def add(self, draft: StoredDraft) -> None:
        self._db.execute("INSERT INTO drafts VALUES(?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", *draft)

    def set_details(self, draft: StoredDraft) -> None:
        self._db.mark_erasure()
        self._db.execute("UPDATE drafts SET details = ? WHERE id = ?", draft.details_json, draft.id)

    def discard(self, drafts: Iterable[StoredDraft]) -> None:
        for draft in drafts:
            self._db.mark_erasure()
            self._db.execute("DELETE FROM drafts WHERE id = ?", draft.id)

    def asked_by_file(self) -> set[bytes]:
        """The entries whose lines were removed from the memory file."""
        return set(self._db.column("SELECT entry FROM drafts WHERE source = ?", Source.FILE))

    def withdraw_for_file(self, entries: Collection[bytes]) -> None:
        self.discard(d for d in self.from_source(Source.FILE) if d.entry in entries)

    def discard_all_in(self, namespace: str) -> None:
        self._db.mark_erasure()
        for table in ("drafts", "dismissals"):
            self._db.execute(f"DELETE FROM {table} WHERE namespace = ?", namespace)

    def clear(self) -> None:
        self._db.mark_erasure()
        self._db.execute("DELETE FROM drafts; DELETE FROM dismissals; DELETE FROM grounds")

    def is_dismissed(self, draft: StoredDraft) -> bool:
        where = "mark = ? AND namespace = ?"
        return bool(
            self._db.value(f"SELECT 1 FROM dismissals WHERE {where}", draft.mark, draft.namespace)
        )

    def note_dismissal(self, draft: StoredDraft) -> None:
        self._db.execute("REPLACE INTO dismissals VALUES(?, ?)", draft.mark, draft.namespace)

    def erase_dismissals(self, texts: Iterable[str], namespace: str) -> None:
        """A dismissal keeps a hash of its text, which must go when that text is forgotten."""
        if self._db.value("SELECT 1 FROM dismissals LIMIT 1"):
            for mark in map(mark_of, texts):
                deletion = "DELETE FROM dismissals WHERE mark = ? AND namespace = ? RETURNING 1"
                if self._db.rows(deletion, mark, namespace):
                    self._db.mark_erasure()

    def verdicts(self) -> list[DraftDecision]:
        rows = self._db.execute("SELECT * FROM verdicts LIMIT ?", limits.MAX_OFFERED_DRAFTS)
        return [DraftDecision(id, bool(keep), text) for id, keep, text in rows]

    def add_verdict(self, verdict: DraftDecision) -> None:
        self._db.execute(
            "REPLACE INTO verdicts VALUES(?, ?, ?)", verdict.id, verdict.keep, verdict.text
        )

    def discard_verdicts(self, verdicts: Iterable[DraftDecision]) -> None:
        for verdict in verdicts:
            self._db.mark_erasure()
            self._db.execute("DELETE FROM verdicts WHERE id = ?", verdict.id)

    @staticmethod
    def ground_of(session: str) -> str:
        """It is noted when the session is forgotten, so that its transcript is never read."""
        return sha256(f"session {session}".encode(errors="replace")).hexdigest()[:32]

    def has_any_ground(self, names: Collection[str]) -> bool:
        return any(self._db.value("SELECT 1 FROM grounds WHERE name = ?", name) for name in names)

    def note_grounds(self, names: Collection[str]) -> None:
        self._db.execute_many("REPLACE INTO grounds VALUES(?)", ((name,) for name in names))

    def _select(self, where: str, *values: object) -> list[StoredDraft]:
        rows = self._db.execute(f"SELECT * FROM drafts WHERE {where} ORDER BY rowid", *values)
        return [StoredDraft._make(row) for row in rows]
