"""One person's uploads, drafts, rooms and own part on the workspace. Nothing reads another's."""

from collections.abc import Iterable
from contextlib import suppress

from lorelog import lessons, limits
from lorelog.base.times import to_datetime
from lorelog.drafts.draft import Draft, DraftDecision, Evidence
from lorelog.drafts.table import DraftTable
from lorelog.engine.roster.access import ME, WORKSPACE
from lorelog.engine.store.database import Database
from lorelog.entries.entry import Entry
from lorelog.entries.reader import Reader
from lorelog.entries.writer import Writer
from lorelog.errors import InvalidInputError, NotAllowedError, NotFoundError
from lorelog.memory.internals import parts_of, store_of
from lorelog.memory.memory import Memory
from lorelog.sessions.records import Spooled, TokenUsage
from lorelog.workspace.account_table import AccountTable
from lorelog.workspace.requests import Suggestion, Upload
from lorelog.workspace.suggestions import EVALUATOR
from lorelog.workspace.turn_table import TurnTable


def namespace_of(person: bytes) -> str:
    """Where a person's own part is, among the workspace's `me` entries."""
    return person.hex()


class Account:
    def __init__(self, memory: Memory, db: Database, person: bytes) -> None:
        self._whole = memory
        self._own = Memory(parts_of(memory), embedder="keyword", namespace=namespace_of(person))
        self._store = store_of(memory)
        self._local = parts_of(memory).local
        self._db = db
        self._table = AccountTable(db)
        self._person = person
        self._prefix = f"{namespace_of(person)}/"

    def open(self, *, is_unread: bool = False) -> None:
        """Before anything of theirs is stored, so that it is found when they leave."""
        with self._db.write():
            self._table.set_unread(self._person, is_unread or self._table.is_unread(self._person))

    def take(self, device: bytes, uploads: Iterable[Upload]) -> None:
        """A session that went on after it was uploaded replaces its earlier self."""
        for upload in uploads:
            self.open(is_unread=any(call.summary for call in upload.calls))
            id = f"{self._prefix}{device.hex()[:16]}/{upload.id}"
            with self._local.db.write():
                self._store_upload(id, upload.masked())

    def evaluate(self) -> None:
        """Read their latest full uploads, if any is new and the month's quota allows."""
        quota = self._store.settings.read().workspace_quota
        month = f"{to_datetime(self._store.clock()):%Y-%m}"
        with self._db.read():
            is_spent = quota and self._table.evaluations(self._person, month) >= quota
            if is_spent or not self._table.is_unread(self._person):
                return
        theirs = self._whole.sessions.each(prefix=self._prefix, limit=limits.MAX_EVALUATED_SESSIONS)
        with suppress(NotAllowedError):  # Their list of drafts is full.
            lessons.evaluate(self._own, theirs)
        with self._db.write():
            self._table.count_evaluation(self._person, month)
            self._table.set_unread(self._person, False)

    def suggestions(self) -> list[Suggestion]:
        return list(map(_suggestion, self._own.drafts.pending()[: limits.MAX_OFFERED_DRAFTS]))

    def decide(self, verdicts: Iterable[DraftDecision]) -> None:
        drafts = self._own.drafts
        for verdict in verdicts:
            # Another of their computers may have decided first.
            with suppress(NotFoundError, InvalidInputError):
                if verdict.keep:
                    drafts.approve(verdict.id, text=verdict.text)
                else:
                    drafts.dismiss(verdict.id)

    def part(self, start: int) -> list[Entry]:
        """Newest first, and as many as one reply holds."""
        return self._own.list(scope=ME, limit=start + limits.MAX_OFFERED_DRAFTS)[start:]

    def forget_in_part(self, id: str) -> Entry:
        with suppress(NotFoundError):
            if (entry := self._own.get(id)).scope == ME:
                self._forget([entry])
                return entry
        raise NotFoundError("no lesson of yours has that id; see `lorelog workspace lessons`")

    def close(self, *, with_shared_lessons: bool = False) -> None:
        with self._db.write():  # first, so that another process draws nothing more from them
            TurnTable(self._db).remove_rooms_of(self._person)
        with self._whole.transaction():
            doomed = self._whole.matching(scope=ME, namespace=namespace_of(self._person))
            if with_shared_lessons:
                doomed += self._whole.matching(
                    scope=WORKSPACE, author=self._person.hex(), agent=EVALUATOR
                )
            self._forget(doomed)
        with self._local.db.write():
            for session in self._local.sessions.sessions(prefix=self._prefix):
                self._local.sessions.delete(session.id)
            DraftTable(self._local.db).discard_all_in(namespace_of(self._person))
        with self._db.write():
            self._table.remove(self._person)

    def _forget(self, entries: Iterable[Entry]) -> None:
        """Forget entries with this person's duplicates. Other people's duplicates stay."""
        store, ids = self._store, [bytes.fromhex(entry.id) for entry in entries]
        with self._whole.transaction():
            reader, devices = Reader(store, None), store.access().roster.devices
            rows = store.entries.with_ids(ids).values()
            same = (one for row in rows for one in reader.duplicates(row))
            own = (r for r in same if r.scope == ME or devices[r.device].person == self._person)
            Writer(store, reader).forget_exactly(own)

    def _store_upload(self, id: str, upload: Upload) -> None:
        table = self._local.sessions
        # Uploads expire by this time, so a member's fast clock must not put that off.
        finished_us = min(upload.finished_us, self._store.clock())
        table.delete(id)
        start = Spooled(upload.agent, id, "start", min(upload.started_us, finished_us))
        for edge in (start, Spooled(upload.agent, id, "end", finished_us)):
            table.note(edge, upload.repo, upload.branch)
        table.set_tokens(id, upload.tokens and TokenUsage(*upload.tokens), finished_us)
        for number, call in enumerate(upload.calls):
            event = Spooled(
                upload.agent,
                id,
                "tool",
                call.at_us,
                tool=call.tool,
                summary=call.summary,
                duration_ms=call.duration_ms,
                success=call.success,
            )
            table.add(f"{id}/{number}", event, None)


def _suggestion(draft: Draft) -> Suggestion:
    """Its sessions get back the ids that they have on their person's computer."""
    evidence = (Evidence(one.quote, str(one.session).split("/", 2)[-1]) for one in draft.evidence)
    return Suggestion(draft.id, str(draft.text), draft.details["repo"], tuple(evidence))
