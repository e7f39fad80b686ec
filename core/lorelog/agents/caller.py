"""Changing entries, with the powers of whoever calls: a person or an agent.

A person's changes take effect at once. An agent may change its own person's entries, one at a time,
and may retire anyone's, since that loses nothing. To edit or forget a teammate's entry, or to pin,
unpin or make global one of the team's, it can only leave a draft. With the `agent_drafts` setting,
that holds for any write. This prevents accidents. It is no security boundary, since an agent could
claim to be a person.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Unpack, cast

from lorelog import limits
from lorelog.base.times import iso_or_none
from lorelog.engine.roster.access import ME, SHARED, TEAM
from lorelog.entries.bulk import Bulk
from lorelog.entries.checks import (
    Details,
    checked_expiry,
    checked_paths,
    checked_switch,
    checked_tags,
)
from lorelog.entries.entry import Entry
from lorelog.entries.reader import Reader
from lorelog.entries.retiring import Retiring
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.entries.writer import Changes, Writer
from lorelog.errors import NotAllowedError, StoreError

if TYPE_CHECKING:  # A person's writes make no drafts, so they start sooner without these.
    from lorelog.drafts.draft import Draft
    from lorelog.drafts.drafts import Drafts

Ids = Iterable[str] | str | None


class Outcome(NamedTuple):
    """Both are set when part of an agent's change is made, and the rest waits for a person."""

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
        present: Callable[[list[Entry]], list[Entry]],
        expect: Callable[[str], None],
        agent: str | None,
    ) -> None:
        """`present` adds to entries what only the caller's folder can tell. `expect` is told the
        text of a new entry before it is written."""
        self._store = store
        self._reader = reader
        self._writer = writer
        self._retiring = Retiring(store, reader, writer)
        self._transaction = transaction
        self._bulk = Bulk(store, reader, writer, transaction)
        self._drafts = drafts
        self._present, self._expect = present, expect
        self._agent = agent

    def remember(
        self, text: str, *, replaces: Ids = None, **details: Unpack[Details]
    ) -> Entry | Draft | None:
        """None for a draft that is not needed, as `Drafts.suggest` decides."""
        if not self._agent:
            return self.save(text, replaces, details)
        from lorelog.drafts.draft import Draft, Source

        details["agent"] = details.get("agent") or self._agent
        if details.get("scope") == TEAM:  # A draft could be approved from another folder.
            self._writer.repos.require_sharing()
        saved: Entry | Draft | None
        if self._needs_drafts or self._is_others_key(details):
            saved = self._drafts().suggest(text, Source.AGENT, replaces=replaces, **details)
        elif checked_switch("pinned", details.get("pinned")) and details.get("scope") in SHARED:
            saved = self.save(text, replaces, details | {"pinned": False})
            if not saved.pinned:
                self._request(bytes.fromhex(saved.id), {"pinned": True}, saved.agent, saved.session)
        else:
            saved = self.save(text, replaces, details)
        # If the user's prompt asked for this fact, the draft made from it is no longer needed,
        # unless `suggest` returned that very draft.
        if saved and not (isinstance(saved, Draft) and saved.source == Source.PROMPT):
            with suppress(StoreError):  # The fact is saved, even if that draft stays.
                self._drafts().settle(text, details)
        return saved

    def save(self, text: str, replaces: Ids, details: Details) -> Entry:
        """The step of `remember` that writes."""
        self._expect(text)
        with self._transaction():
            checked = self._retiring.checked_successor({"text": text, **details}, replaces)
            row = self._retiring.remember(*checked, self._agent and details.get("agent"))
            saved = self._reader.entries([row])
        return self._present(saved)[0]

    def edit(self, id: str, text: str | None = None, **changes: Unpack[Changes]) -> Outcome:
        """Duplicates get the same edit, or the old text would show again."""
        if self._agent:
            changes["agent"] = changes.get("agent") or self._agent
        with self._transaction():
            allowed, other = self._divided(self._reader.edited_with(self._reader.find(id), text))
            pins = [row for row in allowed if changes.get("pinned") and not row.pinned]
            held = _for_a_person(allowed, changes) if self._agent else {}
            at_once = cast(Changes, {name: v for name, v in changes.items() if name not in held})
            is_changed = self._writer.edit(allowed, text, at_once) or not held
            if not changes.get("agent"):  # A person who pins an agent's entry stands behind it.
                self._retiring.vouch_for(self._reader.written([row.id for row in pins]))
            needed = other and self._writer.checked_edit(other, text, changes)
        request = None
        if other and needed:
            from lorelog.drafts.draft import EDIT, Source

            settled = self._settled(changes)
            request = self._drafts().request(EDIT, other.id, text, settled, Source.AGENT)
        elif held:
            request = self._request(
                allowed[-1].id, held, changes.get("agent"), changes.get("session")
            )
        return Outcome([row.id.hex() for row in allowed if is_changed], request)

    def retire(
        self,
        *ids: str,
        reason: str | None = None,
        replaced_by: str | None = None,
        agent: str | None = None,
        session: str | None = None,
    ) -> Outcome:
        """An entry that is pinned or confirmed is then disputed, if the caller is an agent."""
        if len(ids) > (1 if self._agent and self._needs_drafts else limits.MAX_RETIRED_BY_AGENT):
            require_person(self._agent, "retire in bulk")
        by = {"agent": self._agent and (agent or self._agent), "session": session}
        select = partial(self._reader.find_each, ids)

        def check(rows: list[Row]) -> None:
            self._retiring.require_changeable(rows, new_text=bool(reason))
            with self._store.reading():
                self._retiring.checked_retirement(rows, reason, replaced_by, by)

        def retire(rows: list[Row]) -> list[str]:
            body = self._retiring.checked_retirement(rows, reason, replaced_by, by)
            self._retiring.retire(rows, body)
            return [row.id.hex() for row in rows]

        if not (ids and self._agent and self._needs_drafts):
            return Outcome(self._bulk.change(len(ids), select, check, retire), None)
        with self._transaction():
            retirement = self._retiring.checked_retirement(
                rows := select(), reason, replaced_by, by
            )
        from lorelog.drafts.draft import RETIRE, Source

        successor = retirement.successor and retirement.successor.hex()
        asked = by | {"reason": retirement.reason, "replaced_by": successor}
        return Outcome([], self._drafts().request(RETIRE, rows[0].id, None, asked, Source.AGENT))

    def check_forget(self, *ids: str) -> list[Entry]:
        """The entries by teammates that `forget` would erase. An agent's erases none."""
        with self._store.reading():
            return self._reader.entries(self._writer.check_forget(self._to_forget(ids)[0]))

    def forget(self, *ids: str, agent: str | None = None, session: str | None = None) -> Outcome:
        agent, other = agent or self._agent, None

        def select() -> list[Row]:
            nonlocal other
            allowed, other = self._to_forget(ids)
            return allowed

        gone = self._bulk.forget(len(ids), select, agent)
        request = None
        if other:
            from lorelog.drafts.draft import FORGET, Source

            by = {"agent": agent, "session": session}
            request = self._drafts().request(FORGET, other.id, None, by, Source.AGENT)
        return Outcome([one.hex() for one in gone], request)

    @property
    def _needs_drafts(self) -> bool:
        return self._store.settings.read().agent_drafts

    def _is_others_key(self, details: Details) -> bool:
        """Whether writing this would overwrite a teammate's entry, or unpin one of the team's."""
        if (key := details.get("key")) is None:
            return False
        with self._store.reading():
            where = details.get("scope") or ME, details.get("namespace"), details.get("repo")
            if not (row := self._reader.with_key(key, *where)):
                return False
            is_pinned = bool(row.pinned) and row.scope in SHARED
            return is_pinned or not self._store.access().is_mine(row.device)

    def _request(
        self, entry: bytes, changes: Mapping[str, object], agent: str | None, session: str | None
    ) -> Draft:
        from lorelog.drafts.draft import EDIT, Source

        asked = {**changes, "agent": agent, "session": session}
        return self._drafts().request(EDIT, entry, None, asked, Source.AGENT)

    def _to_forget(self, ids: Sequence[str]) -> tuple[list[Row], Row | None]:
        if len(ids) != 1:
            require_person(self._agent, "forget in bulk")
        return self._divided(self._writer.to_forget(map(self._reader.find, ids)))

    def _divided(self, copies: list[Row]) -> tuple[list[Row], Row | None]:
        """The entries that the caller may change, and one that it may not."""
        if not self._agent:
            return copies, None
        access = self._store.access()
        own = [] if self._needs_drafts else [row for row in copies if access.is_mine(row.device)]
        others = [row for row in copies if row not in own]
        # A request shows a teammate's copy if there is one, since approving it reaches that too.
        return own, min(others, key=lambda row: access.is_mine(row.device), default=None)

    def _settled(self, changes: Changes) -> Changes:
        """The changes in a form that can be stored, and means the same on the day of approval."""
        settled = changes.copy()
        settled["tags"] = checked_tags(changes.get("tags"))
        settled["untag"] = checked_tags(changes.get("untag"))
        if changes.get("paths") or changes.get("unpath"):
            settled["paths"] = checked_paths(changes.get("paths"))
            settled["unpath"] = checked_paths(changes.get("unpath"))
        if "expires_at" in changes:
            expires_us = checked_expiry(changes["expires_at"], self._store.clock())
            settled["expires_at"] = iso_or_none(expires_us)
        return settled


def _for_a_person(rows: list[Row], changes: Changes) -> dict[str, object]:
    """The part of an agent's edit that would change what opens every teammate's sessions."""
    held: dict[str, object] = {}
    for row in (row for row in rows if row.scope in SHARED):
        pinned = changes.get("pinned")
        if pinned is not None and checked_switch("pinned", pinned) != bool(row.pinned):
            held["pinned"] = bool(pinned)
        if row.repo and "repo" in changes and not changes["repo"]:
            held["repo"] = None
    return held
