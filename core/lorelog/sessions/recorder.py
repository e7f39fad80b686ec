"""Absorbing the spool into `local.db`, each event once, and erasing what must not stay there."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import batched, chain
from typing import TYPE_CHECKING

import msgspec

from lorelog import limits
from lorelog.base import git, system
from lorelog.base.encoding import prepared
from lorelog.entries.store import EntryStore, Erased
from lorelog.errors import StoreError
from lorelog.repos.marks import Marks
from lorelog.sessions.capture import GIVEN, OWN_CALL, REPLY, START, TOOL, WRITE_CALLS
from lorelog.sessions.deliveries import DeliveryTable
from lorelog.sessions.given import GivenTable
from lorelog.sessions.local_database import LocalDatabase
from lorelog.sessions.records import DUPLICATE_HOOK_US, Spooled
from lorelog.sessions.table import Stored
from lorelog.settings import Settings

if TYPE_CHECKING:  # It is slow to import, and only a forget needs it.
    from lorelog.sessions.copies import Copies

LAST_BRIEFING = "last briefing"

_BATCH_EVENTS = 256  # per transaction
_SECOND_US = 10**6
_CALL_US = 30 * _SECOND_US  # The hook for a write runs within this of the write.
FORGET_CALL = f"{OWN_CALL} forget"


class Recorder:
    def __init__(self, store: EntryStore, local: LocalDatabase) -> None:
        self._store = store
        self._local = local

    def absorb(self, patience_seconds: float = limits.LOCK_WAIT_SECONDS) -> None:
        """Take in the spool, and erase the turns that are too old to keep."""
        if self._local.is_in_use:
            with system.explained(self._store.home.folder):
                self._absorb(self._store.settings.read(), self._store.clock(), patience_seconds)
            if self._local.db.erasure_pending:
                with self._local.db.write(patience_seconds=patience_seconds):
                    pass  # Any write finishes an erasure that a reader delayed.

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A transaction that sees every event so far, unless the home cannot be written now."""
        with suppress(StoreError):
            self.absorb(limits.ABSORB_WAIT_SECONDS)
        with self._local.db.read():
            yield

    def _absorb(self, settings: Settings, now_us: int, patience_seconds: float) -> None:
        """A spool file is deleted after the commit. Its name is stored, so it counts only once."""
        local, spool = self._local, self._local.spool
        names_around = cache(git.names_around)
        is_private = cache(Marks(settings.never_share, None).at)
        no_capture = Marks(settings.no_capture, None)

        def take(name: str, event: Spooled) -> None:
            repo = event.repo or next(iter(names_around(event.cwd) if event.cwd else ()), None)
            if not no_capture.on(repo):
                self._take(name, event, repo, settings)
            folders = [*filter(None, (event.cwd, *event.other_folders))]
            repos = filter(None, (repo, *chain.from_iterable(map(names_around, folders))))
            local.sessions.note_repos(event.session, repos)
            if any(map(is_private, folders)):  # even if marked under another name
                local.sessions.never_upload(event.session)

        names = spool.waiting()
        for batch in batched(names, _BATCH_EVENTS, strict=False):
            with local.db.write(patience_seconds=patience_seconds):
                for name in batch:
                    event = _parsed(spool.read(name))
                    if event and not local.sessions.has_absorbed(name):
                        take(name, event)
            for name in batch:
                spool.discard(name)
            self._index_some(patience_seconds)
        self._index_some(patience_seconds)  # An upgrade or a repair leaves all to be indexed.
        local.sessions.elapsed.note_clock(now_us, patience_seconds)
        self._erase_old_turns(patience_seconds)

    def erase_copies(self, erased: Erased, copies: Copies) -> None:
        """Erase texts wherever they were captured, and the turns in which they were saved.

        Needs a write transaction. A workspace keeps each person's entries in a namespace, and their
        sessions under ids that start with it. There, a forget leaves other people's sessions alone.
        """
        local, access = self._local, self._store.access()
        own, namespaces = access.identity.device, list(erased.texts_by_namespace)
        for edit in (one.edit for one in erased.revisions if one.header.log.device == own):
            if session := edit.session or self.session_that_wrote(edit.agent, edit.edited_us):
                self._erase_turn(session, edit.edited_us)
        local.turns.erase_copies(copies)
        owner = namespaces[0] if access.is_workspace(own) and len(namespaces) == 1 else ""
        summaries = local.sessions.summaries(local.sessions.runs.suspects(copies), prefix=owner)
        local.sessions.set_summaries(
            [(n, new) for n, old in summaries if (new := copies.erased_from_turn(old)) != old]
        )
        local.waiting.discard_where(lambda text: copies.erased_from(text) != text)

    def _erase_old_turns(self, patience_seconds: float) -> None:
        local, days = self._local, limits.TURN_LIFETIME_DAYS
        while True:
            with local.db.read():
                old = local.sessions.with_turns_older_than(days, _BATCH_EVENTS)
                stale = local.waiting.older_than(days)
            if old or stale:
                with local.db.write(patience_seconds=patience_seconds):
                    local.turns.erase(event.turn for event in old)
                    local.sessions.drop_turns(old)
                    local.waiting.discard(stale)
            if len(old) < _BATCH_EVENTS:
                return

    def _index_some(self, patience_seconds: float) -> None:
        local = self._local
        with local.db.read():
            due = [index for index in (local.turns.runs, local.sessions.runs) if index.is_due]
        if due:
            with local.db.write(durable=False, patience_seconds=patience_seconds):
                for index in due:
                    index.advance(_BATCH_EVENTS)

    def _erase_turn(self, session: str, moment_us: int) -> None:
        local = self._local
        if events := local.sessions.turn_at(session, moment_us):
            local.turns.erase(event.turn for event in events)
            began_us = min(event.at_us for event in events)
            local.waiting.discard(local.waiting.between(session, began_us, moment_us))

    def _take(self, name: str, event: Spooled, repo: str | None, settings: Settings) -> None:
        if event.kind == GIVEN:
            self._note_given(event, event.given)
            return
        if not self._is_repeat(event):
            self._record(name, event, repo, settings)
        if event.briefing is not None:
            self._local.db.set_meta(LAST_BRIEFING, msgspec.json.encode(event))
            facts = (one for one in event.briefing if ":" not in one[0])  # and not instructions
            self._note_given(event, [(*fact, START, None) for fact in facts])
        # With `turns` off, a prompt that closely follows another is taken for its repeat.
        self._local.waiting.add(event, repo)

    def _note_given(
        self, event: Spooled, given: Sequence[tuple[str, int, str, str | None]]
    ) -> None:
        new = DeliveryTable(self._local.db).add(event, given)
        entries = (id for id in new if id and ":" not in id)  # and not sections of documents
        GivenTable(self._local.db).note(entries, event.at_us, needed=event.kind == GIVEN)

    def _record(self, name: str, event: Spooled, repo: str | None, settings: Settings) -> None:
        local = self._local
        is_new = not local.sessions.latest(event.session)
        branch = git.branch_at(event.cwd) if is_new and event.cwd and event.kind != START else None
        home_repo = local.sessions.note(event, repo, event.branch or branch)
        # A turn that forgets an entry is likely to say what that was, before and after.
        if event.summary == FORGET_CALL:
            self._erase_turn(event.session, event.at_us)
        so_far = local.sessions.turn_at(event.session, event.at_us) if event.kind == REPLY else []
        is_kept = settings.turns and not any(earlier.summary == FORGET_CALL for earlier in so_far)
        text = event.text if is_kept else None
        turn = local.turns.add(event, text, repo or home_repo) if text else None
        local.sessions.add(name, event, turn)

    def _is_repeat(self, event: Spooled) -> bool:
        table = self._local.sessions
        same_key = table.with_key(event.session, event.key) if event.key else []
        # Without an id from the host, only an event that directly follows its like is a repeat.
        recent = [
            last
            for last in table.latest(event.session)
            if not (last.key and event.key) and event.at_us - last.at_us < DUPLICATE_HOOK_US
        ]
        return any(self._is_alike(stored, event) for stored in (*same_key, *recent))

    def _is_alike(self, stored: Stored, event: Spooled) -> bool:
        if stored.kind != event.kind:
            return False
        if event.kind == TOOL:
            # Cursor may name a tool differently to each set of hooks. Gemini CLI's key is only a
            # time, which calls that run side by side can share.
            same_call = bool(stored.key and event.key) and event.agent != "gemini"
            return same_call or (stored.tool, stored.summary) == (event.tool, event.summary)
        return self._local.turns.text(stored.turn) in (event.text, None)

    def session_that_wrote(
        self, agent: str | None, at_us: int, calls: Sequence[str] = WRITE_CALLS
    ) -> str | None:
        """Where an MCP server could not tell its session: that of the agent's next call to it."""
        if agent is None:
            return None
        near = self._local.sessions.between(agent, at_us, at_us + _CALL_US)
        return next((event.session for event in near if event.summary in calls), None)


def _parsed(text: str) -> Spooled | None:
    try:
        return msgspec.json.decode(text, type=prepared(Spooled))
    except msgspec.DecodeError:
        return None  # Another process has absorbed it, or its hook was killed.
