"""Where each edited entry's versions end, so that one more edit need not read all the others.

This is only a short cut. It holds while every edit of the entry counts, and each new one was made
on top of the last. The versions of a key may also branch, as when two servers update it at once,
while each one's parents are held. Otherwise the caller adds up all the versions again, and notes
the result here. All calls need an open transaction.
"""

from collections.abc import Iterable, Mapping, Sequence

from lorelog.engine.log.damage_table import DamageTable
from lorelog.engine.log.header_table import HeaderTable
from lorelog.engine.log.operation import ID_BYTES, Kind, Ref
from lorelog.engine.log.run_table import RunTable
from lorelog.engine.roster.authority import RosterAuthority
from lorelog.engine.store.database import Database
from lorelog.entries.content import EntryKind
from lorelog.entries.versions import Current, Revision, in_order, latest_of, read_revision

# `header` is the number of the last edit that was taken in, and `roster` is the roster's stamp.
VERSION_2 = """
CREATE TABLE entry_heads(
    id BLOB PRIMARY KEY, heads BLOB NOT NULL, header INTEGER NOT NULL, roster BLOB NOT NULL,
    editors BLOB NOT NULL, last_agent TEXT, may_branch INTEGER NOT NULL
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
        head_refs, number, editors, last_agent, may_branch = noted
        refs = [*map(Ref.decode, _split(head_refs, len(entry.encode())))]
        later = self._headers.naming_since(scope, entry, EntryKind.EDIT, number)
        heads, edits = self._read(refs), self._read(header.ref for header in later.values())
        if len(heads) + len(edits) < len(refs) + len(later):
            return None
        heads.sort(key=lambda head: head.id)
        devices = frozenset(_split(editors, ID_BYTES))
        current = Current(latest_of(heads).content, tuple(heads), (), devices, last_agent)
        at_hand = {one.id: one for one in (*heads, *edits)}
        for new in in_order(edits):
            is_forgotten = self._headers.naming_of_kinds(scope, new.header.ref, Kind.FORGET)
            if is_forgotten or not self._authority.is_authorized(new.header):
                return None
            may_branch = may_branch and _may_branch(new, current)
            if len(current.heads) == 1 and new.edit.parents == (current.heads[0].id,):
                current = current.followed_by(new)
            elif may_branch and (parents := self._parents(scope, entry, new, at_hand)):
                current = current.joined_by(new, parents)
            else:
                return None
        if advance and later:
            self._save(entry, current, max(later), may_branch)
        return current

    def note(
        self, scope: bytes, entry: Ref, revisions: Sequence[Revision], current: Current | None
    ) -> None:
        """`current` is what all the `revisions` of an entry add up to."""
        edits = self._headers.naming_since(scope, entry, EntryKind.EDIT, 0)
        counted = {revision.id for revision in revisions if revision.is_authorized}
        if current and edits and len(counted) == 1 + len(edits):
            may_branch = all(
                _may_branch(one, current) and counted.issuperset(one.edit.parents)
                for one in revisions
            )
            if may_branch or len(current.heads) == 1:
                self._save(entry, current, max(edits), may_branch)
                return
        if edits:
            self.discard([entry])

    def discard(self, entries: Iterable[Ref]) -> None:
        """For entries of which a version has been forgotten or lost."""
        self._db.execute_many("DELETE FROM entry_heads WHERE id = ?", ((e.id,) for e in entries))

    def clear(self) -> None:
        self._db.execute("DELETE FROM entry_heads")

    def _noted(self, entry: Ref) -> tuple[bytes, int, bytes, str | None, bool] | None:
        rows = self._db.rows(
            "SELECT heads, header, editors, last_agent, may_branch FROM entry_heads "
            "WHERE id = ? AND roster = ?",
            entry.id, self._authority.stamp(),
        )  # fmt: skip
        return rows[0] if rows and not self._damage.concerning(entry.id) else None

    def _save(self, entry: Ref, current: Current, number: int, may_branch: bool) -> None:
        self._db.execute(
            "REPLACE INTO entry_heads VALUES(?, ?, ?, ?, ?, ?, ?)",
            entry.id, b"".join(head.header.ref.encode() for head in current.heads), number,
            self._authority.stamp(), b"".join(sorted(current.editors)), current.last_agent,
            may_branch,
        )  # fmt: skip

    def _read(self, refs: Iterable[Ref]) -> list[Revision]:
        return [one for held in self._runs.read(refs) if (one := read_revision(*held))]

    def _parents(
        self, scope: bytes, entry: Ref, edit: Revision, at_hand: Mapping[bytes, Revision]
    ) -> list[Revision]:
        """All of them, or none if any is not held."""
        ids = set(edit.edit.parents)
        refs = [entry] * (entry.id in ids) + [
            header.ref
            for id in ids - at_hand.keys() - {entry.id}
            for header in self._headers.naming_with_id(scope, entry, EntryKind.EDIT, id)
        ]
        found = [*(at_hand[id] for id in ids & at_hand.keys()), *self._read(refs)]
        return found if len(found) == len(ids) else []


def _may_branch(one: Revision, current: Current) -> bool:
    """A key's values are not merged. With one agent, it is also known who wrote the last."""
    is_linked = bool(one.edit.parents) or one.header.target is None
    return is_linked and one.content.key is not None and one.edit.agent == current.last_agent


def _split(joined: bytes, size: int) -> list[bytes]:
    return [joined[at : at + size] for at in range(0, len(joined), size)]
