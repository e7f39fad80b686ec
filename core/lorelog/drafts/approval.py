"""Writing what an approved draft asks for, with the powers of the person who approved it.

That person has read an agent's text, so the entry is confirmed too.
"""

from contextlib import suppress
from datetime import datetime
from typing import Any, cast

from lorelog.base.times import to_datetime
from lorelog.drafts.draft import (
    RETIRE,
    TEAM_DETAIL,
    Draft,
    Source,
)
from lorelog.engine.roster.access import ME
from lorelog.entries.content import EVIDENCE, Content
from lorelog.entries.entry import Entry
from lorelog.entries.reader import Reader
from lorelog.entries.retiring import Retiring
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.entries.writer import Changes, Writer
from lorelog.errors import NotAllowedError, NotFoundError


class Approval:
    def __init__(self, store: EntryStore, reader: Reader, writer: Writer) -> None:
        self._store = store
        self._reader = reader
        self._writer = writer
        self._retiring = Retiring(store, reader, writer)

    def remember(self, draft: Draft, scope: str, text: str | None) -> Entry:
        with self._store.writing():
            row = self._retiring.remember(*self.checked(draft, scope, text), agent=None)
            self._retiring.vouch_for([row])
            return self._reader.entries(self._reader.written([row.id]))[0]

    def checked(self, draft: Draft, scope: str, text: str | None) -> tuple[str, Content, list[Row]]:
        """The entry that a suggestion would become, as `checked_successor` gives it."""
        details: Any = draft.details | {"scope": scope}
        details.pop(TEAM_DETAIL, None)
        expiry = details.get("expires_at")
        if expiry and datetime.fromisoformat(expiry) <= to_datetime(self._store.clock()):
            raise NotAllowedError("it has expired while it waited; dismiss it")
        if scope != ME:  # It may have been drawn from a session in a never-share repository.
            self._writer.repos.require_sharing((None, one.session) for one in draft.evidence)
        if draft.source == Source.EXTRACTION and draft.evidence and scope == ME and text is None:
            details["metadata"] = details["metadata"] | {EVIDENCE: draft.evidence[0].quote}
        given = {"text": draft.text if text is None else text, **details}
        # An entry that was forgotten meanwhile needs no replacing.
        replaces = [id for id in given.pop("replaces", ()) if self._exists(id)]
        scope, content, old = self._retiring.checked_successor(given, replaces)
        if scope != ME:
            self._writer.repos.require_sharing([(content.repo, content.session)])
        return scope, content, old

    def change(self, entry: Entry, draft: Draft, text: str | None, asked_us: int) -> None:
        """Carry out a request to retire or edit an entry."""
        with self._store.writing():
            text, asked = draft.text if text is None else text, draft.details
            rows = self._reader.edited_with(self._reader.find(entry.id), text)
            if draft.kind == RETIRE:
                how = asked["reason"], asked["replaced_by"]
                self._retiring.retire(rows, self._retiring.checked_retirement(rows, *how, by={}))
            else:
                self._writer.edit(rows, text, cast(Changes, asked), asked_us)
                if text or asked.get("pinned"):
                    self._retiring.vouch_for(self._reader.written([row.id for row in rows]))

    def _exists(self, id: str) -> bool:
        with suppress(NotFoundError):
            return bool(self._reader.find(id))
        return False
