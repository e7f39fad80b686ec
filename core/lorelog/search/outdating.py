"""Where a newer entry seems to outdate one that a search found, both show, the newer first.

Nobody has retired the older one, so this is a guess: it orders and marks, and hides nothing. It
looks only among the search's candidates, which the newer one is nearly always among.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, takewhile

import numpy as np

from lorelog.entries.row import Row
from lorelog.search import terms
from lorelog.search.arrays import Floats
from lorelog.search.comparison import NEAR_COSINE, Relation, relation, tells_of_change
from lorelog.search.match import Match
from lorelog.search.pairs import keyword_vectors
from lorelog.search.query import Query

_CHECKED = 10  # of the best matches
_PARTNERS = 2  # the nearest newer entries of each
_SURE_COSINE = 0.8  # Below this, the older one must be the newer one's nearest candidate.
_JUST_ABOVE = 1e-3


def newer_first(
    found: list[Match], pool: Sequence[Match], vectors: Floats | None, query: Query
) -> list[Match]:
    """`found` are the best of `pool`, for which there are `vectors` unless some have none."""
    if query.period or len(pool) < 2:  # A question about a time asks for what held then.
        return found
    vectors = keyword_vectors([one.row for one in pool]) if vectors is None else vectors
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -1)
    places = {one.row.number: place for place, one in enumerate(pool)}
    shown = {one.row.number: one for one in found}
    # The oldest go first, so that each entry of a series of changes passes the one before it.
    for older in sorted(found[:_CHECKED], key=lambda one: _time(one.row, query)):
        older = shown[older.row.number]
        if newer := _outdating(older, places[older.row.number], pool, cosines, query):
            shown[older.row.number] = replace(older, outdated_by=newer.row.id)
            newer = shown.get(newer.row.number, newer)
            is_asked_for = _asks_for(older, newer, query)
            if not is_asked_for and (gap := older.score - newer.score + _JUST_ABOVE) > 0:
                newer = newer.with_part("newer", gap)
            shown[newer.row.number] = newer
    return sorted(shown.values(), key=lambda one: -one.score)


def _outdating(
    older: Match, place: int, pool: Sequence[Match], cosines: Floats, query: Query
) -> Match | None:
    """A pin, a dispute or a later confirmation shows that a person has the entry in mind."""
    row = older.row
    if row.pinned or row.retirements:
        return None
    since_us = max(_time(row, query), row.confirmed_us or 0)
    near: list[int] = np.argsort(-cosines[place]).tolist()
    later = (
        at
        for at in takewhile(lambda at: cosines[place, at] >= NEAR_COSINE, near)
        if _time(pool[at].row, query) > since_us and _may_replace(pool[at].row, row)
    )
    for at in islice(later, _PARTNERS):
        cosine = float(cosines[place, at])
        if cosine >= _SURE_COSINE or cosine >= cosines[at].max():
            kind = relation(row.text, pool[at].row.text, cosine, lead=0)
            if kind is Relation.CONTRADICTION:
                return pool[at]
    return None


def _may_replace(new: Row, old: Row) -> bool:
    is_apart = new.namespace != old.namespace or len({new.repo, old.repo} - {None}) > 1
    return not (is_apart or new.retired)


def _time(row: Row, query: Query) -> int:
    """A date in the future is wrong, so any entry with a true one may correct it."""
    return row.worded_us if row.worded_us <= query.latest_us else -(2**62)


def _asks_for(older: Match, newer: Match, query: Query) -> bool:
    """Whether the query names what only the older one says, as its file, port or error code."""
    if older.parts.get("path", 0) > newer.parts.get("path", 0):
        return True
    texts = query.text, older.row.text, newer.row.text
    asked, old, new = ({*terms.words(text)} for text in texts)
    names_a_value = any(not word.isalpha() for word in asked & (old - new))
    return names_a_value and not tells_of_change(newer.row.text)
