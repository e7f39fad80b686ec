"""`remember`, `edit` and `forget`, with the powers of whoever calls: a person or an agent.

A person's changes take effect at once. An agent may change its own person's entries, one at a time.
For a teammate's entry it can only leave a draft, and with the `agent_drafts` setting for any write.
This prevents accidents. It is no security boundary, since an agent could claim to be a person.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING, NamedTuple, Unpack

from lorelog.base.times import iso_or_none
from lorelog.engine.roster.access import TEAM
from lorelog.entries.checks import Details, checked_entry, checked_expiry, checked_tags
from lorelog.entries.entry import Entry
from lorelog.entries.reader import Reader
from lorelog.entries.store import EntryStore
from lorelog.entries.table import Row
from lorelog.entries.writer import Changes, Writer
from lorelog.errors import NotAllowedError, StoreError

if TYPE_CHECKING:  # A person's writes make no drafts, so they start sooner without these.
    from lorelog.drafts.draft import Draft
    from lorelog.drafts.drafts import Drafts


class Outcome(NamedTuple):
    """Both are set when an agent changes a text that is its person's and also a teammate's."""

    done: list[str]  # the ids of the entries that were changed
    request: Draft | None


def require_person(agent: str | None, action: str) -> None:
    if agent:
        raise NotAllowedError(
            f"an agent ({agent}) cannot {action}; ask the user to do it in their own terminal"
        )


class Caller:
    def __init__(
        self,
        store: EntryStore,
        reader: Reader,
        writer: Writer,
        transaction: Callable[[], AbstractContextManager[None]],
        drafts: Callable[[], Drafts],
        agent: str | None,
    ) -> None:
        self._store = store
        self._reader = reader
        self._writer = writer
        self._transaction = transaction
        self._drafts = drafts
        self._agent = agent

    def remember(self, text: str, **details: Unpack[Details]) -> Entry | Draft | None:
        """None for a draft that is not needed, as `Drafts.suggest` decides."""
        if not self._agent:
            return self._save(text, details)
        from lorelog.drafts.draft import Draft, Source

        if details.get("scope") == TEAM:  # A draft could be approved from another folder.
            self._writer.repos.require_sharing()
        if self._store.settings.read().agent_drafts:
            saved: Entry | Draft | None = self._drafts().suggest(text, Source.AGENT, **details)
        else:
            saved = self._save(text, details)
        # If the user's prompt asked for this fact, the draft made from it is no longer needed,
        # unless `suggest` returned that very draft.
        if saved and not (isinstance(saved, Draft) and saved.source == Source.PROMPT):
            with suppress(StoreError):  # The fact is saved, even if that draft stays.
                self._drafts().settle(text, details)
        return saved

    def edit(self, id: str, text: str | None = None, **changes: Unpack[Changes]) -> Outcome:
        with self._transaction():
            allowed, other = self._copies([id])
            self._writer.edit(allowed, text, changes)
            needed = other and self._writer.checked_edit(other, text, changes)
        request = None
        if other and needed:
            from lorelog.drafts.draft import EDIT, Source

            settled = self._settled(changes)
            request = self._drafts().request(EDIT, other.id, text, settled, Source.AGENT)
        return Outcome([row.id.hex() for row in allowed], request)

    def check_forget(self, *ids: str) -> list[Entry]:
        """The entries by teammates that `forget` would erase. An agent's erases none."""
        with self._store.reading():
            return self._reader.entries(self._writer.check_forget(self._copies(ids)[0]))

    def forget(self, *ids: str, agent: str | None = None, session: str | None = None) -> Outcome:
        with self._transaction():
            allowed, other = self._copies(ids)
            gone = self._writer.forget(allowed)
        request = None
        if other:
            from lorelog.drafts.draft import FORGET, Source

            by: Changes = {"agent": agent, "session": session}
            request = self._drafts().request(FORGET, other.id, None, by, Source.AGENT)
        return Outcome([one.hex() for one in gone], request)

    def _save(self, text: str, details: Details) -> Entry:
        store = self._store
        checked = checked_entry({"text": text, **details}, store.clock(), self._reader.namespace)
        with self._transaction():
            [ref] = self._writer.remember([checked])
            store.catch_up()
            return self._reader.entries(store.entries.with_ids([ref.id]).values())[0]

    def _copies(self, ids: Sequence[str]) -> tuple[list[Row], Row | None]:
        """The entries and duplicates that the caller may change, and one that it may not."""
        if len(ids) != 1:
            require_person(self._agent, "forget in bulk")
        copies = self._writer.with_duplicates(map(self._reader.find, ids))
        if not self._agent:
            return copies, None
        access, is_trusted = self._store.access(), not self._store.settings.read().agent_drafts
        own = [row for row in copies if is_trusted and access.is_mine(row.device)]
        others = [row for row in copies if row not in own]
        # A request shows a teammate's copy if there is one, since approving it reaches that too.
        return own, min(others, key=lambda row: access.is_mine(row.device), default=None)

    def _settled(self, changes: Changes) -> Changes:
        """The changes in a form that can be stored, and means the same on the day of approval."""
        settled = changes.copy()
        settled["tags"] = checked_tags(changes.get("tags"))
        settled["untag"] = checked_tags(changes.get("untag"))
        if "expires_at" in changes:
            expires_us = checked_expiry(changes["expires_at"], self._store.clock())
            settled["expires_at"] = iso_or_none(expires_us)
        return settled
