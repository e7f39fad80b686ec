"""An agent's power over what is remembered: its own person's entries, one at a time.

For a teammate's entry it can only leave a draft, and with the `agent_drafts` setting for any write.
This prevents accidents; it is no boundary.
"""

from contextlib import suppress
from typing import TYPE_CHECKING, Unpack

from lorelog.agents.caller import Outcome
from lorelog.base.times import iso_or_none
from lorelog.drafts.draft import EDIT, FORGET, Draft, Source
from lorelog.engine.roster.access import TEAM
from lorelog.entries.checks import Details, checked_expiry, checked_tags
from lorelog.entries.entry import Entry
from lorelog.entries.reader import Reader
from lorelog.entries.table import Row
from lorelog.entries.writer import Changes, Writer
from lorelog.errors import StoreError

if TYPE_CHECKING:
    from lorelog.memory.memory import Memory


class AgentAccess:
    def __init__(self, memory: "Memory", reader: Reader, writer: Writer) -> None:
        self._memory = memory
        self._store = memory.store
        self._reader = reader
        self._writer = writer
        self._drafts = memory.drafts

    def remember(self, text: str, **details: Unpack[Details]) -> Entry | Draft | None:
        """None for a draft that is not needed, as `Drafts.suggest` has it."""
        if details.get("scope") == TEAM:  # A draft could be approved from another folder.
            self._writer.repos.require_sharing()
        if self._store.settings.read().agent_drafts:
            saved: Entry | Draft | None = self._drafts.suggest(text, Source.AGENT, **details)
        else:
            saved = self._memory.remember(text, **details)
        # The agent's draft may be the very card on which the user asked.
        if saved and not (isinstance(saved, Draft) and saved.source == Source.PROMPT):
            with suppress(StoreError):  # It is saved, whatever becomes of that card.
                self._drafts.settle(text, details)
        return saved

    def edit(self, id: str, text: str | None = None, **changes: Unpack[Changes]) -> Outcome:
        with self._store.writing():
            own, other = self._duplicates(id)
            self._writer.edit(own, text, changes)
            needed = other and self._writer.checked_edit(other, text, changes)
        request = None
        if other and needed:
            settled = self._settled(changes)
            request = self._drafts.request(EDIT, other.id, text, settled, Source.AGENT)
        return Outcome([row.id.hex() for row in own], request)

    def forget(self, id: str, *, agent: str | None = None, session: str | None = None) -> Outcome:
        with self._store.writing():
            own, other = self._duplicates(id)
            gone = self._writer.forget_exactly(own)
        request = other and self._drafts.request(
            FORGET, other.id, None, {"agent": agent, "session": session}, Source.AGENT
        )
        return Outcome([one.hex() for one in gone], request)

    def _duplicates(self, id: str) -> tuple[list[Row], Row | None]:
        """The copies of an entry that the agent may change, and one that it may not, if any."""
        access, duplicates = self._store.access(), self._reader.duplicates(self._reader.find(id))
        is_trusted = not self._store.settings.read().agent_drafts
        own = [row for row in duplicates if is_trusted and access.is_mine(row.device)]
        others = [row for row in duplicates if row not in own]
        # A request shows a teammate's copy if there is one, since approving it reaches that too.
        return own, min(others, key=lambda row: access.is_mine(row.device), default=None)

    def _settled(self, changes: Changes) -> Changes:
        """As they can be stored, and will mean the same on the day that they are approved."""
        settled = changes.copy()
        settled["tags"] = checked_tags(changes.get("tags"))
        settled["untag"] = checked_tags(changes.get("untag"))
        if "expires_at" in changes:
            expires_us = checked_expiry(changes["expires_at"], self._store.clock())
            settled["expires_at"] = iso_or_none(expires_us)
        return settled
