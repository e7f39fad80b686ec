"""The features that a candidate's score is a weighted sum of.

What a name has before its comma is the part of the score that `recall --explain` shows.
"""

from collections.abc import Mapping

import numpy as np

from lorelog.entries import file_paths
from lorelog.entries.content import metadata_and_paths
from lorelog.search.arrays import NONE, Floats
from lorelog.search.pool import Pool
from lorelog.search.weights import SCORE_UNIT, total

_STRAY_COVERAGE = 0.5  # Up to here, shared words say nothing that word vectors have not said.
# A word that more than this number and share of entries open with is a label, as a speaker's name.
_FEW, _MANY = 3, 0.2
_PATH_FEATURES = ("path, same file", "path, same name", "path, folder or pattern")


def features_of(pool: Pool, weights: Mapping[str, float]) -> dict[str, Floats]:
    """`weights` tell how well a candidate's neighbours match, which is a feature of its own."""
    of_text, opens = text_features(pool), pool.opens_with_query_word
    return {
        **of_text,
        **_of_session(pool, total(of_text, weights) / SCORE_UNIT),
        **_of_paths(pool),
        "date": pool.found.closeness,
        "subject": opens * (opens.sum() > max(_FEW, _MANY * len(opens))),
        "question": pool.asks,
        "pinned": np.array([row.pinned for row in pool.rows], np.float32),
    }


def text_features(pool: Pool) -> dict[str, Floats]:
    """Cosines and keywords must say more where the query or the entry has no word vectors.

    With the default embedder that is text in another language. If only one of the two is, the
    cosine is of half of their vectors, and so is smaller.
    """
    found, embedding = pool.found, pool.query.embedding
    has_vector = found.passages != NONE
    with_words = np.array(list(map(bool, pool.signs))) + int(bool(embedding and embedding.words))
    both, one, neither = ((has_vector & (with_words == n)).astype(np.float32) for n in (2, 1, 0))
    unembedded = (~has_vector).astype(np.float32)
    return {
        "meaning, both have words": both * found.cosines,
        "meaning, one has words": one * found.cosines,
        "meaning, neither has words": neither * found.cosines,
        "meaning, base if one has words": one,
        "meaning, base if neither has words": neither,
        "meaning, like many others": _crowding(pool.vectors, both + one + neither),
        "words": pool.likeness,
        "keywords, beside words": both * np.maximum(found.coverage - _STRAY_COVERAGE, 0),
        "keywords, beside meaning": (one + neither) * found.coverage,
        "keywords, alone": unembedded * found.coverage,
        "keywords, base if alone": unembedded,
    }


def _crowding(vectors: Floats, has_vector: Floats) -> Floats:
    """An entry that resembles many others resembles many queries too, without answering them."""
    count = max(float(has_vector.sum()), 1)
    means = np.matvec(vectors, vectors.sum(axis=0)) / count
    return np.asarray(has_vector * (means - means.sum() / count), np.float32)


def _of_session(pool: Pool, scores: Floats) -> dict[str, Floats]:
    """By how much the entries around a candidate, and its session's best, lead the pool's mean."""
    lead = np.maximum(scores - np.float32(scores.mean(dtype=np.float64)), 0)
    before, after, *further = np.append(lead, np.float32(0))[pool.neighbours]
    best = np.zeros(len(lead) + 1, np.float32)
    np.maximum.at(best, pool.sessions, lead)
    return {
        "session, the entry before": before,
        "session, the entry after": after,
        "session, the next beyond those": np.add(*further),
        "session, its best entry": (best[pool.sessions] - lead) * (pool.sessions != NONE),
    }


def _of_paths(pool: Pool) -> dict[str, Floats]:
    """A path's words are in many other paths too. What counts is whether it is the same file."""
    table = np.zeros((len(_PATH_FEATURES), len(pool.rows)), np.float32)
    text = pool.query.text.strip()
    asked = [p for p in file_paths.candidates(text) if "." in p.rpartition("/")[2] or p == text]
    for at, row in enumerate(pool.rows if asked else ()):
        named = file_paths.candidates(row.text) + metadata_and_paths(row.metadata)[1]
        kinds = {_path_kind(own, path) for own in named for path in asked} - {NONE}
        if kinds:
            table[min(kinds), at] = 1
    return dict(zip(_PATH_FEATURES, table, strict=True))


def _path_kind(own: str, asked: str) -> int:
    """A position in `_PATH_FEATURES`, or NONE."""
    if f"/{asked}".endswith(f"/{own}") or f"/{own}".endswith(f"/{asked}"):
        return 0 if "/" in own else 1
    return 2 if file_paths.covers(own, asked) else NONE
