"""The order of entries within their sessions, as links between slots.

Two namespaces may use one name for a session, and those are two sessions.
"""

from collections.abc import Callable, Sequence

import numpy as np

from lorelog.search.arrays import NONE, Column, Ints

AgeKeys = Callable[[Ints], tuple[Ints, ...]]


class SessionColumns:
    def __init__(self, created_us: Column, age_keys: AgeKeys) -> None:
        self.codes = Column(np.intp)  # of each slot's session, or NONE
        self._created_us = created_us
        self._age_keys = age_keys
        self._previous = Column(np.intp)
        self._following = Column(np.intp)
        self._code_of: dict[str | None, int] = {None: NONE}
        self._last = dict[int, int]()  # slot, by session

    def add(self, names: Sequence[str | None]) -> None:
        """Note the sessions of the next slots."""
        first, known = len(self.codes), self._code_of
        self.codes.extend([known.setdefault(name, len(known)) for name in names])
        self._previous.pad(len(self.codes), NONE)
        self._following.pad(len(self.codes), NONE)
        slots = first + np.flatnonzero(self.codes.values[first:] != NONE)
        if len(slots):
            self._link(np.concatenate([self._ends_to_sort_with(slots), slots]))

    def remove(self, slot: int) -> None:
        before, after = self._previous.values[slot], self._following.values[slot]
        if before != NONE:
            self._following.values[before] = after
        if after != NONE:
            self._previous.values[after] = before
        elif self.codes.values[slot] != NONE:
            self._last[self.codes.values[slot]] = before

    def around(self, slots: Ints) -> Ints:
        """Four rows: for each slot the one before, the one after, and the next beyond each."""
        near = np.full((4, len(slots)), NONE)
        for side, links in enumerate((self._previous.values, self._following.values)):
            near[side] = step = links[slots]
            near[side + 2] = np.where(step == NONE, NONE, links[step])
        return near

    def _ends_to_sort_with(self, slots: Ints) -> Ints:
        """The end of each session concerned, back to an entry older than all the new ones."""
        created_us, previous = self._created_us.values, self._previous.values
        earliest_us = created_us[slots].min()
        ends = list[int]()
        for session in set(self.codes.values[slots].tolist()):
            slot = self._last.get(session, NONE)
            while slot != NONE:
                ends.append(slot)
                slot = previous[slot] if created_us[slot] >= earliest_us else NONE
        return np.array(ends, np.intp)

    def _link(self, slots: Ints) -> None:
        codes = self.codes.values
        slots = slots[np.lexsort((*self._age_keys(slots), codes[slots]))]
        joined = codes[slots[:-1]] == codes[slots[1:]]
        self._previous.values[slots[1:][joined]] = slots[:-1][joined]
        self._following.values[slots[:-1][joined]] = slots[1:][joined]
        lasts = slots[np.append(~joined, True)]
        self._last.update(zip(codes[lasts].tolist(), lasts.tolist(), strict=True))
