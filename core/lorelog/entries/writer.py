"""Remembering, editing, sharing and forgetting. All calls need the replica's `writing()`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from msgspec.structs import asdict, replace

from lorelog.encoding import encode
from lorelog.entries import checks, versions
from lorelog.entries.checks import Tags
from lorelog.entries.content import EVIDENCE, Content, Edit, Link, format_metadata, parse_metadata
from lorelog.entries.reader import Reader
from lorelog.entries.table import Row
from lorelog.errors import InvalidInputError, NotAllowedError, SecretError
from lorelog.git import repository_name
from lorelog.log.operation import Kind, NewOperation, Ref
from lorelog.replica import Replica
from lorelog.roster.standing import ME, SHARED, TEAM, WORKSPACE
from lorelog.store.settings import Settings
from lorelog.times import When


class Changes(TypedDict, total=False):
    """What an edit may change besides the text. What is left out stays as it is."""

    tags: Tags | None  # to add
    untag: Tags | None
    metadata: Mapping[str, Any] | None  # keys to set; a value of None removes its key
    pinned: bool | None
    expires_at: When | None  # None for never
    agent: str | None  # who made the edit
    session: str | None


class Writer:
    def __init__(self, replica: Replica, reader: Reader) -> None:
        self._replica = replica
        self._reader = reader

    def remember(self, entries: Sequence[tuple[str, Content]]) -> list[Ref]:
        """Append checked entries. A twin is appended too: the earlier one may be on its way out."""
        refs = {}
        for scope in sorted({scope for scope, _ in entries}):
            contents = [content for of, content in entries if of == scope]
            if scope not in self._replica.standing().scopes:
                raise NotAllowedError("this computer is not signed in; run `lorelog login`")
            if scope in SHARED:
                self.require_sharing({content.repo for content in contents})
            operations = [NewOperation(Kind.ENTRY, encode(content)) for content in contents]
            scope_id = self._replica.standing().scopes[scope]
            refs[scope] = iter(self._replica.append(scope_id, operations))
        return [next(refs[scope]) for scope, _ in entries]

    def edit(
        self, rows: Iterable[Row], text: str | None, changes: Changes, asked_us: int | None = None
    ) -> None:
        """One that waited for approval is dated when it was asked, so that its turn is known."""
        for row in rows:
            if edit := self.checked_edit(row, text, changes):
                edit = replace(edit, edited_us=asked_us or edit.edited_us)
                scope, ref = self._reader.ref(row)
                self._replica.append(scope, [NewOperation(Kind.EDIT, encode(edit), ref)])

    def checked_edit(self, row: Row, text: str | None, changes: Changes) -> Edit | None:
        """The edit that these changes call for, or None if they would change nothing."""
        if unknown := changes.keys() - Changes.__annotations__.keys():
            raise InvalidInputError(f"an edit cannot change {min(unknown)!r}")
        if row.scope in SHARED:
            self.require_sharing([row.repo])
        now, current = self._replica.clock(), versions.current(self._reader.revisions(row))
        assert current, "an entry that shows has a version"
        edit = Edit(
            parents=tuple(head.id for head in current.heads),
            content=_changed(current.content, text, changes, now),
            edited_us=now,
            agent=checks.checked_label("agent", changes.get("agent")),
            session=checks.checked_label("session", changes.get("session")),
        )
        if rule := edit.secret():
            raise SecretError(rule)
        return edit if edit.content != current.content or current.conflicts else None

    def is_shared(self, row: Row) -> bool:
        """A workspace's entry is, so that no sharing in bulk shows it to more people."""
        team = self._replica.standing().scopes[TEAM]
        return row.scope == WORKSPACE or self._reader.ref(row)[0] == team

    def share(self, rows: Sequence[Row]) -> list[bytes]:
        """Copy entries to the team and link each to its copy. Returns the team entries' ids."""
        scopes = self._replica.standing().scopes
        private = {row.twin: row for row in rows if not self.is_shared(row)}
        copies = self.remember(
            [
                (TEAM, _for_others(row._replace(expires_us=self._last_expiry(row)).content()))
                for row in self._reader.with_twins(private.values())
            ]
        )
        links = [
            Link(*self._reader.ref(twin), scopes[TEAM], copy, self._edit_ids(twin))
            for row, copy in zip(private.values(), copies, strict=True)
            for twin in self._reader.twins(row)
            if not self.is_shared(twin)
        ]
        self._replica.append(scopes[ME], [NewOperation(Kind.LINK, encode(one)) for one in links])
        made = dict(zip(private, copies, strict=True))
        return [made[row.twin].id if row.twin in made else row.id for row in rows]

    def forget(self, rows: Sequence[Row], *, bulk: bool) -> list[bytes]:
        """Forget entries with their twins and shared copies. Returns the ids of all those."""
        standing = self._replica.standing()
        distinct = {(row.twin, row.text): row for row in rows}.values()
        rows = [twin for row in distinct for twin in self._reader.twins(row)]
        if bulk and not standing.is_admin:
            own = [row for row in rows if standing.is_mine(row.device) or not self.is_shared(row)]
            if others := len({row.twin for row in rows} - {row.twin for row in own}):
                raise NotAllowedError(
                    f"{others} of these entries are teammates', and only an admin can forget those "
                    "in bulk; add --author with your own name, or give their ids"
                )
            rows = own
        return self.forget_exactly(rows)

    def forget_exactly(self, rows: Iterable[Row]) -> list[bytes]:
        doomed: dict[Ref, bytes] = {}
        for row in rows:
            doomed |= self._reader.linked(*self._reader.ref(row))
        for scope in self._replica.standing().entry_scopes:
            targets = sorted(ref for ref, of in doomed.items() if of == scope)
            self._replica.append(scope, [NewOperation(Kind.FORGET, target=ref) for ref in targets])
        return [ref.id for ref in doomed]

    def _last_expiry(self, row: Row) -> int | None:
        """A copy stands in for all of the twins, so it must show for as long as any would."""
        twins = (twin for twin in self._reader.twins(row) if not self.is_shared(twin))
        return max(
            twins, key=lambda twin: (twin.expires_us is None, twin.expires_us or 0)
        ).expires_us

    def _edit_ids(self, row: Row) -> tuple[bytes, ...]:
        return tuple(
            revision.id for revision in self._reader.revisions(row) if revision.id != row.id
        )

    def require_sharing(self, repos: Iterable[str | None]) -> None:
        require_sharing(self._replica.settings.read(), repos)


def require_sharing(settings: Settings, repos: Iterable[str | None]) -> None:
    """Refuse a write to the team that this computer's settings forbid."""
    if not settings.team:
        raise NotAllowedError(
            "team writes are off on this computer; keep it personal, or run `lorelog team on`"
        )
    if barred := set(map(repository_name, settings.never_share)).intersection(repos):
        raise NotAllowedError(
            f"{min(barred)} is marked never-share; keep it personal, "
            "or run `lorelog repo allow-share`"
        )


def _for_others(content: Content) -> Content:
    """Without the quotation from a prompt, which may say more than the entry does by now."""
    metadata = parse_metadata(content.metadata)
    if not (content.session and metadata.pop(EVIDENCE, None)):
        return content
    return replace(content, metadata=format_metadata(metadata))


def _changed(content: Content, text: str | None, changes: Changes, now_us: int) -> Content:
    fields = asdict(content)
    if text is not None:
        fields["text"] = text
    checks.checked_text(fields["text"])  # A merge may have made it too long to write back.
    tags = dict.fromkeys(content.tags + checks.checked_tags(changes.get("tags")))
    untag = checks.checked_tags(changes.get("untag"))
    fields["tags"] = tuple(tag for tag in tags if tag not in untag)
    updates = parse_metadata(checks.checked_metadata(changes.get("metadata")))
    metadata = parse_metadata(content.metadata) | updates
    removed = {key for key, value in updates.items() if value is None}
    fields["metadata"] = checks.checked_metadata(
        {k: metadata[k] for k in metadata.keys() - removed}
    )
    if changes.get("pinned") is not None:
        fields["pinned"] = checks.checked_switch("pinned", changes["pinned"])
    if "expires_at" in changes:
        fields["expires_us"] = checks.checked_expiry(changes["expires_at"], now_us)
    return checks.checked_content(**fields)
