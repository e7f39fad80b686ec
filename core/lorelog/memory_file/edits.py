"""A changed line is an edit of the version that its mark names, as if made on another device.

So a line that a stale copy left alone undoes nothing, and one changed on both sides is merged.
"""

import re
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher

from msgspec.structs import replace

from lorelog.base.encoding import encode
from lorelog.engine.log.operation import NewOperation
from lorelog.entries import versions
from lorelog.entries.checks import checked_content, checked_text
from lorelog.entries.content import Edit, EntryKind
from lorelog.entries.reader import Reader
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.entries.versions import Revision
from lorelog.entries.writer import Writer
from lorelog.errors import NotAllowedError
from lorelog.memory_file.lines import VERSION_CHARS
from lorelog.memory_file.table import LineStatus, LineTable

_COMPARED_CHARS = 1_000
_DAMAGED = "its entry is damaged on this computer; run `lorelog repair`"
_WORD = r"[A-Za-z0-9]+|\S"  # Other scripts may have no spaces.


class EntryVersions:
    """One entry's versions. All calls need the store's `writing()`."""

    def __init__(self, store: EntryStore, reader: Reader, table: LineTable, row: Row) -> None:
        self._store = store
        self._reader = reader
        self._table = table
        self._row = row
        self._revisions = versions.in_order(reader.revisions(row))
        self._is_damaged = not self._revisions or reader.has_damage(row)

    def has_said(self, text: str) -> bool:
        return text == self._row.text or any(r.content.text == text for r in self._revisions)

    def text_at(self, version: Collection[str]) -> str:
        if self._is_damaged:
            return self._row.text
        return self._merged(self._past(version)).content.text

    def edit(self, text: str, seen: Collection[str], own: str | None = None) -> str | None:
        """Returns the new version, or None if the entry has had this text at or after `seen`.

        `own` is the version that the same copy made of this line when it was last saved.
        """
        if self._is_damaged:
            if text == self._row.text:
                return None
            raise NotAllowedError(_DAMAGED)
        past = self._past(seen)
        base = self._merged(past)
        since = [revision for revision in self._revisions if revision not in past]
        if text in (base.content.text, self._row.text, *(r.content.text for r in since)):
            return None
        if own and _follows(text, self.text_at([own]), base.content.text):
            base = self._merged(self._past([own]))
        if base.content.text == self._row.text:
            Writer(self._store, self._reader).edit(self._hidden_duplicates(), text, {})
            base = self._merged(self._revisions)
        checked_content(text=checked_text(text), created_us=0)
        parents = tuple(head.id for head in base.heads)
        edit = Edit(parents, replace(base.content, text=text), self._store.clock(), None, None)
        scope, ref = self._reader.ref(self._row)
        operation = NewOperation(EntryKind.EDIT, encode(edit), ref)
        (made,) = self._store.replica.append(scope, [operation])
        self._store.catch_up()
        return made.id.hex()[:VERSION_CHARS]

    def _hidden_duplicates(self) -> list[Row]:
        """Its duplicates that have no line. One with a line got the same text from this save."""
        others = (row for row in self._reader.duplicates(self._row) if row.id != self._row.id)
        slots = ((row, self._table.with_id(row.id)) for row in others)
        return [row for row, slot in slots if slot and slot.status == LineStatus.DUPLICATE]

    def _past(self, version: Collection[str]) -> list[Revision]:
        """The versions so named, with all that came before them."""
        ids = {self._revisions[0].id}
        for revision in reversed(self._revisions):
            if revision.id in ids or revision.id.hex()[:VERSION_CHARS] in version:
                ids |= {revision.id, *revision.edit.parents}
        return [revision for revision in self._revisions if revision.id in ids]

    @staticmethod
    def _merged(revisions: Sequence[Revision]) -> versions.Current:
        current = versions.current(revisions)
        assert current, "an entry that shows has a version"
        return current


def _follows(text: str, saved: str, loaded: str) -> bool:
    """Two editors may hold one copy. A text replaces a save that it builds on or redoes whole."""
    if likeness(text, saved) > likeness(text, loaded):
        return True
    is_short = max(map(len, (text, saved, loaded))) <= _COMPARED_CHARS
    return is_short and _replaced(loaded, saved) <= _replaced(loaded, text)


def _replaced(before: str, after: str) -> set[int]:
    """The places of the words that are gone, and those before which others have come."""
    old, new = (re.findall(_WORD, text) for text in (before, after))
    steps = SequenceMatcher(None, old, new).get_opcodes()
    changes = ((start, stop) for step, start, stop, _, _ in steps if step != "equal")
    return {at for start, stop in changes for at in range(start, max(stop, start + 1))}


def likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one[:_COMPARED_CHARS], other[:_COMPARED_CHARS]).ratio()
