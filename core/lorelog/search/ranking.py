"""Scores the candidates in full and puts them in order.

The order depends on the entries and the query alone, never on how the index came to hold them.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress

import numpy as np

from lorelog.entries import file_paths
from lorelog.entries.content import metadata_and_paths
from lorelog.entries.row import Row
from lorelog.search import late_interaction, terms
from lorelog.search.arrays import NONE, Floats, Ints
from lorelog.search.candidates import COVERAGE_ALONE, PERIOD, Candidates, find_candidates
from lorelog.search.columns import EntryColumns
from lorelog.search.embedders import TextEmbedding
from lorelog.search.keywords import Keywords
from lorelog.search.match import Match
from lorelog.search.outdating import newer_first
from lorelog.search.passages import MAX_WHOLE_CHARS
from lorelog.search.periods import Period
from lorelog.search.query import Query
from lorelog.search.relevance import relevant
from lorelog.search.selection import Selection
from lorelog.search.semantic_index import SemanticIndex

_LONG_CHARS = 3 * MAX_WHOLE_CHARS
_FIRST_PLACES, _GROWTH = 20, 5
_LEAST_ALIKE, _LEAST_ALIKE_BY_KEYWORD = 0.25, 0.12
_OF_THE_TEXT = ("meaning", "words", "keywords")

# Weights for an entry with word vectors, and for one with passage vectors only
_COSINE, _COSINE_ALONE = 0.25, 0.7
_LIKENESS = 0.75
_COVERAGE, _COVERAGE_WITH_COSINE = 0.3, 0.9
_STRAY_COVERAGE = 0.3  # Up to here, shared words say nothing that meaning has not said better.
_SUBJECT = 0.04  # The entry opens with a word of the query.
_SAME_FILE, _SAME_NAME = 0.4, 0.25  # It names the query's file, with a folder or without.
_PINNED = 0.03
_LEAST_DATED = 0.2  # so that a date can find entries by itself
_ASKS = -0.1  # as a share: an entry that ends in a question is seldom the answer


def rank(
    columns: EntryColumns,
    semantic: SemanticIndex | None,
    selection: Selection,
    query: Query,
    limit: int,
) -> list[Match]:
    """Call this in the transaction in which the columns caught up.

    A score depends a little on which other candidates there are. So the first twenty places are
    always filled from the same candidates, and each further stretch from its own, larger set. The
    results for one limit are then the start of those for any larger one.
    """
    if query.period and query.period.is_all:
        return _from_that_time(columns, selection, query.period, limit)
    if not terms.words(query.text) and (exact := _with_that_text(columns, selection, query, limit)):
        return exact
    keywords = _keywords(columns, selection, query)
    found, pool, slots = _scored(columns, semantic, selection, query, keywords, _FIRST_PLACES)
    places, is_full = _FIRST_PLACES, len(found) >= _FIRST_PLACES
    vectors = semantic.vectors.first_passages(slots) if semantic and found else None
    matches = newer_first(found[:places], pool, vectors, query) if found else []
    while is_full and len(matches) < limit:
        places *= _GROWTH
        found, _, _ = _scored(columns, semantic, selection, query, keywords, places)
        is_full, placed = len(found) >= places, {match.row.number for match in matches}
        for match in (match for match in found[:places] if match.row.number not in placed):
            excess = match.score - matches[-1].score
            matches.append(match.with_part("depth", -excess) if excess > 0 else match)
    return matches[:limit]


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
    query, others = (
        Query(row.text[:_LONG_CHARS], embedding, None, 0),
        replace(selection, mask=mask, size=size),
    )
    keywords = _keywords(columns, others, query)
    found, _, _ = _scored(columns, semantic, others, query, keywords, _FIRST_PLACES)
    scored = (replace(m, score=sum(m.parts.get(name, 0) for name in _OF_THE_TEXT)) for m in found)
    least = _LEAST_ALIKE if semantic else _LEAST_ALIKE_BY_KEYWORD
    return sorted((m for m in scored if m.score >= least), key=lambda m: -m.score)


def _from_that_time(
    columns: EntryColumns, selection: Selection, period: Period, limit: int
) -> list[Match]:
    """All that was written or changed then, the newest first."""
    times = (columns.created_us.values, columns.changed_us.values)
    slots = np.flatnonzero(np.logical_or(*map(period.includes, times)) & selection.mask)
    return _newest(columns, slots, limit, {"date": PERIOD})


def _with_that_text(
    columns: EntryColumns, selection: Selection, query: Query, limit: int
) -> list[Match]:
    """For a query of words that are too common to be indexed, such as `doesn't`. It is a scan."""
    slots = columns.containing(query.text.strip())
    return _newest(columns, slots[selection.mask[slots]], limit, {"keywords": COVERAGE_ALONE})


def _newest(columns: EntryColumns, slots: Ints, limit: int, parts: dict[str, float]) -> list[Match]:
    order = np.lexsort((*columns.age_keys(slots), columns.changed_us.values[slots]))[::-1]
    rows = columns.rows(slots[order[:limit]])
    return [Match(row, sum(parts.values()), dict(parts), 0) for row in rows]


def _keywords(columns: EntryColumns, selection: Selection, query: Query) -> Keywords:
    return Keywords(
        columns,
        selection,
        terms.words(query.text),
        familiar=query.embedding.familiar if query.embedding else (),
        optional=terms.words(query.period.phrase) if query.period else (),
    )


def _scored(
    columns: EntryColumns,
    semantic: SemanticIndex | None,
    selection: Selection,
    query: Query,
    keywords: Keywords,
    places: int,
) -> tuple[list[Match], list[Match], Ints]:
    """The matches, best first; all the candidates, in that order too; and the slots of those."""
    found = find_candidates(columns, semantic, selection, query, keywords, places)
    if not len(found.slots):
        return [], [], found.slots
    rows = columns.rows(found.slots)
    found, passages = _within_passages(rows, keywords, found)
    likeness = _likeness(semantic, query, keywords, found, passages)
    parts = _parts(columns, keywords, found, likeness) | {"path": _path_parts(rows, query)}
    table = np.array(list(parts.values()), np.float64)
    order = np.lexsort((*columns.age_keys(found.slots), table.sum(axis=0)))[::-1]
    values, cosines = table.T.tolist(), found.cosines.tolist()
    pool = [
        Match(rows[at], sum(values[at]), _named(parts, values[at]), cosines[at])
        for at in order.tolist()
    ]
    is_relevant = relevant(found, likeness, keywords, selection.size) | (parts["path"] > 0)
    return list(compress(pool, is_relevant[order])), pool, found.slots[order]


def _named(names: Iterable[str], values: list[float]) -> dict[str, float]:
    return {name: value for name, value in zip(names, values, strict=True) if value}


def _path_parts(rows: list[Row], query: Query) -> Floats:
    """A path's words are in many other paths too. What counts is whether it is the same file."""
    parts = np.zeros(len(rows), np.float32)
    asked = [path for path in file_paths.candidates(query.text) if "." in path.rpartition("/")[2]]
    for at, row in enumerate(rows if asked else ()):
        for own in file_paths.candidates(row.text) + metadata_and_paths(row.metadata)[1]:
            for path in asked:
                if f"/{path}".endswith(f"/{own}") or f"/{own}".endswith(f"/{path}"):
                    parts[at] = max(parts[at], _SAME_FILE if "/" in own else _SAME_NAME)
    return parts


def _within_passages(
    rows: list[Row], keywords: Keywords, found: Candidates
) -> tuple[Candidates, list[set[int]]]:
    """Hold a long entry's coverage to one passage. Also give each entry's best passages."""
    coverage = found.coverage.copy()
    passages = [{max(passage, 0)} for passage in found.passages.tolist()]
    for at, row in enumerate(rows):
        if len(row.text) > _LONG_CHARS and coverage[at] > 0:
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
