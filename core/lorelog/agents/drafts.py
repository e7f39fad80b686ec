"""Requests to edit or forget a teammate's entry. They stay on this computer until decided."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

import msgspec

from lorelog import limits
from lorelog.agents.draft_table import StoredDraft
from lorelog.entries.entry import Entry
from lorelog.entries.writer import Changes
from lorelog.errors import NotAllowedError, NotFoundError
from lorelog.prefixes import only_match
from lorelog.times import to_datetime

if TYPE_CHECKING:
    from lorelog.memory import Memory

EDIT, FORGET = "edit", "forget"


@dataclass(frozen=True)
class Draft:
    id: str
    kind: str
    entry: Entry  # as it is now
    text: str | None  # what an edit would make it
    changes: dict[str, Any]
    is_stale: bool  # whether the entry has changed since it was asked
    agent: str | None
    created_at: datetime


class Drafts:
    def __init__(self, memory: "Memory") -> None:
        self._memory = memory
        self._local = memory.replica.local

    def pending(self) -> list[Draft]:
        """Oldest first."""
        if not self._local.is_in_use:
            return []
        with self._local.db.read():
            stored = self._local.drafts.all()
        return [draft for one in stored if (draft := self._shown(one))]

    def request(self, kind: str, entry: bytes, text: str | None, changes: Changes) -> Draft:
        """Asking for the same thing again gives the same draft. The caller has checked it."""
        replica, table = self._memory.replica, self._local.drafts
        encoded = msgspec.json.encode(changes, order="sorted")
        id, agent = replica.random(16).hex(), changes.get("agent")
        new = StoredDraft(
            id, kind, entry, text, encoded, self._version(entry), agent, replica.clock()
        )
        with self._local.db.write():
            waiting = table.all()
            stored = next((draft for draft in waiting if draft[1:6] == new[1:6]), new)
            if stored is new:
                if len(waiting) >= limits.MAX_DRAFTS:
                    raise NotAllowedError("too many requests wait already; see `lorelog drafts`")
                table.add(new)
        return self._find(stored.id)

    def approve(self, id: str) -> Draft:
        draft = self._find(id)
        if draft.is_stale:
            raise NotAllowedError(
                "the entry has changed since this was asked; dismiss it, and edit or forget the "
                "entry yourself if that is still right"
            )
        if draft.kind == FORGET:
            self._memory.forget(draft.entry.id)
        else:
            self._memory.edit(draft.entry.id, draft.text, **draft.changes)
        return self._discard(draft)

    def dismiss(self, id: str) -> Draft:
        return self._discard(self._find(id))

    def _version(self, entry: bytes) -> str:
        return self._memory.history(entry.hex())[-1].id

    def _discard(self, draft: Draft) -> Draft:
        with self._local.db.write():
            self._local.drafts.discard(draft.id)
        return draft

    def _find(self, id: str) -> Draft:
        prefix = id.strip().lower()
        found = [draft for draft in self.pending() if draft.id.startswith(prefix)]
        return only_match(
            found, "draft", prefix, if_none="no draft has that id; see `lorelog drafts`"
        )

    def _shown(self, stored: StoredDraft) -> Draft | None:
        try:
            entry = self._memory.get(stored.entry.hex())
        except NotFoundError:
            return None
        changes, at = stored.decoded_changes(), to_datetime(stored.created_us)
        is_stale = stored.seen != self._version(stored.entry)
        return Draft(
            stored.id, stored.kind, entry, stored.text, changes, is_stale, stored.agent, at
        )
