"""Finding entries and presenting them. All calls need a transaction from the store."""

import dataclasses
import re
from collections.abc import Iterable, Sequence
from itertools import islice

from msgspec.structs import replace

from lorelog import limits
from lorelog.base.prefixes import only_match
from lorelog.base.times import to_datetime, to_datetime_or_none, to_us
from lorelog.engine.log.operation import ID_BYTES, Kind, Ref
from lorelog.engine.roster.access import SHARED, TEAM, AccessState
from lorelog.engine.roster.authority import Verdict
from lorelog.entries import duplicates, file_paths, keys, sharing, versions
from lorelog.entries.checks import (
    checked_key,
    checked_label,
    checked_metadata_filter,
    checked_path,
    checked_repo,
    checked_scope,
    checked_switch,
    checked_tags,
)
from lorelog.entries.content import KEY, Content, format_metadata, metadata_and_paths, source_in
from lorelog.entries.derivation import content_key_of
from lorelog.entries.entry import Claim, Entry, Retirement, Version
from lorelog.entries.filters import NO_NAMESPACE, Filter, Filters
from lorelog.entries.history import history_of
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.entries.successors import successor_called
from lorelog.entries.versions import Revision
from lorelog.errors import DamagedError, InvalidInputError, NotAllowedError, NotFoundError


class Reader:
    def __init__(
        self, store: EntryStore, namespace: str | None, scopes: tuple[str, ...] | None = None
    ) -> None:
        """`namespace` is as in a `Filter`. If it is a name, the reader sees no entry outside it.

        Nor does it see any outside `scopes`, if they are given.
        """
        self.scopes = scopes
        self._store = store
        self._namespace = namespace

    def namespace(self, asked: object) -> str | None:
        """The namespace that a call names, or to which this reader is confined."""
        asked = checked_label("namespace", asked)
        if self._namespace and asked not in (None, self._namespace):
            raise NotAllowedError(f"this memory is confined to the namespace {self._namespace!r}")
        return self._namespace or asked

    def namespaces_seen(self, asked: object = None, every: object = None) -> str | None:
        """Which namespaces a call sees, as in a `Filter`. A confined reader stays confined."""
        if not checked_switch("all_namespaces", every):
            return self.namespace(asked) or self._namespace
        if asked is not None:
            raise InvalidInputError("ask for one namespace or for all of them, not both")
        return self._namespace or None

    def sees(self, namespace: str | None) -> bool:
        return self._namespace in (None, namespace or NO_NAMESPACE)

    def sees_scope(self, scope: str) -> bool:
        return self.scopes is None or scope in self.scopes

    def filter(self, given: Filters, *, or_retired: bool = False) -> Filter:
        """Unless `or_retired`, retired entries match only if they are asked for."""
        if unknown := given.keys() - Filters.__annotations__.keys():
            raise InvalidInputError(f"there is no filter {min(unknown)!r}; remove it")
        _refuse_blanks(given)
        scope, since, until = given.get("scope"), given.get("since"), given.get("until")
        asked = None if scope is None else SHARED if scope == TEAM else (checked_scope(scope),)
        scopes = self.scopes if asked is None else tuple(filter(self.sees_scope, asked))
        repos = given.get("repos")
        repos = [repos] if isinstance(repos, str) else repos
        if (repo := checked_label("repository", given.get("repo"))) is not None:
            repos = [repo]
        author, now = checked_label("author", given.get("author")), self._store.clock()
        retired, contested, path = given.get("retired"), given.get("contested"), given.get("path")
        named, under = given.get("namespace"), checked_label("namespace", given.get("under"))
        every = given.get("all_namespaces") or (under is not None and named is None)
        return Filter(
            scopes=scopes,
            tags=checked_tags(given.get("tags")),
            metadata=checked_metadata_filter(given.get("metadata")),
            repos=None if repos is None else self._every_name(repos),
            namespace=self.namespaces_seen(named, every),
            under=under,
            devices=None if author is None else self._store.access().devices_called(author),
            agent=checked_label("agent", given.get("agent")),
            session=checked_label("session", given.get("session")),
            pinned=None if (pin := given.get("pinned")) is None else checked_switch("pinned", pin),
            retired=None if or_retired and retired is None else checked_switch("retired", retired),
            contested=None if contested is None else checked_switch("contested", contested),
            path=None if path is None else checked_path(path),
            since_us=None if since is None else to_us(since, now),
            until_us=None if until is None else to_us(until, now, day_end=True),
        )

    def find(self, id: str) -> Row:
        """The entry whose id starts so.

        The old id of a shared entry leads to its team copy, and that of an entry which has lost its
        key leads to the one that has it now.
        """
        prefix = id.strip().lower() if isinstance(id, str) else ""
        if not re.fullmatch(f"[0-9a-f]{{1,{2 * ID_BYTES}}}", prefix):
            raise NotFoundError("that is not an entry's id; see `lorelog list` for ids")
        low, high = (bytes.fromhex(prefix.ljust(2 * ID_BYTES, digit)) for digit in "0f")
        # An id as long as those that are printed cannot be hit on by chance, so it names an entry
        # in any namespace, unless this reader is confined to one.
        is_long = len(prefix) >= limits.MIN_NAMESPACED_ID_CHARS
        namespace = self.namespace(None) if is_long else self._namespace
        rows = self._store.entries.with_ids_between(low, high, namespace)
        links = self._store.projection.lineage.links_from_ids_between(low, high)
        hidden = [link.source for link in links if all(row.id != link.source.id for row in rows)]
        claimed = self._store.projection.keys.claimed_by_ids_between(low, high)
        copies = filter(None, [*map(self._shown_for, hidden), *map(self.holder_of, claimed)])
        rows += (row for row in copies if namespace in (None, row.namespace or NO_NAMESPACE))
        found = list({row.id: row for row in rows if self.sees_scope(row.scope)}.values())
        if_none = f"no entry has the id {prefix}; see `lorelog list` for ids"
        if not found and not self._namespace:
            if_none = self._forget_behind(prefix, low, high) or if_none
        match = only_match(found, "entry", prefix, if_none=if_none)
        if len(prefix) < limits.MIN_ID_PREFIX_CHARS:
            raise InvalidInputError(
                f"an id needs at least {limits.MIN_ID_PREFIX_CHARS} characters; give more of it"
            )
        return match

    def find_each(self, ids: Iterable[str]) -> list[Row]:
        """An entry that is named twice comes once."""
        return list({row.id: row for row in map(self.find, ids)}.values())

    def with_key(self, key: str, scope: str, namespace: str | None, repo: str | None) -> Row | None:
        """The entry that `remember` would update, given the same."""
        metadata, place = format_metadata({KEY: checked_key(key)}), self.namespace(namespace)
        wanted = Content("", 0, metadata=metadata, repo=checked_repo(repo), namespace=place)
        name = content_key_of(checked_scope(scope), self.with_current_name(wanted))
        return self.holder_of(name) if self.sees_scope(scope) else None

    def holder_of(self, content_key: int) -> Row | None:
        """The entry that has a key, even if it is retired or has expired."""
        either = (content_key, duplicates.other_key(content_key))
        rows = (row for one in either for row in self._store.entries.with_content_key(one))
        return next(rows, None)

    def losers_to(self, rows: Iterable[Row]) -> dict[Ref, bytes]:
        """The hidden entries whose keys these have won, each with its scope."""
        keyed = (row for row in rows if row.key)
        won = [duplicates.other_key(r.content_key) if r.retired else r.content_key for r in keyed]
        return keys.losers(self._store.projection.keys.claimants(won)) if won else {}

    def shown(self, only: Filter, limit: int | None, *, expired: bool = False) -> list[Row]:
        """Newest first, with duplicates once."""
        rows = self._store.entries.newest_first(only)
        rows = rows if expired else duplicates.unexpired(rows, self._store.clock())
        return list(islice(duplicates.once(rows), limit))

    def matching(self, filters: Filters) -> list[Row]:
        """What a bulk change applies to: expired and retired entries too, but never everything."""
        only = self.filter(filters, or_retired=True)
        if filters.get("tags") is not None and not only.tags:
            raise InvalidInputError("the list of tags is empty; name one, or leave it out")
        if filters.get("metadata") is not None and not only.metadata:
            raise InvalidInputError("the filter on metadata is empty; name a key, or leave it out")
        repos = None if only.repos and None in only.repos else only.repos
        narrowing = dataclasses.replace(
            only, repos=repos, namespace=only.namespace or None, retired=only.retired or None
        )
        is_empty = narrowing == Filter(scopes=self.scopes, namespace=self.namespace(None))
        if is_empty and filters.get("scope") is None:
            raise InvalidInputError("an empty filter would match everything; give ids or a filter")
        return self.shown(only, None, expired=True)

    def contested(self) -> list[Row]:
        """The entries that wait to be settled, oldest first, with duplicates once."""
        seen = (row for row in self._store.entries.contested() if self.sees(row.namespace))
        seen = (row for row in seen if self.sees_scope(row.scope))
        return sorted(duplicates.once(duplicates.unexpired(seen, self._store.clock())))

    def duplicates(self, row: Row) -> list[Row]:
        """An entry and its duplicates, oldest first. Different texts may share a content key."""
        alike = self._store.entries.with_content_key(row.content_key)
        return [other for other in alike if other.text == row.text]

    def edited_with(self, row: Row, text: str | None) -> list[Row]:
        """An entry, and the duplicates that must get its edit so that the old text does not show.

        Going back to an earlier text is different: it leaves alone those that never had that text.
        """

        def once_had_it(one: Row) -> bool:
            return any(revision.content.text == text for revision in self.revisions(one))

        alike = self.duplicates(row)
        goes_back = len(alike) > 1 and text not in (None, row.text) and once_had_it(row)
        return list(filter(once_had_it, alike)) if goes_back else alike

    def written(self, ids: Sequence[bytes]) -> list[Row]:
        """Entries as they are after the writes of the open transaction."""
        self._store.catch_up()
        rows = self._store.entries.with_ids(ids)
        return [rows[id] for id in ids]

    def ref(self, row: Row) -> tuple[bytes, Ref]:
        """The scope and place of an entry's first operation."""
        log_id, name = self._store.replica.runs.log_numbered(row.log)
        return name.scope, Ref(log_id, row.seq, row.id)

    def revisions(self, row: Row) -> list[Revision]:
        return self._store.projection.derivation.revisions_at(self.ref(row)[1])

    def has_damage(self, row: Row) -> bool:
        """Whether an operation of this entry is known to be damaged. Read its revisions first."""
        return bool(self._store.replica.ledger.damage.concerning(row.id))

    def current(self, row: Row) -> versions.Current:
        """What the log says that an entry is. A row can outlive a body that was damaged."""
        # Reading is what finds the damage.
        current = self._store.projection.derivation.current_at(self.ref(row)[1])
        if current is None or self.has_damage(row):
            raise _damaged(row)
        return current

    def require_sound(self, row: Row) -> None:
        """A damaged entry shows as it last was, so a change of its state would seem to be lost."""
        scope, ref = self.ref(row)
        replica = self._store.replica
        refs = [ref, *(one.ref for one in replica.ledger.headers.naming(scope, ref))]
        found = replica.runs.read(refs)  # Reading is what finds the damage.
        if len(found) < len(refs) or self.has_damage(row):
            raise _damaged(row)

    def from_log(self, row: Row) -> Row:
        """The row with its content read again from the log, for whatever is to be signed."""
        read = row.with_content(self.current(row).content)
        known = self._store.projection.aliases.known()
        return read._replace(repo=read.repo and known.current(read.repo))

    def current_name(self, repo: str) -> str:
        """The name under which the table has a repository's entries. It needs no transaction."""
        with self._store.reading():
            return self._store.projection.aliases.known().current(repo)

    def with_current_name(self, content: Content) -> Content:
        return replace(content, repo=self.current_name(content.repo)) if content.repo else content

    def entries(self, rows: Iterable[Row]) -> list[Entry]:
        """Each with what its duplicates add to it, so that a repeat hides no tag or pin."""
        rows, now = list(rows), self._store.clock()
        pools = {
            key: duplicates.pooled(live)
            for key, alike in self._store.entries.duplicate_sets(rows)
            if (live := list(duplicates.unexpired(alike, now)))
        }
        return self.entries_apart(
            duplicates.pooled([pools[row.content_key], row]) if row.content_key in pools else row
            for row in rows
        )

    def entries_apart(self, rows: Iterable[Row]) -> list[Entry]:
        """Each as it is stored, with no tags or pins from its duplicates."""
        access = self._store.access()
        return [self._entry(row, access) for row in rows]

    def history(self, row: Row) -> list[Version]:
        if history := history_of(self._store, self.ref(row)[1]):
            lost = (history_of(self._store, ref) for ref in self.losers_to([row]))
            return [*(version for some in lost for version in some), *history]
        raise _damaged(row)

    def _every_name(self, repos: Iterable[str | None]) -> tuple[str | None, ...]:
        """Entries have a repository's current name, but captured turns may have an earlier one."""
        known = self._store.projection.aliases.known()
        given = map(checked_repo, repos)
        return tuple(name for repo in given for name in (known.all_of(repo) if repo else [None]))

    def _entry(self, row: Row, access: AccessState) -> Entry:
        author, device = access.display_names(row.device)
        metadata, paths = metadata_and_paths(row.metadata)
        if "/" in row.text:  # Without a working tree, only a path with a folder is beyond doubt.
            paths += filter(file_paths.is_certain, file_paths.candidates(row.text))
        retirements = self._retirements(row, access) if row.retirements else ()
        successors = (one.replaced_by for one in retirements if one.replaced_by and row.retired)
        return Entry(
            id=row.id.hex(),
            text=row.text,
            scope=row.scope,
            tags=row.tag_list(),
            metadata=metadata,
            namespace=row.namespace,
            author=author,
            device=device,
            agent=row.agent,
            repo=row.repo,
            session=row.session,
            created_at=to_datetime(row.created_us),
            pinned=bool(row.pinned),
            expires_at=to_datetime_or_none(row.expires_us),
            contested=bool(row.contested),
            updated_at=to_datetime(row.changed_us),
            retired=bool(row.retired),
            replaced_by=list(dict.fromkeys(successors)),
            confirmed=row.confirmed_us is not None,
            paths=list(dict.fromkeys(paths)),
            retirements=retirements,
            last_agent=row.last_agent,
            conflicts=self._conflicts(row, access) if row.contested else (),
            editors=other_people(row.editor_list(), author, access) if row.editors else (),
            source=source_in(row.metadata),
            key=row.key,
        )

    def _retirements(self, row: Row, access: AccessState) -> tuple[Retirement, ...]:
        found = []
        for one in row.retirement_list():
            new = successor_called(self._store, one.successor, row) if one.successor else None
            new = new if new and self.sees_scope(new.scope) else None
            author, _ = access.display_names(bytes.fromhex(one.device))
            id, text = (new.id.hex(), new.text) if new else (one.successor, None)
            at = to_datetime(one.at_us)
            found.append(Retirement(author, one.agent, at, one.reason or None, id, text))
        return tuple(found)

    def _forget_behind(self, prefix: str, low: bytes, high: bytes) -> str | None:
        """What to say of an id that names no entry because of a forget."""
        replica, message = self._store.replica, None
        for header in replica.ledger.headers.naming_ids_between(low, high):
            verdict = replica.authority.verdict(header) if header.kind == Kind.FORGET else None
            if verdict is Verdict.VALID and len(prefix) >= limits.MIN_ID_PREFIX_CHARS:
                person, device = self._store.access().display_names(header.log.device)
                return f"{prefix} was forgotten by {person} on {device}; see `lorelog activity`"
            if verdict is Verdict.QUARANTINED:
                message = (
                    f"a removed device's forget hides {prefix}; settle it with `lorelog review`"
                )
        return message

    def _conflicts(self, row: Row, access: AccessState) -> tuple[tuple[Claim, ...], ...]:
        # A row may have been replaced since a search found it.
        now = self._store.entries.with_id(row.id) and versions.current(self.revisions(row))
        return tuple(
            tuple(
                Claim(text, *access.display_names(revision.header.log.device), line)
                for revision, text, line in conflict
            )
            for conflict in (now.conflicts if now else ())
        )

    def _shown_for(self, source: Ref) -> Row | None:
        store = self._store
        _, apart = sharing.linked({source: b""}, store.projection.lineage, store.entries)
        return next(iter(apart.values()), None)


def other_people(devices: Iterable[bytes], author: str, access: AccessState) -> tuple[str, ...]:
    """The names of the people besides an entry's author whom these devices belong to."""
    return tuple(sorted({access.display_names(device)[0] for device in devices} - {author}))


def _damaged(row: Row) -> DamagedError:
    return DamagedError(f"a version of the entry {row.id.hex()[:12]} is damaged")


def _refuse_blanks(given: Filters) -> None:
    """A blank value, as from an unset shell variable, must not quietly widen a filter."""
    for name, value in given.items():
        values = value if isinstance(value, list | tuple | set) else [value]
        if any(isinstance(one, str) and not one.strip(" \t\n,") for one in values):
            raise InvalidInputError(
                f"the filter {name!r} is blank; give it a value or leave it out"
            )
