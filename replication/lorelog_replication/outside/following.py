"""Which copies there should be: the state follows the table of entries, from a durable cursor.

This makes no request, so it is the same whichever process or peer wrote, and whenever it runs.
"""

from collections.abc import Callable, Sequence
from hashlib import sha256

from lorelog import Entry, limits
from lorelog.entries import versions
from lorelog.entries.reader import Reader
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.entries.table import Position
from lorelog_replication.outside.interface import Traits, pieces
from lorelog_replication.outside.state import ADOPTED, MirrorState

_ORIGIN = "outside_record"
_POSITION_KEYS = ("generation", "number", "turn")  # under which a `Position` is stored
_EXPIRED_US = "expired"  # the latest expiry for which an entry has no copy


def origin_mark(outside_id: str, text: str) -> dict[str, str]:
    """Metadata for an entry that is made from a record.

    It is written with the entry, so no crash or other process can come between the two and send
    the text back. Its check tells whether the text was reworded, and is erased with the entry.
    """
    return {_ORIGIN: f"{outside_id} {sha256(text.encode()).hexdigest()[:8]}"}


class Follower:
    def __init__(
        self,
        store: EntryStore,
        state: MirrorState,
        traits: Traits,
        chooses: Callable[[Entry], bool],
        choice: str,
    ) -> None:
        self._store = store
        self._reader = Reader(store, None)
        self._state = state
        self._traits = traits
        self._chooses = chooses
        self._choice = choice

    def follow(self) -> None:
        self._store.catch_up()
        while True:
            with self._state.db.write(durable=False), self._store.reading():
                self._follow_clock()
                if not self._advance():
                    return

    def version(self, row: Row) -> bytes:
        """The id of the first operation that gave the entry this text. A new tag leaves it."""
        if not self._store.replica.ledger.headers.naming_id(row.id):
            return row.id
        revisions = versions.in_order(self._reader.revisions(row))
        merged = sha256(b"".join(revision.id for revision in revisions)).digest()
        return next((one.id for one in revisions if one.content.text == row.text), merged)

    def adopt(self, row: Row, version: bytes, outside_id: str) -> None:
        """Needs transactions on both databases."""
        self._state.give_up(self._state.of_entry(row.id))
        known_as = {"ticket" if self._traits.queues else "outside_id": outside_id}
        self._state.add(row.id, version, ADOPTED, expires_us=row.expires_us, **known_as)

    def _follow_clock(self) -> None:
        """If the clock has gone back, entries that seemed to have expired need copies again."""
        db, now_us = self._state.db, self._store.clock()
        if now_us < (db.get_meta(_EXPIRED_US) or now_us):
            db.set_meta("choice", None)
            db.set_meta(_EXPIRED_US, None)
        for copy in self._state.expired(now_us):
            self._give_up_expired(copy.entry, copy.expires_us)

    def _give_up_expired(self, entry: bytes, expires_us: int | None) -> None:
        db = self._state.db
        db.set_meta(_EXPIRED_US, max(db.get_meta(_EXPIRED_US) or 0, expires_us or 0))
        self._state.give_up(self._state.of_entry(entry))

    def _advance(self) -> bool:
        table, db = self._store.entries, self._state.db
        now, seen = table.position(), Position(*(db.get_meta(name) or 0 for name in _POSITION_KEYS))
        is_same_table = seen.generation == now.generation and seen <= now
        if is_same_table and db.get_meta("choice") == self._choice:
            if seen == now:
                return False
            removed = table.ids_removed_after(seen.change_seq, None)
        else:
            removed, seen = self._state.entries(), seen._replace(number=0)
            db.set_meta("choice", self._choice)
        for id in set(removed) - table.with_ids(removed).keys():
            self._state.give_up(self._state.of_entry(id))
        rows = table.after(seen.number, limits.VIEW_BATCH_OPERATIONS)
        self._reconsider(rows)
        reached = now._replace(number=rows[-1].number) if rows else now
        for name, value in zip(_POSITION_KEYS, reached, strict=True):
            db.set_meta(name, value)
        return True

    def _reconsider(self, rows: Sequence[Row]) -> None:
        now_us = self._store.clock()
        for row, entry in zip(rows, self._reader.entries(rows), strict=True):
            is_chosen, mark = self._chooses(entry), entry.metadata.get(_ORIGIN)
            # The record of an entry that is not chosen is another mirror's, and not ours to delete.
            if isinstance(mark, str) and (is_chosen or not self._traits.deletes):
                self._adopt_marked(row, mark)
            if row.has_expired(now_us):
                self._give_up_expired(row.id, row.expires_us)
            elif row.retired or not is_chosen:
                self._state.give_up(self._state.of_entry(row.id))
            else:
                self._want(row)

    def _adopt_marked(self, row: Row, mark: str) -> None:
        outside_id = mark.rpartition(" ")[0]
        is_known = self._state.of_entry(row.id) or self._state.with_outside_ids([outside_id])
        if outside_id and not is_known and self._store.access().is_mine(row.device):
            is_verbatim = origin_mark(outside_id, row.text)[_ORIGIN] == mark
            self.adopt(row, self.version(row) if is_verbatim else b"", outside_id)

    def _want(self, row: Row) -> None:
        version, copies = self.version(row), self._state.of_entry(row.id)
        self._state.give_up(copy for copy in copies if copy.version != version)
        same = [copy for copy in copies if copy.version == version]
        # Where nothing can be deleted, a copy that was given up is still good.
        usable = [copy for copy in same if not (copy.unwanted and self._traits.deletes)]
        for copy in usable:
            self._state.change(copy, unwanted=False, expires_us=row.expires_us)
        if any(copy.piece == ADOPTED for copy in usable):
            return
        needed = set(range(len(pieces(row.text, self._traits.max_text_bytes))))
        for piece in sorted(needed - {copy.piece for copy in usable}):
            self._state.add(row.id, version, piece, expires_us=row.expires_us)
