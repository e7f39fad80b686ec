"""Where a newer entry seems to outdate one that a search found, both show, the newer first.

Nobody has retired the older one, so this is a guess: it orders and marks, and hides nothing. It
looks only among the search's candidates, which the newer one is nearly always among.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np

from lorelog.entries.row import Row
from lorelog.search import late_interaction, terms
from lorelog.search.arrays import NONE, Floats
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


class Suspect(NamedTuple):
    """Two positions in a pool, and the features of the chance that one has outdated the other."""

    older: int
    newer: int
    features: dict[str, float]


def newer_first(
    pool: Pool, matches: Sequence[Match], found: Sequence[int], weights: Mapping[str, float]
) -> list[Match]:
    """`matches` has one for each candidate, and `found` are the positions of the best."""
    shown = {at: matches[at] for at in found}
    likeliest = dict[int, tuple[float, int]]()
    if pairs := list(suspects(pool, found[:CHECKED])):
        table = np.array([list(pair.features.values()) for pair in pairs], np.float32)
        chances = chance(dict(zip(pairs[0].features, table.T, strict=True)), weights).tolist()
        for pair, odds in zip(pairs, chances, strict=True):
            if odds >= likeliest.get(pair.older, (_LEAST_CHANCE,))[0]:
                likeliest[pair.older] = odds, pair.newer
    # The oldest go first, so that each entry of a series of changes passes the one before it.
    for at in sorted(likeliest, key=lambda at: _time(pool.rows[at], pool.query)):
        odds, later = likeliest[at]
        older, newer = shown[at], shown.get(later, matches[later])
        if not _asks_for(older, newer, pool.query):
            older, newer = _passed(older, newer, odds)
        shown[at], shown[later] = replace(older, outdated_by=newer.row.id), newer
    return sorted(shown.values(), key=lambda one: -one.score)


def suspects(pool: Pool, positions: Sequence[int]) -> Iterator[Suspect]:
    """Each of those candidates with the newer ones that are nearest to it."""
    if pool.query.period or len(pool.rows) < 2:  # A question about a time asks what held then.
        return
    by_meaning = (pool.found.passages != NONE).all()
    vectors = pool.vectors if by_meaning else keyword_vectors(pool.rows)
    cosines = np.matvec(vectors, vectors)  # BLAS would wake its threads for a product of matrices.
    np.fill_diagonal(cosines, -1)
    # Less what all the candidates have in common. A few are too few to tell what that is.
    centred = normalized(vectors - vectors.sum(axis=0) / max(len(vectors), _USUAL_CANDIDATES))
    for older in positions:
        for newer in islice(_later(pool, older, cosines[older]), _PARTNERS):
            cosine = centred[older] @ centred[newer]
            signs = pool.signs[older], pool.signs[newer]
            wording = wording_features(pool.rows[older].text, pool.rows[newer].text)
            features = wording | {
                "base": 1,
                "cosine": cosine,
                "newer tells of a change, cosine": cosine * wording["newer tells of a change"],
                "lead for the older": _lead(cosines[older], newer),
                "lead for the newer": _lead(cosines[newer], older),
                "both have words": all(signs),
                "older's words in the newer": late_interaction.matched(
                    *signs, pool.query.embedding
                ),
                "older's lead in keywords": np.subtract(*pool.found.coverage[[older, newer]]),
            }
            yield Suspect(older, newer, features)


def _later(pool: Pool, older: int, cosines: Floats) -> Iterator[int]:
    """A pin, a dispute or a later confirmation shows that a person has the entry in mind."""
    row, nearest = pool.rows[older], np.argsort(-cosines).tolist()
    if row.pinned or row.retirements:
        return
    since_us = max(_time(row, pool.query), row.confirmed_us or 0)
    least = cosines[nearest[0]] - _MAX_COSINE_GAP
    for at in takewhile(lambda at: cosines[at] >= least, nearest):
        if _time(pool.rows[at], pool.query) > since_us and _may_replace(pool.rows[at], row):
            yield at


def _lead(cosines: Floats, at: int) -> float:
    """Over the next nearest. In a small store none is near by chance, so one is assumed."""
    rival = max(float(np.delete(cosines, at).max()), UNRELATED_COSINE)
    return min(float(cosines[at]) - rival, _MAX_LEAD)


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
    is_apart = new.namespace != old.namespace or len({new.repo, old.repo} - {None}) > 1
    both_hold = repeats(old.text, new.text) or differ_in_several_numbers(old.text, new.text)
    return not (is_apart or new.retired or both_hold)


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
