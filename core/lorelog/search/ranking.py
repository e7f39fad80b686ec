"""Scores the candidates and puts them in order.

The order depends on the entries and the query alone, never on how the index came to hold them.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lorelog.entries.row import Row
from lorelog.search import terms
from lorelog.search.arrays import NONE, Floats, Ints, Mask
from lorelog.search.columns import EntryColumns
from lorelog.search.confidence import is_needed, judged
from lorelog.search.embedders import TextEmbedding
from lorelog.search.features import features_of, text_features
from lorelog.search.match import Match
from lorelog.search.outdating import newer_first
from lorelog.search.periods import Period
from lorelog.search.pool import LONG_CHARS, Pool, gather
from lorelog.search.query import Query
from lorelog.search.selection import Selection
from lorelog.search.semantic_index import SemanticIndex
from lorelog.search.weights import SCORE_UNIT, Weights, fitted, kind_of, parts_of

FIRST_PLACES = 20
_GROWTH = 5
_MAX_GAP_TO_BEST = 3 * SCORE_UNIT
_LEAST_ALIKE_SCORE, _LEAST_ALIKE_COVERAGE = 0.24, 0.15  # for an entry with a vector, and without


def rank(
    columns: EntryColumns,
    semantic: SemanticIndex | None,
    selection: Selection,
    query: Query,
    limit: int,
    min_confidence: float = 0,
) -> list[Match]:
    """Call this in the transaction in which the columns caught up.

    A score depends a little on which other candidates there are. So the first twenty places are
    always filled from the same candidates, and each further stretch from its own, larger set. The
    results for one limit are then the start of those for any larger one. A stretch with no match
    of `min_confidence` is the last.
    """
    if query.period and query.period.is_all:
        return _from_that_time(columns, selection, query.period, limit)
    if not terms.words(query.text) and (exact := _with_that_text(columns, selection, query, limit)):
        return exact
    weights, places = _weights(semantic), FIRST_PLACES
    if (pool := gather(columns, semantic, selection, query, places)) is None:
        return []
    scored, found = _scored(pool, weights)
    matches = newer_first(pool, scored.match, found[:places], weights.outdating)
    before, confident = 0, [match for match in matches if match.confidence >= min_confidence]
    while len(found) >= places and before < len(confident) < limit:
        places *= _GROWTH
        scored, found = _scored(
            gather(columns, semantic, selection, query, places) or pool, weights
        )
        placed = {match.row.number for match in matches}
        for match in (m for m in map(scored.match, found[:places]) if m.row.number not in placed):
            excess = match.score - matches[-1].score
            matches.append(match.with_part("depth", -excess) if excess > 0 else match)
        before, confident = len(confident), [m for m in matches if m.confidence >= min_confidence]
    return confident[:limit]


def needed(
    columns: EntryColumns,
    semantic: SemanticIndex | None,
    selection: Selection,
    query: Query,
    limit: int,
) -> list[Match]:
    """What an agent should be told for a part of a prompt. Nobody has asked, so mostly nothing."""
    weights = _weights(semantic)
    if (pool := gather(columns, semantic, selection, query, FIRST_PLACES)) is None:
        return []
    scored, _ = _scored(pool, weights)
    scores = scored.scores.astype(np.float32)
    if not is_needed(pool, scores, weights):
        return []
    best = best_first(pool, scores)[:limit]
    close = best[scores[best] >= scores.max() - _MAX_GAP_TO_BEST].tolist()
    return newer_first(pool, scored.match, close, weights.outdating)[:limit]


def most_alike(
    columns: EntryColumns,
    semantic: SemanticIndex | None,
    selection: Selection,
    row: Row,
    embedding: TextEmbedding | None,
) -> list[Match]:
    """The other entries that best match an entry's text. Sessions, dates and pins play no part."""
    mask = selection.mask & (columns.content_keys.values != row.content_key)
    others = replace(selection, mask=mask, size=int(np.count_nonzero(mask)))
    query = Query(row.text[:LONG_CHARS], embedding, None, 0)
    if not others.size or not (pool := gather(columns, semantic, others, query, FIRST_PLACES)):
        return []
    parts = parts_of(text_features(pool), _weights(semantic).score)
    scored = _Scored(pool, parts, np.zeros(len(pool.rows), np.float32))
    is_alike = np.where(
        pool.found.passages == NONE,
        pool.found.coverage >= _LEAST_ALIKE_COVERAGE,
        scored.scores >= _LEAST_ALIKE_SCORE,
    )
    return list(map(scored.match, scored.best_first(is_alike)))


def best_first(pool: Pool, scores: NDArray[np.floating]) -> Ints:
    """Positions in the pool. Ties go to the newer entry."""
    keys: list[NDArray[Any]] = [*pool.age_keys, scores]
    return np.lexsort(keys)[::-1]


def _weights(semantic: SemanticIndex | None) -> Weights:
    return fitted()[kind_of(semantic.model if semantic else None)]


class _Scored:
    """A pool with its scores. Few candidates are returned, so a match is made when asked for."""

    def __init__(self, pool: Pool, parts: dict[str, Floats], confidence: Floats) -> None:
        self._pool, self._names, found = pool, list(parts), pool.found
        table = np.array(list(parts.values()), np.float64)
        self.scores = table.sum(axis=0)
        self._table = np.vstack([self.scores, confidence, found.cosines, found.coverage, table]).T

    def best_first(self, kept: Mask) -> list[int]:
        order = best_first(self._pool, self.scores)
        return list(order[kept[order]].tolist())

    def match(self, at: int) -> Match:
        score, confidence, cosine, coverage, *values = self._table[at].tolist()
        parts = {name: value for name, value in zip(self._names, values, strict=True) if value}
        return Match(self._pool.rows[at], score, parts, confidence, cosine, coverage)


def _scored(pool: Pool, weights: Weights) -> tuple[_Scored, list[int]]:
    """It also gives the positions of the candidates that are worth returning, the best first."""
    parts = parts_of(features_of(pool, weights.score), weights.score)
    scores = np.sum(list(parts.values()), axis=0)
    confidence, kept = judged(pool, scores, parts["path"] > 0, weights)
    scored = _Scored(pool, parts, confidence)
    return scored, scored.best_first(kept)


def _from_that_time(
    columns: EntryColumns, selection: Selection, period: Period, limit: int
) -> list[Match]:
    """All that was written or changed then, the newest first."""
    times = (columns.created_us.values, columns.changed_us.values)
    slots = np.flatnonzero(np.logical_or(*map(period.includes, times)) & selection.mask)
    return _newest(columns, slots, limit, "date")


def _with_that_text(
    columns: EntryColumns, selection: Selection, query: Query, limit: int
) -> list[Match]:
    """For a query of words that are too common to be indexed, such as `doesn't`. It is a scan."""
    slots = columns.containing(query.text.strip())
    return _newest(columns, slots[selection.mask[slots]], limit, "keywords")


def _newest(columns: EntryColumns, slots: Ints, limit: int, part: str) -> list[Match]:
    """These are just what was asked for, so there is no doubt about them."""
    order = np.lexsort((*columns.age_keys(slots), columns.changed_us.values[slots]))[::-1]
    coverage = float(part == "keywords")
    return [
        Match(row, 1.0, {part: 1.0}, confidence=1.0, cosine=0.0, coverage=coverage)
        for row in columns.rows(slots[order[:limit]])
    ]
