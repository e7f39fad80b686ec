"""Making drafts, and deciding on them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from hashlib import sha256
from typing import Any, Protocol, Unpack

import msgspec

from lorelog import limits
from lorelog.base.prefixes import only_match
from lorelog.base.times import to_datetime
from lorelog.drafts.approval import Approval
from lorelog.drafts.draft import (
    FORGET,
    REMEMBER,
    RETIRE,
    TEAM_DETAIL,
    Draft,
    DraftDecision,
    Evidence,
    Refusal,
    Source,
)
from lorelog.drafts.erasure import sessions_of
from lorelog.drafts.likeness import mark_of, restatement
from lorelog.drafts.table import DraftTable, StoredDraft
from lorelog.engine.roster.access import ME, SHARED, TEAM, WORKSPACE
from lorelog.entries.checks import Details, checked_entry, checked_repo, details_of
from lorelog.entries.content import Content
from lorelog.entries.derivation import content_key_of
from lorelog.entries.entry import Entry
from lorelog.entries.reader import Reader
from lorelog.entries.retiring import Retiring
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.entries.writer import Writer
from lorelog.errors import InvalidInputError, NotAllowedError, NotFoundError, StoreError
from lorelog.sessions.capture import cut_turn
from lorelog.sessions.local_database import LocalDatabase


class FileWatch(Protocol):
    """The memory file, which must be read before a decision and rewritten after it."""

    def look(self, *, force: bool = False) -> None: ...


class Drafts:
    """An id may be cut to a unique prefix."""

    def __init__(
        self,
        store: EntryStore,
        local: LocalDatabase,
        reader: Reader,
        writer: Writer,
        *,
        file: FileWatch,
        tend: Callable[[], None],
    ) -> None:
        """`tend` takes in the memory file and captured prompts, which may both add drafts."""
        self._store, self._local = store, local
        self._reader, self._writer = reader, writer
        self._retiring = Retiring(store, reader, writer)
        self._approval = Approval(store, reader, writer)
        self._file, self._tend = file, tend

    @property
    def _table(self) -> DraftTable:
        return DraftTable(self._local.db)

    def pending(self) -> list[Draft]:
        """Oldest first. Like entries, those in a namespace are listed only if it is asked for."""
        with suppress(StoreError):
            self._tend()
        if not self._local.is_in_use:
            return []
        with self._local.db.read():
            stored = self._table.all()
        return [d for one in stored if (d := self._shown(one)) and self._is_listed(d)]

    def get(self, id: str) -> Draft:
        return self._find(id)[1]

    def suggest(
        self,
        text: str,
        source: Source,
        *,
        evidence: Iterable[Evidence] = (),
        grounds: Collection[str] = (),
        id: str | None = None,
        replaces: Iterable[str] | str | None = None,
        team: str | None = None,
        **details: Unpack[Details],
    ) -> Draft | None:
        """None if it is remembered already, or was dismissed and the user does not ask again.

        `grounds` name what it was drawn from. Nothing is drawn from one of them a second time,
        whatever becomes of the draft, so a name must say nothing of the text. `id` is for a copy.
        `team` is the one that it is made in, on a computer that is in several.
        """
        self._file.look()
        with self._store.reading():
            given = {"text": text, **details}
            scope, content, old = self._retiring.checked_successor(given, replaces)
        given_repo, content = content.repo, self._reader.with_current_name(content)
        quotes = [Evidence(cut_turn(one.quote), one.session) for one in evidence]
        replaced = {"replaces": [row.id.hex() for row in old]} if old else {}
        asked = {**details_of(scope, content), **replaced}
        if team:  # The name must decide the team later, whatever aliases this one has by then.
            asked |= {"repo": given_repo} if given_repo else {TEAM_DETAIL: team}
        new = self._new(REMEMBER, source, text, asked, mark_of(text))
        new = new._replace(
            id=id or new.id, evidence_json=msgspec.json.encode(quotes[: limits.MAX_EVIDENCE])
        )
        is_held, table = not old and self._is_held(content), self._table
        with self._local.db.write():
            is_asked_now = source == Source.PROMPT and not grounds  # A past prompt has grounds.
            is_unwanted = table.is_dismissed(new) and not is_asked_now
            is_needless = is_held or is_unwanted or table.has_any_ground(grounds)
            table.note_grounds(grounds)
            stored = None if is_needless else self._kept(new)
        return stored and self._shown(stored)

    def request(
        self, kind: str, entry: bytes, text: str | None, changes: Mapping[str, Any], source: Source
    ) -> Draft:
        """Ask to edit, retire or forget an entry. The caller has checked what it asks."""
        seen = self._version(entry)
        asked = msgspec.json.encode((kind, seen, text, changes), order="sorted")
        new = self._new(kind, source, text, changes, sha256(asked).digest())
        with self._local.db.write():
            stored = self._kept(new._replace(entry=entry, seen=seen))
        return self.get(stored.id)

    def request_forgets(self, entries: Iterable[bytes]) -> int:
        """Ask, for the memory file, to forget as many as there is room for. Returns how many."""
        asked = 0
        with self._store.reading(), self._local.db.write(), suppress(NotAllowedError):
            for entry in entries:
                self.request(FORGET, entry, None, {}, Source.FILE)
                asked += 1
        return asked

    def check_approval(self, draft: Draft, *, team: bool = False) -> str:
        """Refuse a suggestion as `approve` would, or name the team whose home would store it."""
        with self._store.reading():
            self._approval.checked(draft, _scope(draft, team), None)
        return self._store.home.team

    def sessions_of(self, draft: Draft) -> list[str]:
        """The captured sessions that it was made in or quotes. Forgetting one discards it."""
        with self._local.db.read():
            stored = self._table.starting_with(draft.id)
            ids = {id for one in stored for id in sessions_of(self._store, self._local, one)}
            return sorted(filter(self._local.sessions.has, ids))

    def approve(self, id: str, *, team: bool = False, text: str | None = None) -> Draft:
        """A suggestion becomes personal unless `team`. `text` is a better wording of it.

        One from the workspace goes to the person's own part there, or with `team` to its members.
        """
        stored, draft = self._find(id)
        if draft.kind in (FORGET, RETIRE) and text is not None:
            raise InvalidInputError(
                f"it asks to {draft.kind} the entry, so it takes no text; "
                "to keep the entry in other words, dismiss it and use `lorelog edit`"
            )
        is_copy = draft.source == Source.WORKSPACE
        if is_copy and not team:
            if text is not None:
                checked_entry({"text": text}, 0, self._reader.namespace)
            if text and len(text) > limits.MAX_LESSON_CHARS:
                raise InvalidInputError(
                    f"a lesson has at most {limits.MAX_LESSON_CHARS:,} characters"
                )
        elif draft.entry is None:
            draft = replace(draft, entry=self._approval.remember(draft, _scope(draft, team), text))
        elif draft.is_stale:
            raise NotAllowedError(
                "the entry has changed since this was asked; dismiss it, and edit or forget the "
                "entry yourself if that is still right"
            )
        elif draft.kind == FORGET:
            with self._store.writing():
                self._writer.forget(self._rows([draft]))
        else:
            self._approval.change(draft.entry, draft, text, stored.created_us)
            draft = replace(draft, entry=self._entry(draft.entry.id))
        with self._local.db.write():
            self._table.discard([stored])
            if is_copy:
                self._table.add_verdict(DraftDecision(draft.id, not team, None if team else text))
        self._file.look()
        return draft

    def approve_each(
        self, drafts: Iterable[Draft], *, team: bool = False, text: str | None = None
    ) -> Iterator[Draft | Refusal]:
        """One that is refused holds up no other. One that has become needless is passed over."""
        forgets, others = list[Draft](), list[Draft]()
        for draft in drafts:
            (forgets if draft.kind == FORGET and text is None else others).append(draft)
        self._file.look()
        # Each forget searches all that is captured and rewrites the memory file, so they go as one.
        with self._store.writing() if forgets else nullcontext():
            due = {draft.id: draft for draft in self._still_waiting(forgets) if not draft.is_stale}
            refused = self._refused_forgets(due.values())
            due = {id: draft for id, draft in due.items() if id not in refused}
            if due:
                self._writer.forget(self._rows(due.values()))
        self._file.look()
        yield from due.values()
        yield from refused.values()
        decided = due.keys() | refused.keys()
        for draft in (*(draft for draft in forgets if draft.id not in decided), *others):
            try:
                with suppress(NotFoundError):
                    yield self.approve(draft.id, team=team, text=text)
            except (InvalidInputError, NotAllowedError) as error:
                yield Refusal(draft, str(error))

    def grant_pins(self, entries: Collection[bytes]) -> None:
        """Approve the requests that ask only for these entries to be pinned."""
        if not self._local.is_in_use:
            return
        with self._local.db.read():
            asked = [one for one in self._table.all() if one.entry in entries and not one.text]
        for draft in filter(None, map(self._shown, asked)):
            wanted = {name for name, value in draft.details.items() if value}
            if wanted - {"agent", "session"} == {"pinned"} and not draft.is_stale:
                self.approve(draft.id)

    def dismiss(self, id: str) -> Draft:
        draft = self.get(id)
        self.dismiss_each([draft])
        return draft

    def dismiss_each(self, drafts: Collection[Draft]) -> None:
        if not drafts:
            return
        table = self._table
        with self._local.db.write():
            found = [one for draft in drafts for one in table.starting_with(draft.id)]
            table.discard(found)
            for stored in found:
                if stored.kind == REMEMBER:
                    table.note_dismissal(stored)
                if stored.source == Source.WORKSPACE:
                    table.add_verdict(DraftDecision(stored.id, keep=False))
        if any(draft.source == Source.FILE for draft in drafts):
            self._file.look(force=True)  # Their lines come back.

    def settle(self, saved: str, details: Details) -> None:
        """An agent has saved a text: drop the draft made from the prompt that asked for it."""
        self._tend()  # The prompt may still be in the spool.
        if self._reader.namespace(details.get("namespace")) or not self._local.is_in_use:
            return  # No later session would be told of an entry in a namespace.
        table, session, repo = self._table, details.get("session"), details.get("repo")
        with self._local.db.read():
            shares = {
                draft: restatement(saved, draft.text or "")
                for draft in table.from_source(Source.PROMPT)
                if session in (None, draft.details.get("session"))
                if session or checked_repo(repo) in (None, draft.details.get("repo"))
            }
        if best := max(shares.values(), default=0):
            with self._local.db.write():
                table.discard(draft for draft, share in shares.items() if share == best)

    def _is_listed(self, draft: Draft) -> bool:
        """The memory file shows every namespace, so its requests must be found without one."""
        namespace = draft.entry.namespace if draft.entry else draft.details.get("namespace")
        return draft.source == Source.FILE or self._reader.sees(namespace)

    def _refused_forgets(self, drafts: Collection[Draft]) -> dict[str, Refusal]:
        """If too many of these are for teammates' entries, none of those is carried out."""
        check = self._writer.check_forget
        try:
            if drafts:
                check(self._rows(drafts))
        except NotAllowedError as error:
            return {d.id: Refusal(d, str(error)) for d in drafts if check(self._rows([d]))}
        return {}

    def _still_waiting(self, drafts: Iterable[Draft]) -> Iterator[Draft]:
        for draft in drafts:
            with suppress(NotFoundError):
                yield self.get(draft.id)

    def _entry(self, id: str) -> Entry:
        with self._store.reading():
            return self._reader.entries([self._reader.find(id)])[0]

    def _rows(self, drafts: Iterable[Draft]) -> list[Row]:
        """The entries that requests are about, with their duplicates."""
        ids = (draft.entry.id for draft in drafts if draft.entry)
        return self._writer.to_forget(map(self._reader.find, ids))

    def _new(
        self, kind: str, source: Source, text: str | None, details: Mapping[str, Any], mark: bytes
    ) -> StoredDraft:
        id, now = self._store.replica.random(16).hex(), self._store.clock()
        encoded, namespace = msgspec.json.encode(details), details.get("namespace") or ""
        return StoredDraft(id, kind, source, None, None, text, encoded, b"[]", now, mark, namespace)

    def _kept(self, new: StoredDraft) -> StoredDraft:
        """Asking for the same thing again gives the same draft, with an agent's latest details."""
        table = self._table
        for same in table.with_mark(new.mark):
            if _place(same) == _place(new):
                if new.kind == REMEMBER and new.source == Source.AGENT:
                    is_own = same.source == Source.AGENT  # To another's it can only add.
                    given = {name: v for name, v in new.details.items() if v or is_own}
                    same = same._replace(details_json=msgspec.json.encode(same.details | given))
                    table.set_details(same)
                return same
        if table.count(new.namespace) >= limits.MAX_DRAFTS:
            raise NotAllowedError(
                f"{limits.MAX_DRAFTS:,} drafts wait already; decide on some with `lorelog drafts`"
            )
        table.add(new)
        return new

    def _is_held(self, content: Content) -> bool:
        now, anywhere = self._store.clock(), msgspec.structs.replace(content, repo=None)
        keys = (content_key_of(s, one) for s in (ME, *SHARED) for one in (content, anywhere))
        with self._store.reading():
            rows = [row for key in keys for row in self._store.entries.with_content_key(key)]
        return any(row.text == content.text and not row.has_expired(now) for row in rows)

    def _version(self, entry: bytes) -> str:
        """Changes when it is edited, or said again, since a request would apply to that too."""
        with self._store.reading():
            row = self._reader.find(entry.hex())
            duplicates, latest = self._reader.duplicates(row), self._reader.history(row)[-1]
        ids = [latest.id.encode(), *(duplicate.id for duplicate in duplicates)]
        return sha256(b"".join(ids)).hexdigest()

    def _find(self, id: str) -> tuple[StoredDraft, Draft]:
        if not isinstance(id, str):
            raise InvalidInputError("a draft's id must be a string")
        self._file.look()  # A line that was put back withdraws its request.
        prefix, stored = id.strip().lower(), []
        if self._local.is_in_use and prefix.isascii():
            with self._local.db.read():
                stored = self._table.starting_with(prefix)
        found = [(one, draft) for one in stored if (draft := self._shown(one))]
        if_none = "no draft has that id; see `lorelog drafts`"
        return only_match(found, "draft", prefix, if_none=if_none)

    def _shown(self, stored: StoredDraft) -> Draft | None:
        """None for one that is outside this memory's namespace, or whose entry has gone."""
        details, entry = stored.details, None
        if stored.entry:
            try:
                entry = self._entry(stored.entry.hex())
            except NotFoundError:
                return None
        elif self._reader.namespace(None) not in (None, stored.namespace):
            return None
        return Draft(
            id=stored.id,
            kind=stored.kind,
            source=Source(stored.source),
            text=stored.text,
            details=details,
            evidence=stored.evidence,
            entry=entry,
            is_stale=bool(stored.entry and stored.seen != self._version(stored.entry)),
            agent=details.get("agent"),
            created_at=to_datetime(stored.created_us),
        )


def _scope(draft: Draft, for_team: bool) -> str:
    return ME if not for_team else WORKSPACE if draft.source == Source.WORKSPACE else TEAM


def _place(draft: StoredDraft) -> tuple[object, ...]:
    """Where it would go if approved."""
    return draft.namespace, draft.details.get("repo"), draft.source == Source.WORKSPACE
