"""The chance that a query is answered at all, that a candidate answers it, and what to return.

Something always resembles a query a little, and the best of many unrelated entries does so more
than the best of a few. So a candidate's chance depends on the whole search as well as on its own
score.
"""

from dataclasses import replace
from math import log

import numpy as np

from lorelog.search.arrays import NONE, Floats, Mask
from lorelog.search.names import are_about_another
from lorelog.search.pool import Pool
from lorelog.search.weights import SCORE_UNIT, Weights, chance, total

BEST_FEW = 5
# With a smaller chance of an answer, a query gets none. Among few entries a wrong hit does little
# harm, and a miss would make the memory seem broken. Between these sizes the bar rises evenly.
_SIZES, _LEAST_ANSWERED = (10, 40, 2_000), (0.08, 0.3, 0.38)
_LEAST_NEEDED, _LEAST_NEEDED_BY_KEYWORD = (0.35, 0.35, 0.35), (0.25, 0.5, 0.55)
_LEAST_CONFIDENCE, _LEAST_AMONG_BEST = 0.02, 0.005
_TELLING_COVERAGE = 0.5
_TYPICAL_PLACE = 10
_MAX_LEAD = 8
# Labelled questions are seldom outside these lengths, so a query counts as within them.
_MAX_QUERY_CHARS, _MIN_QUERY_WORDS, _MAX_QUERY_WORDS = 120, 3, 12
# Labelled stores are no larger than this. Carried further, the penalty for size hides true answers.
_MAX_FITTED_ENTRIES = 3_000
_MOST_FOR_ANOTHER_NAME = 0.2


def judged(pool: Pool, scores: Floats, named: Mask, weights: Weights) -> tuple[Floats, Mask]:
    """Each candidate's confidence, and whether it is worth returning.

    Whoever looks for words or a file gets all that has them, however little each one stands out.
    `named` tells which candidates name the query's file.
    """
    as_fitted = replace(pool, entries=min(pool.entries, _MAX_FITTED_ENTRIES))
    of_query, found = answered_features(as_fitted, scores), pool.found
    features = confidence_features(scores, float(total(of_query, weights.answered)[0]))
    confidence = chance(features, weights.confidence)
    kept: Mask = (
        named
        | (found.coverage >= _TELLING_COVERAGE)
        | ((found.coverage > 0) & (found.passages == NONE))
    )
    least = np.interp(pool.entries, _SIZES, _LEAST_ANSWERED)
    if kept.any() or chance(of_query, weights.answered)[0] >= least:
        is_among_best = scores >= np.sort(scores)[-BEST_FEW:][0]
        kept |= confidence >= np.where(is_among_best, _LEAST_AMONG_BEST, _LEAST_CONFIDENCE)
    if pool.query.embedding and not pool.query.embedding.words:  # German gives any noun a capital.
        return confidence, kept
    sure = np.flatnonzero(confidence > _MOST_FOR_ANOTHER_NAME)
    is_another = are_about_another(pool.query.text, [pool.rows[at].text for at in sure])
    confidence[sure.compress(is_another)] = _MOST_FOR_ANOTHER_NAME
    return confidence, kept


def is_needed(pool: Pool, scores: Floats, weights: Weights) -> bool:
    """Whether the best candidates are worth giving to an agent that has not asked for them."""
    bars = _LEAST_NEEDED if pool.query.embedding else _LEAST_NEEDED_BY_KEYWORD
    [needed] = chance(answered_features(pool, scores), weights.needed)
    return bool(needed >= np.interp(pool.entries, _SIZES, bars))


def answered_features(pool: Pool, scores: Floats) -> dict[str, Floats]:
    """Of the chance that an answer is among the best few. Each has a single value."""
    words = len(pool.query.embedding.words) if pool.query.embedding else 0
    features = {
        "base": 1,
        "best score": scores.max() / SCORE_UNIT,
        "best cosines": np.sort(pool.found.cosines)[-BEST_FEW:].mean(),
        "best cosine, without word vectors": pool.found.cosines.max() * (not words),
        "entries": log(pool.entries),
        "characters": log(min(len(pool.query.text), _MAX_QUERY_CHARS)),
        "has word vectors": words > 0,
        "word vectors": words and log(max(_MIN_QUERY_WORDS, min(words, _MAX_QUERY_WORDS))),
        # In a small store, or across languages, most words are unknown in any case.
        "unknown words": pool.unknown_share * log(pool.entries) * (words > 0),
    }
    return {name: np.array([value], np.float32) for name, value in features.items()}


def confidence_features(scores: Floats, answered: float) -> dict[str, Floats]:
    """`answered` is the logarithm of the odds that the query is."""
    odds = (scores - scores.max()) / SCORE_UNIT
    others = np.sort(odds)[::-1][1 : _TYPICAL_PLACE + 1]
    of_the_search = {
        "base": 1,
        "chance of an answer": -np.logaddexp(0, -answered),
        "best's lead": min(-others[-1], _MAX_LEAD) if len(others) == _TYPICAL_PLACE else 0,
        "few candidates": len(others) < _TYPICAL_PLACE,
    }
    return {
        "score": scores / SCORE_UNIT,
        "share of the odds": odds - np.log(np.exp(odds).sum()),
        **{name: np.full(len(scores), value, np.float32) for name, value in of_the_search.items()},
    }
