"""Where a newer entry seems to outdate one that a search found, both show, the newer first.

Nobody has retired the older one, so this is a guess: it orders and marks, and hides nothing. It
looks only among the search's candidates, which the newer one is nearly always among.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from lorelog.entries.row import Row
from lorelog.search import late_interaction, terms
from lorelog.search.arrays import NONE, Floats, Ints
from lorelog.search.comparison import (
    differ_in_several_numbers,
    have_one_form,
    repeats,
    tells_of_change,
    wording_features,
)
from lorelog.search.match import Match
from lorelog.search.pairs import UNRELATED_COSINE, keyword_vectors
from lorelog.search.pool import Pool
from lorelog.search.query import Query
from lorelog.search.vectors import normalized
from lorelog.search.weights import SCORE_UNIT, chance

CHECKED = 10  # of the best matches
_PARTNERS = 3  # the nearest newer entries of each
_MAX_COSINE_GAP = 0.25  # to the older one's nearest candidate
_MAX_LEAD = 0.3
_USUAL_CANDIDATES = 32
_LEAST_CHANCE = 0.25
_JUST_ABOVE = 1e-3


class Suspects(NamedTuple):
    """Pairs of positions in a pool, and the features of the chance that each older is outdated."""

    pairs: list[tuple[int, int]]  # the older, then the newer
    features: dict[str, Floats]


def newer_first(
    pool: Pool, match_at: Callable[[int], Match], found: Sequence[int], weights: Mapping[str, float]
) -> list[Match]:
    """`found` are the positions of the best candidates."""
    shown = {at: match_at(at) for at in found}
    likeliest = dict[int, tuple[float, int]]()
    if suspected := suspects(pool, found[:CHECKED]):
        chances = chance(suspected.features, weights).tolist()
        for (at, later), odds in zip(suspected.pairs, chances, strict=True):
            if odds >= likeliest.get(at, (_LEAST_CHANCE,))[0]:
                likeliest[at] = odds, later
    # The oldest go first, so that each entry of a series of changes passes the one before it.
    for at in sorted(likeliest, key=lambda at: _time(pool.rows[at], pool.query)):
        odds, later = likeliest[at]
        older, newer = shown[at], shown.get(later) or match_at(later)
        if not _asks_for(older, newer, pool.query):
            older, newer = _passed(older, newer, odds)
        shown[at], shown[later] = replace(older, outdated_by=newer.row.id), newer
    return sorted(shown.values(), key=lambda one: -one.score)


def suspects(pool: Pool, positions: Sequence[int]) -> Suspects | None:
    """Each of those candidates with the newer ones that are nearest to it, if there are any."""
    if pool.query.period or len(pool.rows) < 2:  # A question about a time asks what held then.
        return None
    by_meaning = (pool.found.passages != NONE).all()
    vectors = pool.vectors if by_meaning else keyword_vectors(pool.rows)
    times = np.array([_time(row, pool.query) for row in pool.rows])
    pairs = [
        (older, newer)
        for older, cosines in zip(positions, _cosines(vectors, positions), strict=True)
        for newer in islice(_later(pool.rows, times, older, cosines), _PARTNERS)
    ]
    if not pairs:
        return None
    olders, newers = np.array(pairs).T
    said = [
        wording_features(pool.rows[older].text, pool.rows[newer].text) for older, newer in pairs
    ]
    table = np.array([list(one.values()) for one in said], np.float32)
    wording = dict(zip(said[0], table.T, strict=True))
    # Less what all the candidates have in common. A few are too few to tell what that is.
    centre = vectors.sum(axis=0) / max(len(vectors), _USUAL_CANDIDATES)
    cosine = np.vecdot(*(normalized(vectors[side] - centre) for side in (olders, newers)))
    signs = [(pool.signs[older], pool.signs[newer]) for older, newer in pairs]
    features = wording | {
        "base": np.ones_like(cosine),
        "cosine": cosine,
        "newer tells of a change, cosine": cosine * wording["newer tells of a change"],
        "lead for the older": _leads(vectors, olders, newers),
        "lead for the newer": _leads(vectors, newers, olders),
        "both have words": np.array(list(map(all, signs)), np.float32),
        "older's words in the newer": late_interaction.matched(signs, pool.query.embedding),
        "older's lead in keywords": pool.found.coverage[olders] - pool.found.coverage[newers],
    }
    return Suspects(pairs, features)


def _cosines(vectors: Floats, positions: Sequence[int] | Ints) -> Floats:
    """A row for each of those candidates, with -1 for its cosine with itself."""
    at = np.asarray(positions, np.intp)
    # BLAS would wake its threads for a product of matrices.
    cosines: Floats = np.matvec(vectors, vectors[at])
    cosines[np.arange(len(at)), at] = -1
    return cosines


def _later(rows: Sequence[Row], times: Ints, older: int, cosines: Floats) -> Iterator[int]:
    """A pin, a dispute or a later confirmation shows that a person has the entry in mind."""
    row = rows[older]
    if row.pinned or row.retirements:
        return
    since_us = max(times[older], row.confirmed_us or 0)
    nearest = np.argsort(-cosines)
    is_near = cosines >= cosines[nearest[0]] - _MAX_COSINE_GAP
    for at in nearest[(is_near & (times > since_us))[nearest]].tolist():
        if _may_replace(rows[at], row):
            yield at


def _leads(vectors: Floats, ones: Ints, others: Ints) -> Floats:
    """How much nearer each one is to its other than to the next nearest.

    In a small store none is near by chance, so one is assumed.
    """
    cosines, places = _cosines(vectors, ones), (np.arange(len(ones)), others)
    own, cosines[places] = cosines[places], UNRELATED_COSINE
    leads: Floats = np.minimum(own - cosines.max(axis=1), _MAX_LEAD)
    return leads


def _passed(older: Match, newer: Match, odds: float) -> tuple[Match, Match]:
    """The newer one goes above the older, and takes that share of its confidence."""
    together = SCORE_UNIT * float(np.logaddexp(older.score / SCORE_UNIT, newer.score / SCORE_UNIT))
    newer = newer.with_part("newer", together - newer.score + _JUST_ABOVE)
    moved = odds * older.confidence
    confidence = max(1 - (1 - newer.confidence) * (1 - moved), older.confidence - moved)
    return (
        replace(older, confidence=older.confidence - moved),
        replace(newer, confidence=confidence),
    )


def _may_replace(new: Row, old: Row) -> bool:
    if new.retired or new.namespace != old.namespace or len({new.repo, old.repo} - {None}) > 1:
        return False
    return not (differ_in_several_numbers(old.text, new.text) or repeats(old.text, new.text))


def _time(row: Row, query: Query) -> int:
    """A date in the future is wrong, so any entry with a true one may correct it."""
    return row.worded_us if row.worded_us <= query.latest_us else -(2**62)


def _asks_for(older: Match, newer: Match, query: Query) -> bool:
    """Whether the query names what only the older one says, as its file, error code or subject.

    Between sentences in different words, an ordinary word that only one has is chance.
    """
    if older.parts.get("path", 0) > newer.parts.get("path", 0):
        return True
    texts = query.text, older.row.text, newer.row.text
    asked, old, new = ({*terms.words(text)} for text in texts)
    if not (only_in_older := asked & (old - new)) or tells_of_change(newer.row.text):
        return False
    return have_one_form(*texts[1:]) or not all(map(str.isalpha, only_in_older))
