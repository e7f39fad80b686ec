"""Where each edited entry's versions end, so that one more edit need not read all the others.

This is only a short cut. It holds while every edit of the entry counts, and each new one was made
on top of the last. Otherwise the caller adds up all the versions again, and notes the result here.
All calls need an open transaction.
"""

from collections.abc import Iterable, Sequence

from lorelog.engine.log.damage_table import DamageTable
from lorelog.engine.log.header_table import HeaderTable
from lorelog.engine.log.operation import ID_BYTES, Kind, Ref
from lorelog.engine.log.run_table import RunTable
from lorelog.engine.roster.authority import RosterAuthority
from lorelog.engine.store.database import Database
from lorelog.entries.content import EntryKind
from lorelog.entries.versions import Current, Revision, read_revision

# `header` is the number of the last edit that was taken in, and `roster` is the roster's stamp.
VERSION_2 = """
CREATE TABLE entry_heads(
    id BLOB PRIMARY KEY, head BLOB NOT NULL, header INTEGER NOT NULL, roster BLOB NOT NULL,
    editors BLOB NOT NULL, last_agent TEXT
) WITHOUT ROWID;
"""


class Heads:
    def __init__(self, db: Database, authority: RosterAuthority) -> None:
        self._db = db
        self._authority = authority
        self._runs = RunTable(db)
        self._headers = HeaderTable(db)
        self._damage = DamageTable(db)

    def has(self, entry: Ref) -> bool:
        return self._noted(entry) is not None

    def current(self, scope: bytes, entry: Ref, *, advance: bool = False) -> Current | None:
        """What the versions add up to, if the short cut holds. `advance` notes that result."""
        if not (noted := self._noted(entry)):
            return None
        head, number, joined, last_agent = noted
        later = self._headers.naming_since(scope, entry, EntryKind.EDIT, number)
        refs = [Ref.decode(head), *(header.ref for header in later.values())]
        held = {header.ref: read_revision(header, body) for header, body in self._runs.read(refs)}
        if not (first := held.get(refs[0])):
            return None
        editors = frozenset(joined[at : at + ID_BYTES] for at in range(0, len(joined), ID_BYTES))
        current = Current(first.content, (first,), (), editors, last_agent)
        for ref in refs[1:]:
            if not ((new := held.get(ref)) and new.edit.parents == (current.heads[0].id,)):
                return None
            is_forgotten = self._headers.naming_of_kinds(scope, ref, Kind.FORGET)
            if is_forgotten or not self._authority.is_authorized(new.header):
                return None
            current = current.followed_by(new)
        if advance and later:
            self._save(entry, current, max(later))
        return current

    def note(
        self, scope: bytes, entry: Ref, revisions: Sequence[Revision], current: Current | None
    ) -> None:
        """`current` is what all the `revisions` of an entry add up to."""
        edits = self._headers.naming_since(scope, entry, EntryKind.EDIT, 0)
        counted = sum(revision.is_authorized for revision in revisions)
        if current and edits and len(current.heads) == 1 and counted == 1 + len(edits):
            self._save(entry, current, max(edits))
        elif edits:
            self.discard([entry])

    def discard(self, entries: Iterable[Ref]) -> None:
        """For entries of which a version has been forgotten or lost."""
        self._db.execute_many("DELETE FROM entry_heads WHERE id = ?", ((e.id,) for e in entries))

    def clear(self) -> None:
        self._db.execute("DELETE FROM entry_heads")

    def _noted(self, entry: Ref) -> tuple[bytes, int, bytes, str | None] | None:
        rows = self._db.rows(
            "SELECT head, header, editors, last_agent FROM entry_heads WHERE id = ? AND roster = ?",
            entry.id, self._authority.stamp(),
        )  # fmt: skip
        return rows[0] if rows and not self._damage.concerning(entry.id) else None

    def _save(self, entry: Ref, current: Current, number: int) -> None:
        self._db.execute(
            "REPLACE INTO entry_heads VALUES(?, ?, ?, ?, ?, ?)",
            entry.id, current.heads[0].header.ref.encode(), number, self._authority.stamp(),
            b"".join(sorted(current.editors)), current.last_agent,
        )  # fmt: skip
