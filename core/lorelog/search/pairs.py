"""Finds each entry's nearest others, among any number of entries, with an HNSW graph of its own.

Comparing all pairs of 100,000 entries would take over a minute. The graph of the search cannot
serve, since it has every passage of every entry, whatever the filter.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import hnswlib
import numpy as np

from lorelog.entries.row import Row
from lorelog.search import terms
from lorelog.search.arrays import Floats
from lorelog.search.vectors import normalized

_NEIGHBOURS = 3
_LINKS_PER_POINT = 12
_BREADTH = 40
UNRELATED_COSINE = 0.3  # as between facts of one team, for a store too small to show it
_KEYWORD_WIDTH = 256
_LEAST_FOR_THREADS = 5_000  # One thread gives the same graph every time.


class Pair(NamedTuple):
    older: Row
    newer: Row
    cosine: float
    lead: float  # over the next nearest entries of both, or 0 unless each is the other's nearest


def nearest_pairs(rows: Sequence[Row], vectors: Floats | None) -> Iterator[Pair]:
    """`vectors` has a unit vector for each row. Without them, texts are compared by their words."""
    if len(rows) < 2:
        return
    vectors = keyword_vectors(rows) if vectors is None else vectors
    index = hnswlib.Index("ip", vectors.shape[1])
    index.init_index(len(rows), _LINKS_PER_POINT, _BREADTH)
    index.add_items(vectors, num_threads=-1 if len(rows) >= _LEAST_FOR_THREADS else 1)
    index.set_ef(_BREADTH)
    labels, distances = index.knn_query(vectors, min(_NEIGHBOURS + 1, len(rows)))
    near = [
        {other: 1 - distance for other, distance in zip(*found, strict=True) if other != one}
        for one, found in enumerate(zip(labels.tolist(), distances.tolist(), strict=True))
    ]
    for one, cosines in enumerate(near):
        for other, cosine in cosines.items():
            if one < other or one not in near[other]:
                older, newer = sorted((rows[one], rows[other]), key=_age)
                lead = _lead(cosine, [*cosines.values()], [*near[other].values()])
                yield Pair(older, newer, cosine, lead)


def _lead(cosine: float, own: list[float], theirs: list[float]) -> float:
    """See `Pair`. The lists have the cosines of each entry's nearest others, the nearest first."""
    others = own[1:] + theirs[1:] or [0.0]
    is_mutual = cosine >= max(own[0], theirs[0]) - 1e-6
    return cosine - max(sum(others) / len(others), UNRELATED_COSINE) if is_mutual else 0


def _age(row: Row) -> tuple[int, int, bytes]:
    return row.worded_us, row.seq, row.id


def keyword_vectors(rows: Sequence[Row]) -> Floats:
    """Each term adds its weight to one dimension, which its code chooses, as it does the sign."""
    packed = [terms.packed_codes(row.text) for row in rows]
    codes = np.frombuffer(b"".join(packed), "<u4")
    owners = np.arange(len(rows)).repeat([len(one) // terms.CODE_BYTES for one in packed])
    _, which, counts = np.unique(codes, return_inverse=True, return_counts=True)
    weights = np.sqrt(np.log(2 + len(rows) / counts))[which] * np.where(codes >> 31, -1, 1)
    vectors = np.zeros((len(rows), _KEYWORD_WIDTH), np.float32)
    np.add.at(vectors, (owners, codes % _KEYWORD_WIDTH), weights.astype(np.float32))
    return normalized(vectors)
