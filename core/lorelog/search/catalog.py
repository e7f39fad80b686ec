"""The entries as arrays in memory: all that ranking needs to know of them but their text.

Each entry has a slot, its position in these arrays. Slots are private to the process, and no result
depends on them. Catching up costs in proportion to what changed.
"""

from collections import OrderedDict
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lorelog.entries.filters import Filter
from lorelog.entries.table import EntryTable, Position
from lorelog.search.arrays import NONE, Column, Ints, Mask, locate
from lorelog.search.index import SearchIndex
from lorelog.search.postings import Postings
from lorelog.search.terms import CODE_BYTES

_MAX_CACHED_FILTERS = 32
_FIELDS = ("number", "created_us", "seq", "id", "twin", "pinned", "expires_us", "session")


@dataclass(slots=True)
class _Matching:
    mask: Column
    number: int  # the last row that the mask covers


class Catalog:
    """One generation of the table. `catch_up` and `eligible` share one open transaction."""

    def __init__(self, table: EntryTable, index: SearchIndex, generation: int) -> None:
        self._table = table
        self._index = index
        self.position = Position(generation, 0, 0)
        self.postings = Postings()
        self.numbers = Column(np.int64)
        self.alive = Column(bool)
        self.created_us = Column(np.int64)
        self.twins = Column(np.int64)
        self.pinned = Column(bool)
        self.personal = Column(bool)
        self.lengths = Column(np.float32)  # in terms
        self.sessions = Column(np.intp)  # or NONE
        self.previous = Column(np.intp)  # the slot before in the same session, or NONE
        self.following = Column(np.intp)
        self._seqs = Column(np.int64)
        self._ids = Column(np.uint64)  # the first eight bytes
        self._expiring = Column(np.int64, 2)  # slot and time
        self._session_codes: dict[str | None, int] = {None: NONE}
        self._last_in_session = dict[int, int]()
        self._filters = OrderedDict[Filter, _Matching]()

    def __len__(self) -> int:
        return len(self.numbers)

    def catch_up(self, position: Position) -> None:
        if position.turn != self.position.turn and len(self):
            removed = [number for number, _ in self._table.removals_after(self.position.turn)]
            for slot in self.slots(removed).tolist():
                if slot != NONE:
                    self._remove(slot)
        if position.number != self.position.number:
            self._add_after(self.position.number)
        self.position = position

    def slots(self, numbers: ArrayLike) -> Ints:
        """The slot of each row number, or NONE."""
        return locate(self.numbers.values, numbers)

    def eligible(self, only: Filter, now_us: int) -> Mask:
        """Which slots hold a current entry that matches the filter."""
        alive: Mask = self.alive.values
        mask = alive.copy() if only == Filter() else alive & self._matching(only)
        slots, expires_us = self._expiring.values.T
        mask[slots[expires_us <= now_us]] = False
        return mask

    def age_keys(self, slots: Ints) -> tuple[Ints, ...]:
        """Keys for `np.lexsort` that put entries oldest first, the same way in every home."""
        return self._ids.values[slots], self._seqs.values[slots], self.created_us.values[slots]

    def _matching(self, only: Filter) -> Mask:
        matching = self._filters.pop(only, None) or _Matching(Column(bool), 0)
        if matching.number != self.position.number:
            matching.mask.pad(len(self), False)
            numbers = self._table.numbers_matching(only, matching.number)
            matching.mask.values[self.slots(numbers)] = True
            matching.number = self.position.number
        self._filters[only] = matching
        if len(self._filters) > _MAX_CACHED_FILTERS:
            self._filters.popitem(last=False)
        return matching.mask.values

    def _add_after(self, number: int) -> None:
        rows = self._table.columns_after(number, *_FIELDS)
        if not rows:
            return
        numbers, created, seqs, ids, twins, pinned, expiries, sessions = zip(*rows, strict=True)
        personal, packed = zip(*self._index.terms_after(number), strict=True)
        first = len(self)
        slots = np.arange(first, first + len(rows))
        self.numbers.extend(numbers)
        self.alive.pad(len(self), True)
        self.created_us.extend(created)
        self._seqs.extend(seqs)
        self._ids.extend(np.array(ids, "S8").view(">u8"))
        self.twins.extend(twins)
        self.pinned.extend(pinned)
        self.personal.extend(personal)
        if expiring := [pair for pair in enumerate(expiries, first) if pair[1] is not None]:
            self._expiring.extend(expiring)
        lengths = np.fromiter(map(len, packed), np.intp) // CODE_BYTES
        self.lengths.extend(lengths)
        self.postings.add(np.frombuffer(b"".join(packed), "<u4"), slots.repeat(lengths))
        codes = self._session_codes
        self.sessions.extend([codes.setdefault(session, len(codes)) for session in sessions])
        self.previous.pad(len(self), NONE)
        self.following.pad(len(self), NONE)
        self._link(slots[self.sessions.values[first:] != NONE])

    def _link(self, slots: Ints) -> None:
        """Put new entries in their places among the others of their sessions."""
        if not len(slots):
            return
        sessions, created_us = self.sessions.values, self.created_us.values
        previous, following = self.previous.values, self.following.values
        # Only the end of a session is sorted again, back to the last entry older than the new ones.
        ends = list[int]()
        earliest_us = created_us[slots].min()
        for session in self._last_in_session.keys() & set(sessions[slots].tolist()):
            slot = self._last_in_session[session]
            while slot != NONE:
                ends.append(slot)
                slot = previous[slot] if created_us[slot] >= earliest_us else NONE
        slots = np.concatenate([np.array(ends, np.intp), slots])
        slots = slots[np.lexsort((*self.age_keys(slots), sessions[slots]))]
        joined = sessions[slots[:-1]] == sessions[slots[1:]]
        previous[slots[1:][joined]] = slots[:-1][joined]
        following[slots[:-1][joined]] = slots[1:][joined]
        lasts = slots[np.append(~joined, True)]
        self._last_in_session.update(zip(sessions[lasts].tolist(), lasts.tolist(), strict=True))

    def _remove(self, slot: int) -> None:
        self.alive.values[slot] = False
        before, after = self.previous.values[slot], self.following.values[slot]
        if before != NONE:
            self.following.values[before] = after
        if after != NONE:
            self.previous.values[after] = before
        elif self.sessions.values[slot] != NONE:
            self._last_in_session[self.sessions.values[slot]] = before
