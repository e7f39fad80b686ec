"""Remembering, editing, sharing and forgetting. All calls need the store's `writing()`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypedDict

from msgspec.structs import asdict, replace

from lorelog import limits
from lorelog.base.encoding import encode
from lorelog.base.times import MAX_US, When
from lorelog.engine.log.operation import Kind, NewOperation, Ref
from lorelog.engine.roster.access import ME, SHARED, TEAM, WORKSPACE
from lorelog.entries import checks, delta, duplicates, forget_notes, lifecycle, sharing
from lorelog.entries.checks import Tags
from lorelog.entries.content import (
    EVIDENCE,
    KEY,
    Content,
    Edit,
    EntryKind,
    Link,
    format_metadata,
    metadata_and_paths,
    parse_metadata,
)
from lorelog.entries.derivation import content_key_of
from lorelog.entries.file_paths import KEY_PREFIX
from lorelog.entries.policy import secret_added
from lorelog.entries.reader import Reader
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.errors import InvalidInputError, NotAllowedError, SecretError
from lorelog.secrets import find_secret_in

Origin = tuple[str | None, str | None]  # an entry's repository and session


class Changes(TypedDict, total=False):
    """What an edit may change besides the text. What is left out stays as it is."""

    tags: Tags | None  # to add
    untag: Tags | None
    metadata: Mapping[str, Any] | None  # keys to set; a value of None removes its key
    paths: Iterable[str] | str | None  # to add
    unpath: Iterable[str] | str | None
    pinned: bool | None
    expires_at: When | None  # None for never
    repo: str | None  # None makes it global
    agent: str | None  # who made the edit
    session: str | None


class RepoRules:
    """What a writer asks about repositories. `lorelog.repos` knows the answers, and overrides this.

    This class knows none, so it refuses every write that a never-share mark might forbid.
    """

    def require_sharing(self, origins: Iterable[Origin] = (), *, new_text: bool = True) -> None:
        raise NotAllowedError("this writer is for personal entries only; write through `Memory`")

    def require_edit(self, row: Row, repo: str | None, *, new_text: bool) -> None:
        if row.scope in SHARED or repo != row.repo:
            self.require_sharing()

    def is_never_share(self) -> bool:
        return True

    def is_here(self, repo: str) -> bool:
        return False

    def recorded_name(self, repo: str | None) -> str | None:
        return repo

    def note_written(self, refs: Sequence[Ref], contents: Sequence[Content]) -> None:
        pass


class Writer:
    def __init__(self, store: EntryStore, reader: Reader, repos: RepoRules | None = None) -> None:
        self._store = store
        self._reader = reader
        self.repos = repos or RepoRules()

    def remember(
        self, entries: Sequence[tuple[str, Content]], *, new_text: bool = True
    ) -> list[Ref]:
        """Append checked entries. One whose key is in use becomes an edit of that entry.

        A duplicate is appended too, because a forget of the earlier one may be on its way here.
        """
        refs = {}
        for scope in sorted({scope for scope, _ in entries}):
            contents = self._with_recorded_names([one for of, one in entries if of == scope])
            if not self._reader.sees_scope(scope):
                raise NotAllowedError("that entry belongs in another team's home")
            if scope not in self._store.access().scopes:
                raise NotAllowedError("this computer is not signed in; run `lorelog login`")
            if scope in SHARED:
                origins = ((content.repo, content.session) for content in contents)
                self.repos.require_sharing(origins, new_text=new_text)
            is_keyed = any(content.key for content in contents)
            refs[scope] = iter((self._put if is_keyed else self._add)(scope, contents))
        return [next(refs[scope]) for scope, _ in entries]

    def edit(
        self, rows: Iterable[Row], text: str | None, changes: Changes, asked_us: int | None = None
    ) -> bool:
        """Returns whether anything changed.

        An edit that waited for approval is dated `asked_us`, to match it with its chat turn.
        """
        edits = [(row, edit) for row in rows for edit in self.checked_edit(row, text, changes)]
        for row, edit in edits:
            if asked_us and not row.key:  # The time of a key's edit decides which value shows.
                edit = replace(edit, edited_us=asked_us)
            scope, ref = self._reader.ref(row)
            self._store.replica.append(scope, [NewOperation(EntryKind.EDIT, encode(edit), ref)])
        return bool(edits)

    def checked_edit(self, row: Row, text: str | None, changes: Changes) -> list[Edit]:
        """The operations that these changes call for: none if they would change nothing."""
        if unknown := changes.keys() - Changes.__annotations__.keys():
            raise InvalidInputError(f"an edit cannot change {min(unknown)!r}")
        if row.retired and text is not None:
            raise NotAllowedError(
                f"{row.id.hex()[:12]} is retired; edit what replaced it, or unretire it first"
            )
        repo = checks.checked_repo(changes["repo"]) if "repo" in changes else row.repo
        self.repos.require_edit(row, repo, new_text=bool(text))
        now = self._now_after(row) if row.key else self._store.clock()
        agent = checks.checked_label("agent", changes.get("agent"))
        session = checks.checked_label("session", changes.get("session"))
        # Tags may come from an iterator, and are needed once for each side of a contest.
        changes = changes.copy()
        if "repo" in changes:
            changes["repo"] = self.repos.recorded_name(repo)
        is_moved = row.key and (repo and self._reader.current_name(repo)) != row.repo
        if is_moved or KEY in parse_metadata(checks.checked_metadata(changes.get("metadata"))):
            raise NotAllowedError(
                "an edit cannot change an entry's key, or the repository that it is in; "
                "remember it anew and forget this one"
            )
        changes["tags"] = checks.checked_tags(changes.get("tags"))
        changes["untag"] = checks.checked_tags(changes.get("untag"))
        changes["paths"] = checks.checked_paths(changes.get("paths"))
        changes["unpath"] = checks.checked_paths(changes.get("unpath"))
        edits = self._reader.current(row).edits(
            lambda content: _changed(content, text, changes, now), now, keeps_text=text is None
        )
        if rule := find_secret_in((agent, session)):
            raise SecretError(rule)
        return [replace(edit, agent=agent, session=session) for edit in edits]

    def is_shared(self, row: Row) -> bool:
        """A workspace's entry counts as shared, so that sharing in bulk leaves it alone."""
        team = self._store.access().scopes[TEAM]
        return row.scope == WORKSPACE or self._reader.ref(row)[0] == team

    def share(self, rows: Sequence[Row]) -> list[bytes]:
        """Copy entries to the team and link each to its copy. Returns the team entries' ids."""
        scopes = self._store.access().scopes
        private = {row.content_key: row for row in self._unshared(rows)}
        groups = [self._unshared(self._reader.duplicates(row)) for row in private.values()]
        copies = self.write_copies(self.to_share(private.values()))
        with self._store.projection.derivation.unchanging_log():
            links = [
                Link(scope, ref, scopes[TEAM], copy, self._edit_ids(ref))
                for group, copy in zip(groups, copies, strict=True)
                for ref, scope in self._with_losers(group).items()
            ]
        self._store.replica.append(
            scopes[ME], [NewOperation(EntryKind.LINK, encode(one)) for one in links]
        )
        made = dict(zip(private, copies, strict=True))
        return [made[row.content_key].id if row.content_key in made else row.id for row in rows]

    def to_share(self, rows: Collection[Row]) -> list[Row]:
        """The rows as their copies are to be."""
        if retired := next((row for row in rows if row.retired), None):
            raise NotAllowedError(f"{retired.id.hex()[:12]} is retired; unretire it to share it")
        with self._store.projection.derivation.unchanging_log():
            return [self._pooled(row) for row in rows]

    def check_share(self, rows: Iterable[Row]) -> None:
        """Refuse what `share` would refuse. Unlike the other calls, this needs no transaction."""
        with self._store.reading():
            copies = [_for_others(row) for row in self.to_share(self._unshared(rows))]
        if copies:
            self.repos.require_sharing(((c.repo, c.session) for c in copies), new_text=False)

    def write_copies(self, rows: Sequence[Row]) -> list[Ref]:
        """Give the team what `to_share` returned, in this home or in the first."""
        copies = self.remember([(TEAM, _for_others(row)) for row in rows], new_text=False)
        # A dispute stays behind, since its reason and its proposal are personal.
        states = zip((row._replace(retirements="") for row in rows), copies, strict=True)
        restated = [one for state in states for one in lifecycle.restated(*state)]
        self._store.replica.append(self._store.access().scopes[TEAM], restated)
        return copies

    def with_duplicates(self, rows: Iterable[Row]) -> list[Row]:
        distinct = {(row.content_key, row.text): row for row in rows}.values()
        return [one for row in distinct for one in self._reader.duplicates(row)]

    def to_forget(self, rows: Iterable[Row], devices: Collection[bytes] | None = None) -> list[Row]:
        """What a forget of these rows erases: every entry with their text, or some devices' ones.

        That includes retired ones. But forgetting a retired entry leaves a current repeat of it.
        """
        rows = list(rows)
        retired = (r._replace(content_key=duplicates.other_key(r.content_key)) for r in rows)
        every = self.with_duplicates([*rows, *(r for r in retired if not r.retired)])
        return [one for one in every if devices is None or one.device in devices]

    def check_forget(self, rows: Iterable[Row]) -> list[Row]:
        """The rows that teammates wrote, with duplicates once. Only an admin may forget many."""
        access, most = self._store.access(), limits.MAX_TEAMMATES_ENTRIES_FORGOTTEN
        theirs = {
            r.content_key: r for r in rows if not access.is_mine(r.device) and self.is_shared(r)
        }
        if len(theirs) > most and not access.is_admin:
            raise NotAllowedError(
                f"this would erase {len(theirs):,} entries that teammates wrote, which only an "
                "admin can do; ask one of those in `lorelog members`"
            )
        return list(theirs.values())

    def forget(self, rows: Sequence[Row], agent: str | None = None) -> list[bytes]:
        self.check_forget(rows)
        return self.forget_exactly(rows, agent)

    def forget_exactly(self, rows: Iterable[Row], agent: str | None = None) -> list[bytes]:
        """Forget entries with all that sharing has hidden behind them. Returns the ids of those."""
        store, access = self._store, self._store.access()
        me = access.scopes[ME]
        rows = list(rows)
        named = self._with_losers(rows)
        scopes = {ref.id: scope for ref, scope in named.items()}
        doomed, apart = sharing.linked(named, store.projection.lineage, store.entries)
        # The links are removed first, so that no device cascades a forget to an entry that stays.
        store.replica.append(me, sharing.removals(store.replica.ledger, me, apart))
        for scope in access.entry_scopes:
            targets = sorted(ref for ref, of in doomed.items() if of == scope)
            # A peer may still hold the original of an entry that a repair wrote again.
            originals = (store.projection.lineage.original_of(ref.id) for ref in targets)
            targets += [ref for ref in originals if ref and not store.replica.runs.holds(ref)]
            forgets = [NewOperation(Kind.FORGET, target=ref) for ref in targets]
            own = [row for row in rows if scopes[row.id] == scope]
            store.replica.append(scope, forgets + forget_notes.about(own, agent, store.clock()))
        return [ref.id for ref in doomed]

    def _add(self, scope: str, contents: Sequence[Content]) -> list[Ref]:
        operations = [NewOperation(EntryKind.ENTRY, encode(content)) for content in contents]
        written = self._store.replica.append(self._store.access().scopes[scope], operations)
        self.repos.note_written(written, contents)
        return written

    def _put(self, scope: str, contents: Sequence[Content]) -> list[Ref]:
        """As `_add`, where some have keys. Of those with one key, only the last is written."""
        self._store.catch_up()
        named = [
            content_key_of(scope, self._reader.with_current_name(one)) if one.key else str(place)
            for place, one in enumerate(contents)
        ]
        scope_id = self._store.access().scopes[scope]
        refs, new, updates = (
            dict[int | str, Ref](),
            dict[int | str, Content](),
            list[NewOperation](),
        )
        for name, content in dict(zip(named, contents, strict=True)).items():
            if isinstance(name, str) or not (row := self._reader.holder_of(name)):
                new[name] = content
            elif (place := self._reader.ref(row))[0] == scope_id:
                refs[name] = place[1]
                updates += self._update(row, place[1], content)
            else:  # Its entry is from an earlier network, where we write no edits.
                new[name] = replace(content, created_us=self._now_after(row))
        self._store.replica.append(scope_id, updates)
        refs |= zip(new, self._add(scope, list(new.values())), strict=True)
        return [refs[name] for name in named]

    def _update(self, row: Row, entry: Ref, new: Content) -> list[NewOperation]:
        """Even the same value is written, since it must beat an earlier one on its way here."""
        current, now = self._reader.current(row), self._now_after(row)
        old, parents = current.content, tuple(head.id for head in current.heads)
        new = replace(new, created_us=old.created_us, origin=new.origin or old.origin)
        edit = Edit(parents, new, now, new.agent, new.session, delta.between([old], new))
        operations = [NewOperation(EntryKind.EDIT, encode(edit), entry)]
        if objections := tuple(bytes.fromhex(one.id) for one in row.retirement_list()):
            operations.append(lifecycle.operation(lifecycle.Unretire(now, objections), entry))
        return operations

    def _now_after(self, row: Row) -> int:
        return min(max(self._store.clock(), row.changed_us + 1), MAX_US)

    def _with_losers(self, rows: Sequence[Row]) -> dict[Ref, bytes]:
        """These entries and the hidden ones whose keys they have won, each with its scope."""
        own = {ref: scope for scope, ref in map(self._reader.ref, rows)}
        return own | self._reader.losers_to(rows)

    def _unshared(self, rows: Iterable[Row]) -> list[Row]:
        return [row for row in rows if not self.is_shared(row)]

    def _pooled(self, row: Row) -> Row:
        """A copy replaces all the duplicates, so it shows what they show, and for as long."""
        own = self._reader.from_log(row)
        alike = [
            own if one == row else self._reader.from_log(one)
            for one in self._reader.duplicates(row)
        ]
        pooled = duplicates.pooled([*duplicates.unexpired(alike, self._store.clock()), own])
        return pooled._replace(expires_us=duplicates.last_expiry(self._unshared([own, *alike])))

    def _edit_ids(self, entry: Ref) -> tuple[bytes, ...]:
        revisions = self._store.projection.derivation.revisions_at(entry)
        return tuple(revision.id for revision in revisions if revision.id != entry.id)

    def _with_recorded_names(self, contents: Sequence[Content]) -> list[Content]:
        recorded = {repo: self.repos.recorded_name(repo) for repo in {one.repo for one in contents}}
        return [
            one if one.repo == recorded[one.repo] else replace(one, repo=recorded[one.repo])
            for one in contents
        ]


def _for_others(row: Row) -> Content:
    """Drop the quotation from a prompt, which may hold words since edited out of the text.

    The key stays behind too. It is personal, and among the team's it might name another entry.
    """
    content, metadata = row.content(), parse_metadata(row.metadata)
    had_key = metadata.pop(KEY, None)
    if (content.session and metadata.pop(EVIDENCE, None)) or had_key:
        content = replace(content, metadata=format_metadata(metadata))
    if rule := content.secret():  # It was stored before that rule existed.
        raise InvalidInputError(
            f"entry {row.id.hex()[:8]} seems to hold a secret ({rule}); "
            "edit that out before you share it"
        )
    return content


def _changed(content: Content, text: str | None, changes: Changes, now_us: int) -> Content:
    fields = asdict(content)
    if text is not None:
        fields["text"] = text
    checks.checked_text(fields["text"])  # A merge may have made it too long to write back.
    tags = dict.fromkeys(content.tags + checks.checked_tags(changes.get("tags")))
    untag = checks.checked_tags(changes.get("untag"))
    fields["tags"] = tuple(tag for tag in tags if tag not in untag)
    updates = parse_metadata(checks.checked_metadata(changes.get("metadata")))
    for stored in metadata_and_paths(content.metadata)[1]:
        if any(f"/{stored}".endswith(f"/{path}") for path in changes.get("unpath") or ()):
            updates[KEY_PREFIX + stored] = None
    updates |= {KEY_PREFIX + path: True for path in changes.get("paths") or ()}
    metadata = parse_metadata(content.metadata) | updates
    removed = {key for key, value in updates.items() if value is None}
    fields["metadata"] = checks.checked_metadata(
        {k: metadata[k] for k in metadata.keys() - removed}
    )
    if changes.get("pinned") is not None:
        fields["pinned"] = checks.checked_switch("pinned", changes["pinned"])
    if "repo" in changes:
        fields["repo"] = changes["repo"]
    if "expires_at" in changes:
        fields["expires_us"] = checks.checked_expiry(changes["expires_at"], now_us)
    changed = checks.checked_content(stored=True, **fields)
    if rule := secret_added(content, changed):
        raise SecretError(rule)
    return changed
