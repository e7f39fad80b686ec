"""MemWal as a home's engine: chosen entries are mirrored there, and a recall asks it too."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Self, Unpack

from lorelog import Draft, Entry, InvalidInputError, Memory, NotAllowedError
from lorelog.drafts.draft import Source
from lorelog.engine.roster.access import ME, TEAM
from lorelog.engine.store.database import Database
from lorelog.entries.checks import Details, checked_entry
from lorelog.entries.filters import Filters
from lorelog.memory.internals import store_of
from lorelog.repos.never_share import NeverShare
from lorelog_replication.outside import memwal
from lorelog_replication.outside.blending import EngineHits, blend
from lorelog_replication.outside.consent import DISCLOSED, SINCE_US, TEAMMATES, MirrorConsent
from lorelog_replication.outside.following import origin_mark
from lorelog_replication.outside.interface import OutsideError, ThrottledError, pieces
from lorelog_replication.outside.memwal import MemWal, MemWalAccount
from lorelog_replication.outside.mirror import Mirror, state_path
from lorelog_replication.outside.state import MirrorState
from lorelog_replication.outside.uploader import US_PER_SECOND

BRIEF_SECONDS = 5.0  # for a request that a person or an agent is waiting on
_REST_SECONDS = 30  # after a failed search, in which recalls do not wait for MemWal again
_HITS_PER_RESULT = 3  # asked for, since filters and tombstones drop some
_VERIFIED_AMONG = 10  # hits
_DOWN_US, _DOWN = "down until", "down because"
_NEVER_US = 2**62


@dataclass(frozen=True)
class EngineCheck:
    entry: Entry
    is_retrievable: bool


class Engine:
    """It keeps the settings that it was opened under, so open one for each piece of work."""

    def __init__(self, memory: Memory, call_seconds: float = 60.0) -> None:
        self._memory, self._store = memory, store_of(memory)
        self.account = MemWalAccount.configured(self._store.settings.read())
        self.memwal = MemWal(self.account, call_seconds)
        self._open()

    def close(self) -> None:
        self.mirror.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def disclosure(self) -> str:
        """To be shown when it is turned on, and otherwise until `is_disclosed`."""
        return (
            f"MemWal's relayer at {self.account.url} sees the text of the entries that go there, "
            "and your recall queries. It cannot delete: what you forget or edit stays there."
        )

    def is_current(self) -> bool:
        """False once it has been turned off or its consent has changed. Then it sends no more."""
        return self._terms(self._db) == self._opened_under

    def note_disclosure(self) -> None:
        with self._db.write():
            self._db.set_meta(DISCLOSED, True)

    def turn_on(
        self, *, personal: bool = False, teammates: bool = False, history: bool = False
    ) -> None:
        """Send this person's team entries from now on, and whatever else is named."""
        with self._db.write():
            self._db.set_meta(SINCE_US, 0 if history else self._store.clock())
            self._db.set_meta(TEAMMATES, teammates)
            self.note_disclosure()
        self._store.settings.set("engine_personal", self._recipient if personal else None)
        self._store.settings.set("engine", "memwal")
        self.close()
        self._open()

    def recall(
        self,
        query: str,
        *,
        limit: int = 10,
        max_distance: float | None = None,
        project: str | os.PathLike[str] | None = None,
        **filters: Unpack[Filters],
    ) -> EngineHits:
        """As `Memory.recall`, with MemWal's hits. Without them, `notice` says why."""
        if max_distance is not None and not max_distance > 0:
            raise InvalidInputError("the maximum distance must be above 0")
        local = self._memory.recall(query, limit=limit, project=project, **filters)
        kept = self.consent.reason_to_keep(query, filters, NeverShare(self._store), project)
        now_us = self._store.clock()
        with self._db.read():
            down = self._db.get_meta(_DOWN) if (self._db.get_meta(_DOWN_US) or 0) > now_us else None
        if not (reason := kept or down):
            try:
                found = self.mirror.search(query, limit * _HITS_PER_RESULT, **filters)
                return blend(local, found, limit, max_distance, self._is_mirrored)
            except OutsideError as error:
                with self._db.write(durable=False):
                    self._db.set_meta(_DOWN, reason := str(error))
                    self._db.set_meta(_DOWN_US, now_us + _REST_SECONDS * US_PER_SECOND)
        hits = blend(local, [], limit, None, self._is_mirrored)
        hits.notice = "; ".join(filter(None, (f"MemWal was left out: {reason}", local.notice)))
        return hits

    def blob_ids(self, entry: Entry) -> list[str]:
        """Of the entry's present text. It asks only if a write has yet to be confirmed."""
        copies = self.mirror.copies_of(entry.id)
        if any(copy.ticket and not (copy.outside_id or copy.unwanted) for copy in copies):
            self.mirror.hurry()
            self.mirror.sync(BRIEF_SECONDS)
        return [str(copy.outside_id) for copy in self.mirror.copies_of(entry.id) if copy.is_held]

    def analyze(
        self, text: str, *, save: bool = False, **details: Unpack[Details]
    ) -> list[Draft | Entry]:
        """Have MemWal find the facts in a text. They become drafts or, with `save`, entries."""
        given = {"text": text, **details}
        scope, content = checked_entry(given, self._store.clock(), lambda _: None)
        if len(text.encode()) > memwal.MAX_TEXT_BYTES:
            raise InvalidInputError("MemWal analyzes at most 64 KiB; split the text")
        if scope == ME and not self.consent.personal:
            raise NotAllowedError(
                "MemWal keeps what it finds, and may not have personal entries; "
                "add --team, or run `lorelog engine on --include-me`"
            )
        if scope not in (ME, TEAM):
            raise NotAllowedError("a workspace's entries do not go to MemWal; use another scope")
        if scope == TEAM:
            self._memory.check_sharing(content.repo)
        if self._memory.repos.describe().never_share or NeverShare(self._store).on(content.repo):
            raise NotAllowedError(
                f"{content.repo or 'this folder'} is marked never-share; nothing was sent"
            )
        kept = (self._keep(fact, save, details) for fact in self.memwal.analyze(text))
        return [one for one in kept if one]

    def verify(
        self, limit: int, *, resend: bool = False, on_throttle: Callable[[float], None] = time.sleep
    ) -> Iterator[EngineCheck]:
        """Search for each of the newest mirrored texts, at one request each."""
        self.mirror.status()
        with self._db.read():
            copies = self.mirror.state.held(limit)
        for copy in copies:
            for entry in self._memory.among(ids=[copy.entry.hex()], all_namespaces=True):
                text = pieces(entry.text, memwal.MAX_TEXT_BYTES)[max(copy.piece, 0)]
                is_there = self._finds(text, on_throttle)
                if resend and not is_there:
                    with self._db.write():
                        self.mirror.state.redo(copy)
                yield EngineCheck(entry, is_there)

    @property
    def _recipient(self) -> str:
        return f"{self.account.url} {self.account.id}"

    def _open(self) -> None:
        settings = self._store.settings.read()
        with closing(MirrorState(state_path(self._memory, self.memwal.name)).db) as db, db.write():
            self.is_disclosed = bool(db.get_meta(DISCLOSED))
            if db.get_meta(SINCE_US) is None and settings.engine == "memwal":
                db.set_meta(SINCE_US, self._store.clock())
            self._opened_under = self._terms(db)
        _, self.consent = self._opened_under
        self.mirror = Mirror(
            self._memory,
            self.memwal,
            self._chooses,
            choice=repr(self.consent),
            is_current=self.is_current,
        )
        self._db = self.mirror.state.db

    def _terms(self, db: Database) -> tuple[str, MirrorConsent]:
        """The engine that the home has now, and what it may be sent."""
        settings = self._store.settings.read()
        with db.read():
            since_us, teammates = db.get_meta(SINCE_US), bool(db.get_meta(TEAMMATES))
        return settings.engine, MirrorConsent(
            personal=settings.engine_personal == self._recipient,
            teammates=teammates,
            since_us=_NEVER_US if since_us is None else since_us,
            never_share=settings.never_share,
        )

    def _finds(self, text: str, on_throttle: Callable[[float], None]) -> bool:
        try:
            records = self.memwal.search(text, _VERIFIED_AMONG)
        except ThrottledError as error:
            on_throttle(error.wait_seconds)
            records = self.memwal.search(text, _VERIFIED_AMONG)
        return any(record.text == text for record in records)

    def _chooses(self, entry: Entry) -> bool:
        """The mirror asks within its transactions."""
        id = bytes.fromhex(entry.id)
        if not (self.consent.is_recent(entry) or self._was_accepted(id)):
            return False
        row = self._store.entries.with_id(id)
        is_mine = row is not None and self._store.access().is_mine(row.device)
        return self.consent.covers(entry, NeverShare(self._store), is_mine=is_mine)

    def _was_accepted(self, id: bytes) -> bool:
        """Then it is kept current, whatever its age. What only waited needs the present consent."""
        copies = self.mirror.state.of_entry(id)
        return any(copy.outside_id or (copy.ticket and not copy.unwanted) for copy in copies)

    def _is_mirrored(self, entry: Entry) -> bool:
        return any(copy.is_held for copy in self.mirror.copies_of(entry.id))

    def _keep(self, fact: memwal.MemWalFact, save: bool, details: Details) -> Draft | Entry | None:
        details = {"agent": "MemWal", **details}
        if fact.ticket:
            details["metadata"] = {
                **(details.get("metadata") or {}),
                **origin_mark(fact.ticket, fact.text),
            }
        try:
            if save:
                return self._memory.remember(fact.text, **details)
            return self._memory.drafts.suggest(fact.text, Source.EXTRACTION, **details)
        except InvalidInputError:  # One fact that cannot be kept does not cost the others.
            return None
