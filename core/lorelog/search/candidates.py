"""Narrows a selection to the few dozen entries worth scoring in full.

The pool is the best by keywords, the nearest by meaning, and the entries next to the best of those
in their sessions. A quick estimate of each one's score, with its context, then makes the cut.
"""

from dataclasses import dataclass, replace

import numpy as np

from lorelog.search.arrays import NONE, Floats, Ints, contenders, distinct, locate
from lorelog.search.columns import EntryColumns
from lorelog.search.keywords import Keywords
from lorelog.search.query import Query
from lorelog.search.selection import Selection
from lorelog.search.semantic_index import SemanticIndex

_MIN_CANDIDATES = 32
_SEEDS = 12  # whose neighbours join the pool

# The estimate, on the scale of the full score
_COSINE = 0.43
_COVERAGE = 0.4
COVERAGE_ALONE = 0.8  # for an entry without a vector
PERIOD = 0.8  # the share by which a score grows within the period that the query names
_PERIOD_AS_COVERAGE = 0.4

# An answer often lacks the words of the question that it follows. So an entry gains these shares of
# the amount by which its neighbours in a session score above the pool's mean.
_NEIGHBOURS = np.array([0.25, 0.25, 0.1, 0.1], np.float32)
_SESSION_BEST = 0.3  # of the gap to the best of its session


@dataclass(frozen=True, slots=True)
class Candidates:
    """Arrays with an item for each candidate."""

    slots: Ints
    coverage: Floats
    closeness: Floats  # to the period that the query names
    cosines: Floats
    passages: Ints  # the closest to the query, or NONE for an entry without a vector
    context: Floats

    def estimate(self) -> Floats:
        """Of each one's score, by itself."""
        weights = np.where(self.passages == NONE, COVERAGE_ALONE, _COVERAGE)
        return (_COSINE * self.cosines + weights * self.coverage).astype(np.float32)

    def best(self, columns: EntryColumns, count: int) -> "Candidates":
        promise = (self.estimate() + self.context) * (1 + PERIOD * self.closeness)
        kept = columns.best(self.slots, promise, count)
        return Candidates(*(getattr(self, name)[kept] for name in self.__slots__))


def find_candidates(
    columns: EntryColumns,
    semantic: SemanticIndex | None,
    selection: Selection,
    query: Query,
    keywords: Keywords,
    limit: int,
) -> Candidates:
    count = max(_MIN_CANDIDATES, limit + limit // 2)
    by_words = coverage = keywords.coverage()
    closeness = None
    if query.period:
        times = (columns.created_us.values, columns.changed_us.values)
        closeness = np.maximum(*map(query.period.closeness, times)) * selection.mask
        by_words = coverage + _PERIOD_AS_COVERAGE * closeness

    def measured(slots: Ints) -> Candidates:
        zeros = np.zeros(len(slots), np.float32)
        cosines, passages = zeros, np.full(len(slots), NONE)
        if semantic and query.embedding:
            cosines, passages = semantic.vectors.closest(slots, query.embedding.vector)
        near = zeros if closeness is None else closeness[slots]
        return Candidates(slots, coverage[slots], near, cosines, passages, context=zeros)

    slots = contenders(by_words, count, above=0)
    slots = slots[columns.best(slots, by_words[slots], count)]
    if semantic and query.embedding:
        slots = np.append(
            slots, semantic.nearest.slots(query.embedding.vector, selection.mask, count)
        )
    pool = measured(distinct(slots))
    if (columns.sessions.codes.values[pool.slots] != NONE).any():
        around = columns.sessions.around(pool.best(columns, _SEEDS).slots).ravel()
        around = around[(around != NONE) & selection.mask[around]]
        pool = measured(distinct(np.append(pool.slots, around)))
        pool = replace(pool, context=_context(columns, pool.slots, pool.estimate()))
    return pool.best(columns, count)


def _context(columns: EntryColumns, pool: Ints, estimate: Floats) -> Floats:
    """What each entry of the pool, which is ascending, gains from the others of its session."""
    sessions = columns.sessions
    lead = np.maximum(estimate - np.float32(estimate.mean(dtype=np.float64)), 0)
    around = locate(pool, sessions.around(pool).ravel()).reshape(len(_NEIGHBOURS), -1)
    from_neighbours = (_NEIGHBOURS[:, None] * np.append(lead, np.float32(0))[around]).sum(axis=0)
    codes = sessions.codes.values[pool]
    groups = np.sort(codes).searchsorted(codes)
    best = np.zeros(len(pool), np.float32)
    np.maximum.at(best, groups, lead)
    gaps = (best[groups] - lead) * (codes != NONE)
    context: Floats = from_neighbours + _SESSION_BEST * gaps
    return context
