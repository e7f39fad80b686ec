"""Which entries a search may return: current, unexpired, matching its filter, without duplicates.

Everything else about ranking, word statistics included, sees these entries only. So a filtered
search gives what a store holding nothing else would give.
"""

from dataclasses import dataclass, field

import numpy as np

from lorelog.entries import duplicates
from lorelog.entries.filters import Filter
from lorelog.entries.table import EntryTable, Position
from lorelog.search.arrays import Column, Mask
from lorelog.search.columns import EntryColumns

_MAX_CACHED_FILTERS = 32


@dataclass(frozen=True, slots=True)
class Selection:
    mask: Mask  # over slots
    size: int
    mean_length: float  # in terms


@dataclass(slots=True)
class _Cached:
    matching: Column = field(default_factory=lambda: Column(bool))
    number: int = 0  # the last row that `matching` covers
    state: tuple[Position, int] | None = None  # that `selection` was made for
    selection: Selection | None = None


class Selections:
    def __init__(self, columns: EntryColumns, table: EntryTable) -> None:
        self._columns = columns
        self._table = table
        self._cache = dict[Filter, _Cached]()  # the least recently used first

    def select(self, only: Filter, now_us: int) -> Selection:
        """Call this in the transaction in which the columns caught up."""
        columns = self._columns
        cached = self._cache.pop(only, None) or _Cached()
        slots, expires_us = columns.expiring.values.T
        expired = slots[expires_us <= now_us]
        state = (columns.position, len(expired))
        if cached.selection is None or cached.state != state:
            mask = columns.alive.values.copy()
            if only != Filter():
                mask &= self._matching(only, cached)
            mask[expired] = False
            cached.state, cached.selection = state, self._without_older_duplicates(mask)
        self._cache[only] = cached
        if len(self._cache) > _MAX_CACHED_FILTERS:
            del self._cache[next(iter(self._cache))]
        return cached.selection

    def _matching(self, only: Filter, cached: _Cached) -> Mask:
        numbers = self._table.numbers_matching(only, cached.number)
        cached.matching.pad(len(self._columns), False)
        cached.matching.values[self._columns.slots(numbers)] = True
        cached.number = self._columns.position.number
        return cached.matching.values

    def _without_older_duplicates(self, mask: Mask) -> Selection:
        columns = self._columns
        duplicated = columns.duplicated[mask[columns.duplicated]]
        mask[duplicates.all_but_newest(duplicated, columns.content_keys.values)] = False
        size = int(np.count_nonzero(mask))
        terms = int((columns.lengths.values * mask).sum(dtype=np.uint32))
        return Selection(mask, size, max(terms, 1) / max(size, 1))
