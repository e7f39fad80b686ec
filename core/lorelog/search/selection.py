"""Which entries a search may return: current, unexpired, matching its filter, and one of each twin.

Everything else about ranking, word statistics included, sees these entries only. So a filtered
search gives what a store holding nothing else would give.
"""

from dataclasses import dataclass, field

import numpy as np

from lorelog.entries.filters import Filter
from lorelog.entries.table import EntryTable, Position
from lorelog.search.arrays import Column, Mask
from lorelog.search.catalog import Catalog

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
    def __init__(self, catalog: Catalog, table: EntryTable) -> None:
        self._catalog = catalog
        self._table = table
        self._cache = dict[Filter, _Cached]()  # the least recently used first

    def select(self, only: Filter, now_us: int) -> Selection:
        """Call this in the transaction in which the catalog caught up."""
        catalog = self._catalog
        cached = self._cache.pop(only, None) or _Cached()
        slots, expires_us = catalog.expiring.values.T
        expired = slots[expires_us <= now_us]
        state = (catalog.position, len(expired))
        if cached.selection is None or cached.state != state:
            mask = catalog.alive.values.copy()
            if only != Filter():
                mask &= self._matching(only, cached)
            mask[expired] = False
            cached.state, cached.selection = state, self._without_older_twins(mask)
        self._cache[only] = cached
        if len(self._cache) > _MAX_CACHED_FILTERS:
            del self._cache[next(iter(self._cache))]
        return cached.selection

    def _matching(self, only: Filter, cached: _Cached) -> Mask:
        numbers = self._table.numbers_matching(only, cached.number)
        cached.matching.pad(len(self._catalog), False)
        cached.matching.values[self._catalog.slots(numbers)] = True
        cached.number = self._catalog.position.number
        return cached.matching.values

    def _without_older_twins(self, mask: Mask) -> Selection:
        catalog = self._catalog
        twinned = catalog.twinned[mask[catalog.twinned]]
        twins = catalog.twins.values[twinned]
        mask[twinned[:-1][twins[:-1] == twins[1:]]] = False
        size = int(np.count_nonzero(mask))
        terms = int((catalog.lengths.values * mask).sum(dtype=np.uint32))
        return Selection(mask, size, max(terms, 1) / max(size, 1))
