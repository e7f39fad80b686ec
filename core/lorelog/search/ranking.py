"""Scores the candidates in full, and decides which of them are matches at all.

The order depends on the entries and the query alone, never on how the index came to hold them.
"""

from dataclasses import dataclass
from math import log

import numpy as np

from lorelog.embedders import Reading
from lorelog.entries.table import Row
from lorelog.search import terms, words
from lorelog.search.arrays import NONE, Floats, Mask
from lorelog.search.candidates import COVERAGE_ALONE, PERIOD, Candidates, find_candidates
from lorelog.search.catalog import Catalog
from lorelog.search.keywords import Keywords
from lorelog.search.meaning import Meaning
from lorelog.search.passages import PASSAGE_CHARS
from lorelog.search.query import Query
from lorelog.search.selection import Selection

_LONG_CHARS = 3 * PASSAGE_CHARS

# Weights for an entry with word vectors, and for one with passage vectors only
_COSINE, _COSINE_ALONE = 0.25, 0.7
_LIKENESS = 0.75
_COVERAGE, _COVERAGE_WITH_COSINE = 0.3, 0.9
_STRAY_COVERAGE = 0.3  # Up to here, shared words say nothing that meaning has not said better.
_SUBJECT = 0.04  # The entry opens with a word of the query.
_PINNED = 0.03
_ASKS = -0.1  # as a share: an entry that ends in a question is seldom the answer

# Resemblance is cosine plus likeness. The best of many unrelated entries has more than one has.
_FLOOR_FOR_ONE = 0.2
_FLOOR_GROWTH = 0.051  # with the logarithm of the number of entries
_MAX_FLOOR = 0.53
_FLOOR_AFTER_FIRST = 0.33  # Once something matches, the query is known to be about this store.
_TELLING_COVERAGE = 0.5


@dataclass(frozen=True, slots=True)
class Match:
    row: Row
    score: float
    parts: dict[str, float]  # which sum to the score


def rank(
    catalog: Catalog, meaning: Meaning | None, selection: Selection, query: Query, limit: int
) -> list[Match]:
    """Call this in the transaction in which the catalog caught up."""
    keywords = Keywords(
        catalog,
        selection,
        terms.words(query.text),
        familiar=query.reading.familiar if query.reading else (),
        optional=terms.words(query.period.phrase) if query.period else (),
    )
    found = find_candidates(catalog, meaning, selection, query, keywords, limit)
    coverage, passages = _within_passages(catalog, keywords, found)
    likeness = np.full(len(found.slots), np.nan, np.float32)
    if meaning and query.reading and query.reading.words:
        packed = meaning.words(found.slots)
        signs = [
            each and words.unpack(each, some) for each, some in zip(packed, passages, strict=True)
        ]
        likeness = _likeness(query.reading, keywords, signs)
    parts = _parts(catalog, keywords, found, coverage, likeness)
    table = np.array(list(parts.values()), np.float64)
    order = np.lexsort((*catalog.age_keys(found.slots), table.sum(axis=0)))[::-1]
    order = order[_relevant(selection, keywords, found, coverage, likeness)[order]][:limit]
    return [
        Match(row, sum(values), {name: v for name, v in zip(parts, values, strict=True) if v})
        for row, values in zip(
            catalog.rows(found.slots[order]), table.T[order].tolist(), strict=True
        )
    ]


def _within_passages(
    catalog: Catalog, keywords: Keywords, found: Candidates
) -> tuple[Floats, list[set[int]]]:
    """Coverage, with a long entry held to its best passage; and the passages worth a close look."""
    coverage = found.coverage.copy()
    passages = [{max(passage, 0)} for passage in found.passages.tolist()]
    long = np.flatnonzero((catalog.chars.values[found.slots] > _LONG_CHARS) & (coverage > 0))
    if len(long):
        for at, row in zip(long, catalog.rows(found.slots[long]), strict=True):
            coverage[at], passage = keywords.best_passage(row)
            passages[at].add(passage)
    return coverage, passages


def _likeness(reading: Reading, keywords: Keywords, signs: list[bytes]) -> Floats:
    """NaN for an entry without word vectors."""
    likeness = np.full(len(signs), np.nan, np.float32)
    if held := [at for at, each in enumerate(signs) if each]:
        rarities = [keywords.rarity(terms.word_code(word)) for word in reading.words]
        weights = np.array(rarities, np.float32)
        likeness[held] = words.likeness(reading, weights, [signs[at] for at in held])
    return likeness


def _parts(
    catalog: Catalog, keywords: Keywords, found: Candidates, coverage: Floats, likeness: Floats
) -> dict[str, Floats]:
    has_words = ~np.isnan(likeness)
    beyond_stray = np.maximum(coverage - _STRAY_COVERAGE, 0)
    subjects = catalog.subjects.values[found.slots].tolist()
    parts = {
        "meaning": found.cosines * np.where(has_words, _COSINE, _COSINE_ALONE),
        "words": np.where(has_words, _LIKENESS * likeness, 0),
        "keywords": np.where(
            found.passages == NONE,
            COVERAGE_ALONE * coverage,
            beyond_stray * np.where(has_words, _COVERAGE, _COVERAGE_WITH_COSINE),
        ),
        "session": found.context,
    }
    so_far = np.maximum(sum(parts.values()), 0)
    return parts | {
        "date": PERIOD * found.closeness * np.maximum(so_far, _SUBJECT),
        "subject": _SUBJECT * np.array([code in keywords.weights for code in subjects]),
        "question": _ASKS * so_far * catalog.asks.values[found.slots],
        "pinned": _PINNED * catalog.pinned.values[found.slots],
    }


def _relevant(
    selection: Selection, keywords: Keywords, found: Candidates, coverage: Floats, likeness: Floats
) -> Mask:
    """Which candidates to return: none, unless one of them stands out from what chance gives."""
    resemblance = found.cosines + np.where(np.isnan(likeness), found.cosines, likeness)
    floor = min(_FLOOR_FOR_ONE + _FLOOR_GROWTH * log(selection.size), _MAX_FLOOR)
    dated = found.closeness == 1
    convincing = (
        (resemblance >= floor)
        | (coverage >= _TELLING_COVERAGE)
        | ((coverage > 0) & (found.passages == NONE))
        | (dated & (len(keywords.weights) <= 1))  # as in "what happened yesterday?"
    )
    if not convincing.any():
        return convincing
    relevant: Mask = convincing | dated | (coverage > 0) | (resemblance >= _FLOOR_AFTER_FIRST)
    return relevant
