"""Scores the candidates in full and puts them in order.

The order depends on the entries and the query alone, never on how the index came to hold them.
"""

from dataclasses import dataclass, replace

import numpy as np

from lorelog.entries.row import Row
from lorelog.search import late_interaction, terms
from lorelog.search.arrays import NONE, Floats
from lorelog.search.candidates import COVERAGE_ALONE, PERIOD, Candidates, find_candidates
from lorelog.search.columns import EntryColumns
from lorelog.search.embedders import TextEmbedding
from lorelog.search.keywords import Keywords
from lorelog.search.passages import MAX_WHOLE_CHARS
from lorelog.search.query import Query
from lorelog.search.relevance import relevant
from lorelog.search.selection import Selection
from lorelog.search.semantic_index import SemanticIndex

_LONG_CHARS = 3 * MAX_WHOLE_CHARS
_ALIKE_POOL = 12
_LEAST_ALIKE, _LEAST_ALIKE_BY_KEYWORD = 0.25, 0.12
_OF_THE_TEXT = ("meaning", "words", "keywords")

# Weights for an entry with word vectors, and for one with passage vectors only
_COSINE, _COSINE_ALONE = 0.25, 0.7
_LIKENESS = 0.75
_COVERAGE, _COVERAGE_WITH_COSINE = 0.3, 0.9
_STRAY_COVERAGE = 0.3  # Up to here, shared words say nothing that meaning has not said better.
_SUBJECT = 0.04  # The entry opens with a word of the query.
_PINNED = 0.03
_LEAST_DATED = 0.2  # so that a date can find entries by itself
_ASKS = -0.1  # as a share: an entry that ends in a question is seldom the answer


@dataclass(frozen=True, slots=True)
class Match:
    row: Row
    score: float
    parts: dict[str, float]  # which sum to the score
    cosine: float


def rank(
    columns: EntryColumns,
    semantic: SemanticIndex | None,
    selection: Selection,
    query: Query,
    limit: int,
) -> list[Match]:
    """Call this in the transaction in which the columns caught up."""
    keywords = Keywords(
        columns,
        selection,
        terms.words(query.text),
        familiar=query.embedding.familiar if query.embedding else (),
        optional=terms.words(query.period.phrase) if query.period else (),
    )
    found = find_candidates(columns, semantic, selection, query, keywords, limit)
    if not len(found.slots):
        return []
    found, passages = _within_passages(columns, keywords, found)
    likeness = _likeness(semantic, query, keywords, found, passages)
    parts = _parts(columns, keywords, found, likeness)
    table = np.array(list(parts.values()), np.float64)
    order = np.lexsort((*columns.age_keys(found.slots), table.sum(axis=0)))[::-1]
    order = order[relevant(found, likeness, keywords, selection.size)[order]][:limit]
    return [
        Match(row, sum(values), {n: v for n, v in zip(parts, values, strict=True) if v}, cosine)
        for row, values, cosine in zip(
            columns.rows(found.slots[order]),
            table.T[order].tolist(),
            found.cosines[order].tolist(),
            strict=True,
        )
    ]


def most_alike(
    columns: EntryColumns,
    semantic: SemanticIndex | None,
    selection: Selection,
    row: Row,
    embedding: TextEmbedding | None,
) -> list[Match]:
    """The other entries that best match an entry's text. Sessions, dates and pins play no part."""
    mask = selection.mask & (columns.content_keys.values != row.content_key)
    if not (size := int(np.count_nonzero(mask))):
        return []
    query = Query(row.text[:_LONG_CHARS], embedding, None)
    found = rank(columns, semantic, replace(selection, mask=mask, size=size), query, _ALIKE_POOL)
    scored = (replace(m, score=sum(m.parts.get(name, 0) for name in _OF_THE_TEXT)) for m in found)
    least = _LEAST_ALIKE if semantic else _LEAST_ALIKE_BY_KEYWORD
    return sorted((m for m in scored if m.score >= least), key=lambda m: -m.score)


def _within_passages(
    columns: EntryColumns, keywords: Keywords, found: Candidates
) -> tuple[Candidates, list[set[int]]]:
    """Hold a long entry's coverage to one passage. Also give each entry's best passages."""
    coverage = found.coverage.copy()
    passages = [{max(passage, 0)} for passage in found.passages.tolist()]
    long = np.flatnonzero((columns.chars.values[found.slots] > _LONG_CHARS) & (coverage > 0))
    if len(long):
        for at, row in zip(long, columns.rows(found.slots[long]), strict=True):
            coverage[at], passage = keywords.best_passage(row)
            passages[at].add(passage)
    return replace(found, coverage=coverage), passages


def _likeness(
    semantic: SemanticIndex | None,
    query: Query,
    keywords: Keywords,
    found: Candidates,
    passages: list[set[int]],
) -> Floats:
    """How well each candidate's words stand for the query's, or NaN without word vectors."""
    likeness = np.full(len(found.slots), np.nan, np.float32)
    if semantic is None or query.embedding is None or not query.embedding.words:
        return likeness
    signs = {
        at: each
        for at, packed in enumerate(semantic.words(found.slots))
        if packed and (each := late_interaction.unpack(packed, passages[at]))
    }
    if signs:
        rarities = [keywords.rarity(terms.word_code(word)) for word in query.embedding.words]
        weights = np.array(rarities, np.float32)
        likeness[list(signs)] = late_interaction.likeness(
            query.embedding, weights, list(signs.values())
        )
    return likeness


def _parts(
    columns: EntryColumns, keywords: Keywords, found: Candidates, likeness: Floats
) -> dict[str, Floats]:
    has_words = ~np.isnan(likeness)
    beyond_stray = np.maximum(found.coverage - _STRAY_COVERAGE, 0)
    subjects = columns.subjects.values[found.slots].tolist()
    parts = {
        "meaning": found.cosines * np.where(has_words, _COSINE, _COSINE_ALONE),
        "words": np.where(has_words, _LIKENESS * likeness, 0),
        "keywords": np.where(
            found.passages == NONE,
            COVERAGE_ALONE * found.coverage,
            beyond_stray * np.where(has_words, _COVERAGE, _COVERAGE_WITH_COSINE),
        ),
        "session": found.context,
    }
    so_far = np.maximum(sum(parts.values()), 0)
    return parts | {
        "date": PERIOD * found.closeness * np.maximum(so_far, _LEAST_DATED),
        "subject": _SUBJECT * np.array([code in keywords.weights for code in subjects]),
        "question": _ASKS * so_far * columns.asks.values[found.slots],
        "pinned": _PINNED * columns.pinned.values[found.slots],
    }
