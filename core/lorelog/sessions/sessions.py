"""Looking at captured sessions, and forgetting them."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import batched

import msgspec

from lorelog import limits
from lorelog.base.encoding import prepared
from lorelog.base.prefixes import only_match
from lorelog.base.times import to_datetime
from lorelog.engine.roster.access import ME
from lorelog.entries.entry import Excerpt
from lorelog.entries.filters import Filter
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.errors import InvalidInputError, StoreError
from lorelog.sessions import contexts
from lorelog.sessions.authorship import prompts_by_others
from lorelog.sessions.deliveries import DeliveryTable
from lorelog.sessions.given import GivenTable
from lorelog.sessions.local_database import LocalDatabase
from lorelog.sessions.recorder import LAST_BRIEFING, Recorder
from lorelog.sessions.records import Backlog, Delivery, Session, SessionEvent, Spooled
from lorelog.sessions.table import ACTIVE_US
from lorelog.sessions.usage import count_tokens

_BATCH_SESSIONS = 8  # that one transaction erases
_MAX_SEARCHED_WORDS = 20  # Each costs a scan of all that is captured.


class Sessions:
    """An id may be cut to a unique prefix."""

    def __init__(
        self,
        store: EntryStore,
        local: LocalDatabase,
        on_forget: Callable[[Sequence[str]], None],
        other_stores: Callable[[], list[EntryStore]] = list,
    ) -> None:
        """`on_forget` erases what was drawn from sessions, in the transaction that erases them.

        `other_stores` are those of the other teams, whose entries sessions may have been given.
        """
        self._other_stores = other_stores
        self._store = store
        self._local = local
        self._on_forget = on_forget
        self._recorder = Recorder(store, local)

    def latest(self, limit: int | None = None, *, prefix: str = "") -> list[Session]:
        if not self._local.is_in_use:
            return []
        self.update(count_all=True)
        with self._local.db.read():
            return self._local.sessions.sessions(prefix=prefix, limit=min(limit or -1, sys.maxsize))

    def search(self, query: str, limit: int) -> list[Session]:
        """The latest that have every word in a prompt or reply, or in their agent or repository."""
        if not (query.strip() and self._local.is_in_use):
            return self.latest(limit)
        if len(words := set(query.split())) > _MAX_SEARCHED_WORDS:
            raise InvalidInputError(
                f"sessions are searched for at most {_MAX_SEARCHED_WORDS} words"
            )
        table, turns = self._local.sessions, self._local.turns
        with self._recorder.reading():
            found = (turns.sessions_containing(one).union(table.labelled(one)) for one in words)
            return table.with_ids(set.intersection(*found), limit)

    def first_prompt(self, session: str) -> str | None:
        """The first whose text is still stored, in the session with this whole id."""
        with self._local.db.read():
            first = self._local.sessions.first_prompt(session)
            return self._local.turns.text(first[0].turn) if first else None

    def backlog(self) -> Backlog:
        """The prompts that wait for an extractor."""
        if not self._local.is_in_use:
            return Backlog(0, None)
        with self._recorder.reading():
            return self._local.waiting.backlog()

    def get(self, id: str) -> tuple[Session, list[SessionEvent]]:
        self.update(count_all=True)
        with self._local.db.read():
            session = self._find(id)
            return session, self._events(session.id, with_text=True)

    def without_texts(self, id: str) -> tuple[Session, list[SessionEvent]] | None:
        """As `get`, but quickly, and for a whole id. None if the session is not captured."""
        if not self._local.is_in_use:
            return None
        with self._recorder.reading():
            found = [one for one in self._local.sessions.sessions(prefix=id) if one.id == id]
            return (found[0], self._events(id, with_text=False)) if found else None

    def deliveries(self, session: str) -> list[Delivery]:
        """What hooks gave to the session with this whole id, oldest first."""
        if not self._local.is_in_use:
            return []
        with self._recorder.reading():
            listed = DeliveryTable(self._local.db).of(session)
        ids = [bytes.fromhex(one.id) for one in listed if ":" not in one.id]
        rows = dict[str, Row]()
        for store in (self._store, *self._other_stores()):
            with store.reading():
                rows |= {id.hex(): row for id, row in store.entries.with_ids(ids).items()}
        found = []
        for at_us, id, changed_us, cue, file, subagent in listed:
            row = rows.get(id)
            text, has_changed = (row.text, row.changed_us != changed_us) if row else (None, False)
            at = to_datetime(at_us)
            found.append(Delivery(at, cue, file, subagent, id or None, text, has_changed))
        return found

    def each(
        self, limit: int | None = None, *, prefix: str = ""
    ) -> Iterator[tuple[Session, list[SessionEvent]]]:
        """Every session with its events, which have no text while `turns` is off."""
        with_text = self._store.settings.read().turns
        for session in self.latest(limit, prefix=prefix):
            with self._local.db.read():  # one at a time, so as not to hold up an erasure
                events = self._events(session.id, with_text=with_text)
                transcript = self._local.sessions.transcript_of(session.id)
            others = prompts_by_others(session.agent, transcript) if with_text else set()
            events = [replace(e, is_delegated=True) if e.text in others else e for e in events]
            yield session, events

    def forget(self, *ids: str) -> list[str]:
        """Erase sessions with their prompts, replies and drafts. Entries saved in them stay."""
        local = self._local
        self._recorder.absorb()
        with local.db.read():
            found = list(dict.fromkeys(self._find(id).id for id in ids))
        for some in batched(found, _BATCH_SESSIONS, strict=False):
            with local.db.write():
                self._on_forget(some)
                local.turns.erase(event.turn for id in some for event in local.sessions.events(id))
                for id in some:
                    local.sessions.delete(id)
                if (start := self._last_start()) and start.session in some:
                    local.db.set_meta(LAST_BRIEFING, None)
            for id in some:
                contexts.discard(str(self._store.home.folder), id)
        return found

    def update(self, *, count_all: bool = False) -> None:
        """Absorb new events. Tokens are counted for sessions that have ended, or for all."""
        local = self._local
        with suppress(StoreError):
            self._recorder.absorb(limits.ABSORB_WAIT_SECONDS)
            if local.is_in_use:
                with local.db.read():
                    uncounted = local.sessions.uncounted(only_ended=not count_all)
                for id, agent, transcript, last_us in uncounted:
                    tokens = count_tokens(agent, transcript)
                    with local.db.write(durable=False, patience_seconds=limits.ABSORB_WAIT_SECONDS):
                        local.sessions.set_tokens(id, tokens, last_us)

    def last_events(self) -> dict[str, datetime]:
        """When each agent was last heard from."""
        if not self._local.is_in_use:
            return {}
        with self._recorder.reading():
            return {a: to_datetime(at) for a, at in self._local.sessions.last_events().items()}

    def last_start(self) -> Spooled | None:
        """The latest start of a session that was given a memory block."""
        if not self._local.is_in_use:
            return None
        with self._recorder.reading():
            return self._last_start()

    def note_given(self, ids: Iterable[str]) -> None:
        """An agent has been given these entries. A busy or read-only home does not count that."""
        with suppress(StoreError), self._local.db.write(durable=False, patience_seconds=0.05):
            GivenTable(self._local.db).note(ids, self._store.clock(), needed=True)

    def last_given(self) -> dict[str, int]:
        """By id, when an agent here last got each entry, in a memory block or a reply."""
        if not self._local.is_in_use:
            return {}
        with self._recorder.reading():
            return GivenTable(self._local.db).last_times()

    def times_given(self, ids: Iterable[str]) -> dict[str, int]:
        """How often agents here have got each of these entries. Those never given are left out."""
        if not self._local.is_in_use:
            return {}
        with self._recorder.reading():
            return GivenTable(self._local.db).counts(ids)

    def current(self, agent: str, repo: str | None, started_in: str | None) -> str | None:
        """The session that a long-lived MCP server now serves, where that can be told."""
        if not self._local.is_in_use:
            return started_in
        with suppress(StoreError), self._recorder.reading():
            table = self._local.sessions
            if started_in and not table.has_ended(started_in):
                return started_in
            active = table.open_sessions(agent, repo, self._store.clock() - ACTIVE_US)
            return active[0] if len(active) == 1 else None
        return started_in

    def excerpts(self, query: str, only: Filter) -> list[Excerpt]:
        """Turns are personal, and have no tags, namespace or pin."""
        if only.scopes not in (None, (ME,)) or only.devices is not None:
            return []
        if not self._store.settings.read().turns:
            return []
        if not self._store.home.local_database.exists():
            return []  # The home cannot be written, so the spool has not been absorbed.
        return self._local.turns.search(query, only, self._store.clock())

    def _events(self, session: str, *, with_text: bool) -> list[SessionEvent]:
        return [
            SessionEvent(
                kind=event.kind,
                at=to_datetime(event.at_us),
                text=self._local.turns.text(event.turn) if with_text else None,
                tool=event.tool,
                summary=event.summary,
                duration_ms=event.duration_ms,
                success=None if event.success is None else bool(event.success),
                is_delegated=bool(event.is_delegated),
            )
            for event in self._local.sessions.events(session)
        ]

    def _last_start(self) -> Spooled | None:
        stored = self._local.db.get_meta(LAST_BRIEFING)
        return msgspec.json.decode(stored, type=prepared(Spooled)) if stored else None

    def _find(self, id: str) -> Session:
        found = self._local.sessions.sessions(prefix=id.encode(errors="replace").decode())
        found = [session for session in found if session.id == id] or found
        if_none = "no session has that id; see `lorelog sessions list`"
        return only_match(found, "session", id, if_none=if_none)
