"""The entries as arrays in memory: all that ranking needs to know of them but their text.

Each entry has a slot, its position in these arrays. Slots are private to the process, and no result
depends on them. Catching up costs in proportion to what changed.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lorelog.entries.row import Row
from lorelog.entries.table import EntryTable, Position
from lorelog.search.arrays import NONE, Column, Floats, Ints, locate
from lorelog.search.index import SearchIndex
from lorelog.search.postings import Postings
from lorelog.search.sessions import SessionColumns
from lorelog.search.terms import CODE_BYTES

MAX_LENGTH_TERMS = 64  # about a passage; a longer entry is not marked down any further
_ROWS_PER_READ = 131_072  # As Python's objects, rows take ten times the memory of the arrays.

# Some of the entries. Given a row's number, it gives those of its own later rows, in any order.
Part = Callable[[int], list[int]]


class EntryColumns:
    """One generation of the table. `catch_up` and `rows` need an open transaction."""

    def __init__(
        self, table: EntryTable, index: SearchIndex, position: Position, part: Part | None = None
    ) -> None:
        """It will hold the rows after `position`: those of `part`, or else all."""
        self._table = table
        self._index = index
        self._part = part
        self.is_whole = part is None
        self.position = position
        self.numbers = Column(np.int64)
        self.alive = Column(bool)
        self.created_us = Column(np.int64)
        self.changed_us = Column(np.int64)
        self.content_keys = Column(np.int64)
        self.pinned = Column(bool)
        self.personal = Column(bool)
        self.asks = Column(bool)  # ends with a question mark
        self.chars = Column(np.int32)
        self.lengths = Column(np.uint8)  # in terms
        self.subjects = Column(np.uint32)  # the code of the first term
        self.expiring = Column(np.int64, 2)  # slot and time
        # slots that have duplicates, by content key and then by age
        self.duplicated = np.empty(0, np.intp)
        self.postings = Postings()
        self.sessions = SessionColumns(self.created_us, self.age_keys)
        self._seqs = Column(np.int64)
        self._ids = Column(np.uint64)  # the first eight bytes
        self._first_with_key = dict[int, int]()

    def __len__(self) -> int:
        return len(self.numbers)

    def catch_up(self, position: Position) -> None:
        if position.change_seq != self.position.change_seq and len(self):
            removed = [number for number, _ in self._table.removals_after(self.position.change_seq)]
            for slot in self.slots(removed).tolist():
                if slot != NONE:
                    self.alive.values[slot] = False
                    self.sessions.remove(slot)
        number = self.position.number
        if self._part:
            numbers = sorted(self._part(number)) if number < position.number else []
            for start in range(0, len(numbers), _ROWS_PER_READ):
                self._add(self._index.entries_numbered(numbers[start : start + _ROWS_PER_READ]))
        else:
            while number < position.number and (
                rows := self._index.entries_after(number, _ROWS_PER_READ)
            ):
                self._add(rows)
                number = rows[-1][0]
        self.position = position

    def slots(self, numbers: ArrayLike) -> Ints:
        """The slot of each row number, or NONE."""
        return locate(self.numbers.values, numbers)

    def containing(self, phrase: str) -> Ints:
        """The slots of the entries that have a phrase as whole words, in any letter case."""
        pattern = re.compile(rf"(?<!\w){re.escape(phrase)}(?!\w)", re.IGNORECASE)
        among = None if self.is_whole else self.numbers.values.tolist()
        texts = self._index.texts_containing(phrase, among)
        return self.slots([number for number, text in texts if pattern.search(text)])

    def rows(self, slots: Ints) -> list[Row]:
        """In the order given. The columns must have caught up in this same transaction."""
        numbers = self.numbers.values[slots].tolist()
        rows = {row.number: row for row in self._table.with_numbers(numbers)}
        return [rows[number] for number in numbers]

    def age_keys(self, slots: Ints) -> tuple[Ints, ...]:
        """Keys for `np.lexsort` that put entries oldest first, the same way in every home."""
        return self._ids.values[slots], self._seqs.values[slots], self.created_us.values[slots]

    def best(self, slots: Ints, scores: Floats, count: int) -> Ints:
        """The positions of the `count` best scores, in no order. Ties go to the newer entry."""
        chosen, tied = list[Ints](), np.arange(len(slots))
        for column in (None, self.created_us, self._seqs, self._ids):
            if len(tied) <= count:
                break
            keys = scores if column is None else column.values[slots[tied]]
            cut = np.partition(keys, -count)[-count]
            chosen.append(tied[keys > cut])
            count -= len(chosen[-1])
            tied = tied[keys == cut]
        return np.concatenate([*chosen, tied[:count]])

    def _add(self, rows: Sequence[Any]) -> None:
        fields = list(zip(*rows, strict=True))
        numbers, created, seqs, ids, content_keys, pinned, expiries, sessions, changed = fields[:9]
        personal, asks, chars, packed = fields[9:]
        first = len(self)
        self.numbers.extend(numbers)
        self.alive.pad(len(self), True)
        self.created_us.extend(created)
        self.changed_us.extend(changed)
        self._seqs.extend(seqs)
        self._ids.extend(np.array(ids, "S8").view(">u8"))
        self.pinned.extend(pinned)
        self.personal.extend(personal)
        self.asks.extend(asks)
        self.chars.extend(chars)
        if expiring := [(slot, us) for slot, us in enumerate(expiries, first) if us is not None]:
            self.expiring.extend(expiring)
        self.sessions.add(sessions)
        self._add_content_keys(content_keys, first)
        self._add_terms(packed, first)

    def _add_content_keys(self, content_keys: Sequence[int], first: int) -> None:
        self.content_keys.extend(content_keys)
        slots = np.arange(first, len(self))
        firsts = map(self._first_with_key.setdefault, content_keys, slots.tolist(), strict=True)
        elders = np.array(list(firsts))
        repeats = elders != slots
        if repeats.any():
            duplicated = np.union1d(self.duplicated, np.append(elders[repeats], slots[repeats]))
            order = np.lexsort((*self.age_keys(duplicated), self.content_keys.values[duplicated]))
            self.duplicated = duplicated[order]

    def _add_terms(self, packed: Sequence[bytes], first: int) -> None:
        lengths = np.fromiter(map(len, packed), np.intp) // CODE_BYTES
        self.lengths.extend(np.minimum(lengths, MAX_LENGTH_TERMS))
        self.subjects.extend(np.array(packed, f"S{CODE_BYTES}").view("<u4"))
        slots = np.arange(first, len(self)).repeat(lengths)
        self.postings.add(np.frombuffer(b"".join(packed), "<u4"), slots)
