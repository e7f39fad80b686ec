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
from lorelog.search.arrays import NONE, Floats, Ints, Mask, coded
from lorelog.search.comparison import have_one_form, may_outdate, tells_of_change, wording_features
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
_EARLIEST_US, _LATEST_US = -(2**62), 2**62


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
    if pool.query.period or len(pool.rows) < 2 or not positions:
        return None  # A question about a time asks what held then.
    by_meaning = (pool.found.passages != NONE).all()
    vectors = pool.vectors if by_meaning else keyword_vectors(pool.rows)
    pairs = list(_pairs(pool, np.array(positions, np.intp), _cosines(vectors, positions)))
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


def _pairs(pool: Pool, olders: Ints, cosines: Floats) -> Iterator[tuple[int, int]]:
    """Each of those candidates with the nearest that may have outdated it."""
    is_near = cosines >= cosines.max(axis=1, keepdims=True) - _MAX_COSINE_GAP
    is_suspect = is_near & _may_replace(pool, olders)
    nearest = np.argsort(np.where(is_suspect, -cosines, np.inf), kind="stable").tolist()
    for older, newers, count in zip(olders.tolist(), nearest, is_suspect.sum(axis=1), strict=True):
        text = pool.rows[older].text
        found = ((older, at) for at in newers[:count] if may_outdate(text, pool.rows[at].text))
        yield from islice(found, _PARTNERS)


def _may_replace(pool: Pool, olders: Ints) -> Mask:
    """For each of those, the current candidates that are later and show in the same place.

    A pin, a dispute or a later confirmation shows that a person has the entry in mind.
    """
    rows = pool.rows
    times = np.array([_EARLIEST_US if row.retired else _time(row, pool.query) for row in rows])
    since_us = [
        _LATEST_US
        if row.pinned or row.retirements
        else max(_time(row, pool.query), row.confirmed_us or 0)
        for row in map(rows.__getitem__, olders.tolist())
    ]
    namespaces, repos = coded(row.namespace for row in rows), coded(row.repo for row in rows)
    own_repos = repos[olders, None]
    may: Mask = (
        (times > np.array(since_us)[:, None])
        & (namespaces == namespaces[olders, None])
        & ((repos == own_repos) | (repos == NONE) | (own_repos == NONE))
    )
    return may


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


def _time(row: Row, query: Query) -> int:
    """A date in the future is wrong, so any entry with a true one may correct it."""
    return row.worded_us if row.worded_us <= query.latest_us else _EARLIEST_US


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
