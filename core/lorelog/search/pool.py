"""A query's candidates, with all that has been measured of them. No weight plays a part yet."""

from dataclasses import dataclass, replace

import numpy as np

from lorelog.entries.row import Row
from lorelog.search import late_interaction, terms
from lorelog.search.arrays import Floats, Ints, coded, locate
from lorelog.search.candidates import Candidates, find_candidates
from lorelog.search.columns import EntryColumns
from lorelog.search.keywords import Keywords
from lorelog.search.passages import MAX_WHOLE_CHARS
from lorelog.search.query import Query
from lorelog.search.selection import Selection
from lorelog.search.semantic_index import SemanticIndex

LONG_CHARS = 3 * MAX_WHOLE_CHARS


@dataclass(frozen=True, slots=True)
class Pool:
    """The lists and arrays have an item for each candidate."""

    query: Query
    entries: int  # how many were searched
    unknown_share: float  # of the query's weight, which is on words that no entry has
    rows: list[Row]
    found: Candidates
    vectors: Floats  # of each one's closest passage, or zeros
    signs: list[bytes]  # of the word vectors in its best passages, if it has any
    likeness: Floats  # how well its words stand for the query's, or 0 unless both have vectors
    opens_with_query_word: Floats
    asks: Floats  # whether it ends in a question mark
    neighbours: Ints  # four rows of positions in this pool, or NONE, as `SessionColumns.around`
    sessions: Ints  # a code from 0 on, or NONE
    age_keys: tuple[Ints, ...]


def gather(
    columns: EntryColumns,
    semantic: SemanticIndex | None,
    selection: Selection,
    query: Query,
    places: int,
) -> Pool | None:
    """Enough to fill that many places, or None if there is no candidate."""
    keywords = Keywords(
        columns,
        selection,
        terms.words(query.text),
        familiar=query.embedding.familiar if query.embedding else (),
        optional=terms.words(query.period.phrase) if query.period else (),
    )
    found = find_candidates(columns, semantic, selection, query, keywords, places)
    if not len(slots := found.slots):
        return None
    rows = columns.rows(slots)
    found, passages = _within_passages(rows, keywords, found)
    vectors, signs = np.zeros((len(slots), 0), np.float32), [b""] * len(slots)
    if semantic:
        vectors = semantic.vectors.of_passages(slots, found.passages)
        signs = [
            packed and late_interaction.unpack(packed, best)
            for packed, best in zip(semantic.words(slots), passages, strict=True)
        ]
    subjects = columns.subjects.values[slots].tolist()
    return Pool(
        query,
        selection.size,
        keywords.unknown_share,
        rows,
        found,
        vectors,
        signs,
        _likeness(query, keywords, signs),
        np.array([code in keywords.weights for code in subjects], np.float32),
        columns.asks.values[slots].astype(np.float32),
        locate(slots, columns.sessions.around(slots).ravel()).reshape(-1, len(slots)),
        coded(row.session and (row.namespace, row.session) for row in rows),
        columns.age_keys(slots),
    )


def _within_passages(
    rows: list[Row], keywords: Keywords, found: Candidates
) -> tuple[Candidates, list[set[int]]]:
    """Hold a long entry's coverage to one passage. Also give each entry's best passages."""
    coverage = found.coverage.copy()
    passages = [{max(passage, 0)} for passage in found.passages.tolist()]
    for at, row in enumerate(rows):
        if len(row.text) > LONG_CHARS and coverage[at] > 0:
            coverage[at], passage = keywords.best_passage(row)
            passages[at].add(passage)
    return replace(found, coverage=coverage), passages


def _likeness(query: Query, keywords: Keywords, signs: list[bytes]) -> Floats:
    likeness = np.zeros(len(signs), np.float32)
    having = [at for at, each in enumerate(signs) if each]
    if having and query.embedding and query.embedding.words:
        rarities = [keywords.rarity(terms.word_code(word)) for word in query.embedding.words]
        likeness[having] = late_interaction.likeness(
            query.embedding, np.array(rarities, np.float32), [signs[at] for at in having]
        )
    return likeness
