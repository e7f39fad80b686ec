"""Whether a row of an import is new, here already, or forgotten since.

A row is known by what it says, even if its entry has been edited or shared since. Once the entry
is forgotten nothing of what it said remains, so only a row with an id of its own is still known
here. `reimport` knows more of a row that comes from the same file as before.
"""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from lorelog.engine.log.operation import Kind, Ref
from lorelog.engine.roster.access import ME, TEAM
from lorelog.entries.content import (
    SOURCE,
    Content,
    EntryKind,
    format_metadata,
    parse_metadata,
    read_body,
)
from lorelog.entries.derivation import content_key_of
from lorelog.entries.duplicates import other_key
from lorelog.entries.lineage_table import GONE, origin_of
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.entries.writer import Writer
from lorelog.import_export.results import ImportedRecord

Essence = tuple[object, ...]

DROPPED = "Its file no longer says this."  # the reason for which an import retires an entry


class DedupeResult(Enum):
    NEW = auto()
    HERE = auto()
    FORGOTTEN = auto()


@dataclass(frozen=True, slots=True)
class Arrival:
    """A record that has passed the checks."""

    record: ImportedRecord
    scope: str
    content: Content
    key: tuple[Essence, bool]  # equal for the copies within one import

    @property
    def is_retired(self) -> bool:
        return self.key[1]


def essence(scope: str, content: Content) -> Essence:
    """The fields that a person set. Entries that agree in these are copies, whatever their age."""
    c, metadata = content, content.metadata
    if SOURCE in metadata:
        metadata = format_metadata(
            {k: v for k, v in parse_metadata(metadata).items() if k != SOURCE}
        )
    value = c.text if c.key else None  # The content key covers a key in place of the text.
    return (content_key_of(scope, c), value, frozenset(c.tags), metadata, c.pinned, c.expires_us)


def was_dropped(row: Row) -> bool:
    """Whether only an import retired it, so that it holds again once a file says so."""
    return bool(row.retired) and all(one.reason == DROPPED for one in row.retirement_list())


class Deduplicator:
    """For one import. All calls need an open transaction."""

    def __init__(self, store: EntryStore, writer: Writer, *, team: bool) -> None:
        self._store = store
        self._headers = store.replica.ledger.headers
        self._lineage = store.projection.lineage
        self._writer = writer
        self._team = team
        self._ids: dict[tuple[Essence, bool], bytes | None] = {}  # of the rows seen so far
        self._matches: list[tuple[bytes, bytes]] = []
        self._duplicates: dict[int, dict[Essence, Row]] = {}  # as they were before this batch

    def judge(self, batch: list[Arrival]) -> list[DedupeResult]:
        self._duplicates.clear()
        return list(map(self._result, batch))

    def id_of(self, one: Arrival) -> bytes | None:
        """The entry that a row matched or became."""
        return self._ids.get(one.key)

    def note_id(self, one: Arrival, id: bytes) -> None:
        self._ids[one.key] = id

    def count_maybe_forgotten(self, new: list[Arrival]) -> int:
        """How many new rows have no id. Any of them may be a forgotten entry, if there is one."""
        scopes = self._store.access().entry_scopes
        has_forgotten = any(self._headers.has_kind(scope, Kind.FORGET) for scope in scopes)
        return sum(one.record.origin is None for one in new) if has_forgotten else 0

    def personal_copy(self, one: Arrival) -> Row | None:
        """The personal entry to share in place of a row for the team, if the two say the same."""
        if one.is_retired or one.content.key or not (self._team and one.scope == TEAM):
            return None
        duplicates = self._duplicates_of(ME, one.content, retired=False)
        if len(duplicates) != 1 or not (row := duplicates.get(essence(ME, one.content))):
            return None
        self._matches += [(one.record.origin, row.id)] if one.record.origin else []
        return row

    def keep_matches(self) -> None:
        """Note which entries stood in for rows, so that forgetting them covers those rows too."""
        self._lineage.add_origins(self._matches)
        self._matches = []

    def _result(self, one: Arrival) -> DedupeResult:
        if one.key in self._ids:
            return DedupeResult.HERE
        self._ids[one.key], record = None, one.record
        origin = origin_of(record.id) if record.id else record.origin
        ids = self._lineage.imported_from(origin) if origin else []
        ids += [record.id] if record.id else []
        if id := next((id for id in ids if self._is_still_here(id, one)), None):
            self.note_id(one, id)
            return DedupeResult.HERE
        if any(map(self.is_forgotten, ids)):
            return DedupeResult.FORGOTTEN
        if one.content.key and (holder := self._holder_of_key(one)):
            self.note_id(one, holder.id)  # A file must not undo a later write of the key.
            return DedupeResult.HERE
        # A personal copy of what the team has adds nothing, unless an export of ours has both.
        scopes = (one.scope, TEAM) if one.scope == ME and not record.id else (one.scope,)
        if id := next(filter(None, (self._copy(scope, one) for scope in scopes)), None):
            self._matches += [(record.origin, id)] if record.origin else []
            self.note_id(one, id)
            return DedupeResult.HERE
        return DedupeResult.NEW

    def _holder_of_key(self, one: Arrival) -> Row | None:
        each = (self._duplicates_of(one.scope, one.content, retired=r) for r in (False, True))
        return next((row for rows in each for row in rows.values()), None)

    def _copy(self, scope: str, one: Arrival) -> bytes | None:
        """Only an export of ours can say that a text which was retired here holds again."""
        own = one.key[0] if scope == one.scope else essence(scope, one.content)
        for retired in (one.is_retired,) if one.record.id else (False, True):
            duplicate = self._duplicates_of(scope, one.content, retired=retired).get(own)
            if duplicate and (one.is_retired or not was_dropped(duplicate)):
                return duplicate.id
        id = self._originals.get(own)
        return None if id and self._is_dropped(id) else id

    def _is_dropped(self, id: bytes) -> bool:
        copies = (link.copy.id for link in self._lineage.links_from_ids_between(id, id))
        return any(map(was_dropped, self._store.entries.with_ids([id, *copies]).values()))

    def _duplicates_of(self, scope: str, content: Content, *, retired: bool) -> dict[Essence, Row]:
        """Read once a batch, since thousands of rows may differ only in their metadata."""
        content_key = content_key_of(scope, content)
        if (
            content_key := other_key(content_key) if retired else content_key
        ) not in self._duplicates:
            rows = self._store.entries.with_content_key(content_key)[::-1]
            rows.sort(key=was_dropped, reverse=True)  # The last of each essence counts.
            self._duplicates[content_key] = {essence(row.scope, row.content()): row for row in rows}
        return self._duplicates[content_key]

    @cached_property
    def _originals(self) -> dict[Essence, bytes]:
        """The ids of the entries that have been edited or shared, by what they first said."""
        store, originals = self._store, {}
        for scope_id, scope in store.access().entry_scopes.items():
            edits = self._headers.of_kind(scope_id, EntryKind.EDIT)
            refs: set[Ref] = {edit.target for edit in edits if edit.target}
            for header in self._headers.of_kind(scope_id, EntryKind.LINK):
                if link := self._lineage.link(header.ref.id):
                    refs.add(link.source)
            for header, payload in store.replica.runs.read(refs):
                if header.log.scope == scope_id and (content := read_body(payload, Content)):
                    originals[essence(scope, content)] = header.ref.id
        return originals

    def is_forgotten(self, id: bytes) -> bool:
        forgets = self._headers.naming_id(id)
        return id == GONE or any(map(self._store.replica.authority.withdraws, forgets))

    def _is_still_here(self, id: bytes, one: Arrival) -> bool:
        """The entry may have been edited or shared since, which an old file must not undo."""
        row = self._store.entries.with_id(id)
        if row is None:
            is_shared = self._lineage.links_from_ids_between(id, id)
            return bool(is_shared) and not self.is_forgotten(id)
        if not one.record.id and was_dropped(row):
            return False
        is_edited = bool(row.editors) if row.retired else row.changed_us != row.created_us
        if not one.record.id and not is_edited and row.text != one.content.text:
            return False  # The other tool has changed the row, so it is imported as a new entry.
        return one.scope == ME or not self._team or self._writer.is_shared(row)
