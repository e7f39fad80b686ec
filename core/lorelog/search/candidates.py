"""Narrows a selection to the few dozen entries worth scoring in full.

They are the best by keywords, the nearest by meaning, and the entries next to the best of those in
their sessions, since an answer often lacks the words of the question that it follows.
"""

from dataclasses import dataclass

import numpy as np

from lorelog.search.arrays import NONE, Floats, Ints, contenders, distinct
from lorelog.search.columns import EntryColumns
from lorelog.search.keywords import Keywords
from lorelog.search.query import Query
from lorelog.search.selection import Selection
from lorelog.search.semantic_index import SemanticIndex

_MIN_CANDIDATES = 32  # by keywords, and as many by meaning
_SEEDS = 8  # whose neighbours are candidates too
_PERIOD_AS_COVERAGE = 0.4


@dataclass(frozen=True, slots=True)
class Candidates:
    """Arrays with an item for each candidate."""

    slots: Ints  # ascending
    coverage: Floats
    closeness: Floats  # to the period that the query names
    cosines: Floats
    passages: Ints  # the closest to the query, or NONE for an entry without a vector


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
        return Candidates(slots, coverage[slots], near, cosines, passages)

    slots = contenders(by_words, count, above=0)
    slots = slots[columns.best(slots, by_words[slots], count)]
    if semantic and query.embedding:
        nearest = semantic.nearest.slots(query.embedding.vector, selection.mask, count)
        # How many more than `count` the search gives depends on how the index was built.
        slots = np.append(slots, nearest[columns.best(nearest, measured(nearest).cosines, count)])
    found = measured(distinct(slots))
    if (columns.sessions.codes.values[found.slots] == NONE).all():
        return found
    seeds = columns.best(found.slots, found.cosines + by_words[found.slots], _SEEDS)
    around = columns.sessions.around(found.slots[seeds]).ravel()
    around = around[(around != NONE) & selection.mask[around]]
    return measured(distinct(np.append(found.slots, around)))
