"""Retiring, replacing, unretiring and confirming. All calls need the store's `writing()`.

`lifecycle` says what the operations mean. Like an edit, each applies to an entry's duplicates too.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from lorelog import limits
from lorelog.engine.log.operation import NewOperation
from lorelog.engine.roster.access import ME, WORKSPACE
from lorelog.entries import checks, lifecycle
from lorelog.entries.content import Content
from lorelog.entries.lifecycle import Retire, Unretire
from lorelog.entries.reader import Reader
from lorelog.entries.row import OpenRetirement, Row
from lorelog.entries.store import EntryStore
from lorelog.entries.successors import successors
from lorelog.entries.writer import Writer
from lorelog.errors import InvalidInputError, NotAllowedError, SecretError
from lorelog.secrets import find_secret_in

# Links cannot lead from one home to another, so such an original is retired with this reason.
SHARED_WITH_ANOTHER_TEAM = "It was shared with a team."


def copy_in_another_team(row: Row) -> bytes | None:
    """The id of the copy, if this personal entry was shared with a second team."""
    for one in row.retirement_list() if row.retired and row.scope == ME else ():
        if one.reason == SHARED_WITH_ANOTHER_TEAM and one.successor:
            return bytes.fromhex(one.successor)
    return None


class Retiring:
    def __init__(self, store: EntryStore, reader: Reader, writer: Writer) -> None:
        self._store = store
        self._reader = reader
        self._writer = writer

    def checked_successor(
        self, given: Mapping[str, Any], replaces: Iterable[str] | str | None
    ) -> tuple[str, Content, list[Row]]:
        """The scope and content of a new entry, and the entries that it replaces, if any.

        Where it is not told otherwise, it takes their repository, namespace and tags. But the team
        gets none of those from a personal entry, except for the repository that the caller is in.
        """
        old = self._reader.find_each(checks.checked_ids(replaces))
        given = dict(given)
        alike = [row for row in old if self._audience(row) == (given.get("scope") or ME)]
        if "repo" not in given and len(repos := {row.repo for row in old}) == 1:
            given["repo"] = repo = repos.pop()
            if repo and not alike and not self._writer.repos.is_here(repo):
                raise InvalidInputError(
                    f"{_short(old[0])} is about {repo}; say which repository the team is to get"
                )
        if alike:
            given["namespace"] = given.get("namespace") or alike[0].namespace
            tags = [tag for row in alike for tag in row.tag_list()][: limits.MAX_TAGS]
            given["tags"] = checks.checked_tags(given.get("tags")) or tags
        scope, content = checks.checked_entry(given, self._store.clock(), self._reader.namespace)
        repo = self._reader.current_name(content.repo) if content.repo and old else None
        for row in old:
            self.require_fit(row, scope, repo, content.namespace)
        return scope, content, old

    def remember(self, scope: str, content: Content, old: Sequence[Row], agent: str | None) -> Row:
        """Write an entry, and retire those that it replaces. `agent` is the caller, if one is."""
        copies = self._writer.with_duplicates(old)  # first, since the new text may be the same
        [ref] = self._writer.remember([(scope, content)])
        if copies := [row for row in copies if row.id != ref.id]:  # A key's entry keeps its id.
            self._retire(copies, Retire(self._store.clock(), agent, content.session, ref.id))
        return self._reader.written([ref.id])[0]

    def checked_retirement(
        self, rows: Sequence[Row], reason: object, replaced_by: str | None, by: Mapping[str, Any]
    ) -> Retire:
        """`by` has the agent and the session, if the caller is an agent."""
        agent, session = (checks.checked_label(name, by.get(name)) for name in ("agent", "session"))
        body = Retire(self._store.clock(), agent, session, reason=_checked_reason(reason))
        if rule := find_secret_in((body.reason, agent, session)):
            raise SecretError(rule)
        for row in rows[:1]:  # A draft could be approved from another folder.
            self._writer.repos.require_edit(row, row.repo, new_text=bool(body.reason))
        if replaced_by is None:
            return body
        successor = self._reader.find(replaced_by)
        if successor.retired:
            raise NotAllowedError(
                f"{_short(successor)} is retired itself, so it can replace nothing; "
                "unretire it first, or name the entry that holds now"
            )
        for row in rows:
            if row.content_key == successor.content_key:
                raise InvalidInputError("an entry cannot replace itself; name another")
            self.require_fit(row, self._audience(successor), successor.repo, successor.namespace)
        return replace(body, successor=successor.id, successor_existed=True)

    def retire(self, rows: Sequence[Row], body: Retire) -> None:
        """A person who names no successor of a disputed entry accepts those that were proposed.

        Each side of a dispute is retired with a link to the other. So if two people settle it in
        opposite ways, the links form a cycle, and both entries show again.
        """
        copies = self._writer.with_duplicates(rows)
        accepts = not (body.agent or body.successor)
        plain = []
        for row in copies:
            proposed = successors(self._store, row) if accepts and not row.retired else []
            proposed = [new for new in proposed if not new.retired]
            for new in proposed:
                self._retire([row], replace(body, successor=new.id, successor_existed=True))
            plain += [] if proposed else [row]
        self._retire(plain, body)

    def retire_for(self, successor: bytes, rows: Sequence[Row], body: Retire) -> None:
        """Retire personal entries in favour of an entry in another team's home."""
        self._object(self._writer.with_duplicates(rows), replace(body, successor=successor))

    def unretire(self, rows: Iterable[Row]) -> None:
        """It ends disputes too. The entries that were to replace these stay."""
        self._undo(self._writer.with_duplicates(rows), lambda _: True)

    def confirm(self, rows: Sequence[Row], along_with: Collection[int] = ()) -> None:
        """Confirming either side of a dispute settles it, and retires the other side.

        A proposal stays if it is more than an agent's word, or if other people get it.
        So does a side whose content key is in `along_with`, which the same call confirms.
        """
        require_current(rows)
        now, copies = self._store.clock(), self._writer.with_duplicates(rows)
        kept = {row.id for row in copies}
        losers = {
            old.id: (old, new)
            for old in self._store.entries.disputed()
            for new in successors(self._store, old)
            if new.id in kept
        }
        for old in copies:
            for new in successors(self._store, old):
                is_agents = new.last_agent and new.confirmed_us is None and not new.pinned
                if is_agents and not new.retired and self._audience(new) == self._audience(old):
                    losers[new.id] = new, old
        self.unretire(copies)
        self._append((row, lifecycle.confirmation(row.text, now)) for row in copies)
        for loser, winner in losers.values():
            if loser.id not in kept and loser.content_key not in along_with:
                self._retire([loser], Retire(now, successor=winner.id, successor_existed=True))

    def vouch_for(self, rows: Iterable[Row]) -> None:
        """Confirm what an agent wrote and a person has now seen, and leave any dispute open."""
        now, unconfirmed = self._store.clock(), (row for row in rows if row.confirmed_us is None)
        self._append((r, lifecycle.confirmation(r.text, now)) for r in unconfirmed if r.last_agent)

    def require_changeable(self, rows: Sequence[Row], *, new_text: bool = False) -> None:
        """Unlike the other calls, this needs no transaction."""
        for row in {(row.scope, row.repo): row for row in rows}.values():
            self._writer.repos.require_edit(row, row.repo, new_text=new_text)
        with self._store.db.read(), self._store.replica.runs.unchanging():
            for row in rows:
                self._reader.require_sound(row)

    def _retire(self, rows: Sequence[Row], body: Retire) -> None:
        self._object(rows, body)
        if rows and body.successor and not body.agent:
            self._back(body.successor, rows)

    def _object(self, rows: Sequence[Row], body: Retire) -> None:
        protected = {row.content_key for row in rows if lifecycle.is_protected(row)}
        self._append(
            (row, replace(body, is_dispute=bool(body.agent) and row.content_key in protected))
            for row in rows
            if _adds_to(row, body)
        )

    def _back(self, successor: bytes, old: Sequence[Row]) -> None:
        """A person's choice of a successor ends a dispute the other way, and passes on a pin."""
        [new] = self._reader.written([successor])
        ids = {row.id.hex() for row in old}
        self._undo([new], lambda one: one.on_cycle or one.successor in ids)
        if any(
            r.pinned and not r.retired and self._audience(r) == self._audience(new) for r in old
        ):
            self._writer.edit([new], None, {"pinned": True})

    def _undo(self, rows: Iterable[Row], is_meant: Callable[[OpenRetirement], bool]) -> None:
        now = self._store.clock()
        meant = ((row, [*filter(is_meant, row.retirement_list())]) for row in rows)
        self._append(
            (row, Unretire(now, tuple(bytes.fromhex(one.id) for one in some)))
            for row, some in meant
            if some
        )

    def _append(self, bodies: Iterable[tuple[Row, lifecycle.Body]]) -> None:
        by_scope, bodies = defaultdict[bytes, list[NewOperation]](list), list(bodies)
        has_text = any(isinstance(body, Retire) and body.reason for _, body in bodies)
        self.require_changeable([row for row, _ in bodies], new_text=has_text)
        for row, body in bodies:
            scope, ref = self._reader.ref(row)
            by_scope[scope].append(lifecycle.operation(body, ref))
        for scope, operations in by_scope.items():
            self._store.replica.append(scope, operations)

    def _audience(self, row: Row) -> str:
        """An entry from an earlier network reaches nobody here, like a personal one."""
        return row.scope if self._writer.is_shared(row) else ME

    def require_fit(self, old: Row, scope: str, repo: str | None, namespace: str | None) -> None:
        """Whoever loses the old entry must get the new one."""
        audience = self._audience(old)
        if audience != ME and scope in (ME, WORKSPACE) and scope != audience:
            raise NotAllowedError(
                f"{_short(old)} is the {audience}'s, and they would not see what replaces it; "
                "make the new entry the team's too (--team), or retire the old one by itself"
            )
        if namespace != old.namespace:
            raise NotAllowedError(f"{_short(old)} is in another namespace; retire it by itself")
        if repo not in (None, old.repo):
            raise NotAllowedError(
                f"{_short(old)} holds {f'in {old.repo}' if old.repo else 'everywhere'}, where its "
                f"replacement in {repo} would not show; file the new entry there too, or globally"
            )


def require_current(rows: Iterable[Row]) -> None:
    if retired := next((row for row in rows if row.retired), None):
        raise NotAllowedError(f"{_short(retired)} is retired; `lorelog unretire` it first")


def _adds_to(row: Row, body: Retire) -> bool:
    """Retiring again changes nothing, and nor does making the same objection again."""
    successor = body.successor and body.successor.hex()
    same = [one for one in row.retirement_list() if successor in (None, one.successor)]
    if row.retired:
        return not same
    return not (body.agent and any(one.reason == body.reason for one in same))


def _checked_reason(reason: object) -> str:
    if not isinstance(reason, str | None):
        raise InvalidInputError("the reason must be a string")
    if len(reason := (reason or "").strip()) > limits.MAX_REASON_TO_RETIRE_CHARS:
        raise InvalidInputError(
            f"a reason has at most {limits.MAX_REASON_TO_RETIRE_CHARS:,} characters; shorten it"
        )
    checks.utf8("reason", reason)
    return reason


def _short(row: Row) -> str:
    return row.id.hex()[:12]
