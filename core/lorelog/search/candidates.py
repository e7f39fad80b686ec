"""Narrows a selection to the few dozen entries worth scoring in full.

The pool is the best by keywords, the nearest by meaning, and the entries next to the best of those
in their sessions. A quick estimate of each one's score, with its context, then makes the cut.
"""

from dataclasses import dataclass

import numpy as np

from lorelog.search.arrays import NONE, Floats, Ints, locate
from lorelog.search.catalog import Catalog
from lorelog.search.keywords import Keywords
from lorelog.search.meaning import Meaning
from lorelog.search.query import Query
from lorelog.search.selection import Selection

_MIN_CANDIDATES = 32
_SEEDS = 12  # whose neighbours join the pool

# The estimate, on the scale of the full score
_COSINE = 0.43
_COVERAGE = 0.4
COVERAGE_ALONE = 0.8  # for an entry without a vector
PERIOD = 0.8  # the share by which a score grows within the period that the query names
_PERIOD_AS_COVERAGE = 0.4

# What an entry gains of others' leads over the pool's mean: an answer often lacks the words of the
# question that it follows.
_NEIGHBOURS = np.array([0.25, 0.25, 0.1, 0.1], np.float32)
_SESSION_BEST = 0.4


@dataclass(frozen=True, slots=True)
class Candidates:
    """Arrays with an item for each candidate."""

    slots: Ints
    coverage: Floats
    cosines: Floats
    passages: Ints  # the closest to the query, or NONE for an entry without a vector
    closeness: Floats  # to the period that the query names
    context: Floats


def find_candidates(
    catalog: Catalog,
    meaning: Meaning | None,
    selection: Selection,
    query: Query,
    keywords: Keywords,
    limit: int,
) -> Candidates:
    count = max(_MIN_CANDIDATES, limit + limit // 2)
    coverage = keywords.coverage()
    closeness = np.zeros(len(catalog), np.float32) if query.period else None
    by_words = coverage
    if query.period and closeness is not None:
        closeness[selection.mask] = query.period.closeness(
            catalog.created_us.values[selection.mask]
        )
        by_words = coverage + _PERIOD_AS_COVERAGE * closeness

    def measure(slots: Ints) -> tuple[Floats, Ints, Floats, Floats]:
        if meaning and query.reading:
            cosines, passages = meaning.vectors.closest(slots, query.reading.vector)
        else:
            cosines, passages = np.zeros(len(slots), np.float32), np.full(len(slots), NONE)
        weights = np.where(passages == NONE, COVERAGE_ALONE, _COVERAGE).astype(np.float32)
        estimate = _COSINE * cosines + weights * coverage[slots]
        near = np.zeros(len(slots), np.float32) if closeness is None else closeness[slots]
        return cosines, passages, near, estimate

    pool = np.flatnonzero(by_words > 0)
    pool = np.sort(pool[catalog.best(pool, by_words[pool], count)])
    if meaning and query.reading:
        pool = np.union1d(pool, meaning.nearest.slots(query.reading.vector, selection.mask, count))
    cosines, passages, near, estimate = measure(pool)
    context = np.zeros(len(pool), np.float32)
    if (catalog.sessions.codes.values[pool] != NONE).any():
        seeds = pool[catalog.best(pool, estimate * (1 + PERIOD * near), _SEEDS)]
        around = catalog.sessions.around(seeds).ravel()
        pool = np.union1d(pool, around[(around != NONE) & selection.mask[around]])
        cosines, passages, near, estimate = measure(pool)
        context = _context(catalog, pool, estimate)
    kept = catalog.best(pool, (estimate + context) * (1 + PERIOD * near), count)
    slots = pool[kept]
    return Candidates(
        slots, coverage[slots], cosines[kept], passages[kept], near[kept], context[kept]
    )


def _context(catalog: Catalog, pool: Ints, estimate: Floats) -> Floats:
    """What each entry of the pool, which is ascending, gains from the others of its session."""
    sessions = catalog.sessions
    lead = np.maximum(estimate - np.float32(estimate.mean(dtype=np.float64)), 0)
    around = locate(pool, sessions.around(pool).ravel()).reshape(len(_NEIGHBOURS), -1)
    from_neighbours = (_NEIGHBOURS[:, None] * np.append(lead, np.float32(0))[around]).sum(axis=0)
    codes = sessions.codes.values[pool]
    groups = np.where(
        codes == NONE, np.arange(len(pool)), len(pool) + np.sort(codes).searchsorted(codes)
    )
    best = np.zeros(2 * len(pool), np.float32)
    np.maximum.at(best, groups, lead)
    context: Floats = from_neighbours + _SESSION_BEST * best[groups]
    return context
