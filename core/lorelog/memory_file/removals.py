"""Which lines a saved copy lacks. Only one that it once had can have been removed from it."""

from collections.abc import Collection, Iterable

from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore
from lorelog.memory_file.table import LineStatus, LineTable, Slot


class Presence:
    """The marks that have been found in one copy."""

    def __init__(self, store: EntryStore, table: LineTable) -> None:
        self._entries = store.entries
        self._table = table
        self.current = table.lines()
        self.unchanged: set[str] = set()  # Their lines are the current ones, to the letter.
        self.changed: set[str] = set()

    def missing(self) -> dict[str, str]:
        found = self.unchanged | self.changed
        return {mark: line for mark, line in self.current.items() if mark not in found}

    def absent(self) -> dict[str, Row]:
        """By text, the entries that have no line here, for a line that has only lost its mark."""
        slots = self._slots(self.missing()) + self._table.with_status(LineStatus.REMOVED)
        return {row.text: row for row in self._rows(slots)}

    def settle(self, number: int | None, reworded: Collection[str]) -> list[Slot]:
        """Take back the removals that copy `number` undoes, and return those that it makes."""
        found = self.unchanged | self.changed
        self._table.put(
            slot._replace(status=LineStatus.SHOWN, removed_in=None)
            for slot in self._table.with_status(LineStatus.REMOVED)
            if _is_undone(slot, number, is_found=slot.mark in found)
        )
        missing, age = self._slots(self.missing()), number
        if age is None and missing and found:
            age = max(slot.since for slot in self._slots(found))
        # Forgetting an entry forgets its duplicates, and a changed line may have just become one.
        keys = {row.content_key for row in self._rows(self._slots(self.changed))} if missing else ()
        kept = {row.id for key in keys for row in self._entries.with_content_key(key)}
        return [
            slot._replace(status=LineStatus.REMOVED, removed_in=number or 0)
            for slot in missing
            if (age is None or slot.since <= age or slot.mark in reworded) and slot.id not in kept
        ]

    def _slots(self, marks: Iterable[str]) -> list[Slot]:
        return list(filter(None, map(self._table.with_mark, marks)))

    def _rows(self, slots: Iterable[Slot]) -> Iterable[Row]:
        return self._entries.with_ids([slot.id for slot in slots]).values()


def _is_undone(slot: Slot, number: int | None, *, is_found: bool) -> bool:
    if number is None:
        return is_found
    if not slot.removed_in:  # What seemed an emptied file may have been the start of this save.
        return is_found or slot.since > number
    return is_found and number >= slot.removed_in
