"""Finds each entry's nearest others, among those that show together with it.

All pairs are compared, unless so many entries are in one place that an HNSW graph is quicker. The
graph of the search cannot serve, since it has every passage of every entry, whatever the filter.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import hnswlib
import numpy as np

from lorelog.entries.row import Row
from lorelog.search import terms
from lorelog.search.arrays import Floats, Ints
from lorelog.search.vectors import normalized

_NEIGHBOURS = 3
_LINKS_PER_POINT = 12
_BREADTH = 40
UNRELATED_COSINE = 0.3  # as between facts of one team, for a store too small to show it
_KEYWORD_WIDTH = 256
_MAX_COMPARED_EXACTLY = 20_000  # entries in one place
_COSINES_PER_BLOCK = 4_000_000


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
    near = [dict[int, float]() for _ in rows]
    for own, others in _places(rows):
        among = np.array(own + others)
        nearest = _by_graph if len(own) > _MAX_COMPARED_EXACTLY else _exactly
        positions, table = nearest(vectors[among], len(own), min(_NEIGHBOURS + 1, len(among)))
        for one, *found in zip(own, among[positions].tolist(), table.tolist(), strict=True):
            near[one] = {
                other: cosine for other, cosine in zip(*found, strict=True) if other != one
            }
    for one, cosines in enumerate(near):
        for other, cosine in cosines.items():
            if one < other or one not in near[other]:
                older, newer = sorted((rows[one], rows[other]), key=_age)
                lead = _lead(cosine, [*cosines.values()], [*near[other].values()])
                yield Pair(older, newer, cosine, lead)


def _places(rows: Sequence[Row]) -> Iterator[tuple[list[int], list[int]]]:
    """The positions of each repository's entries in a namespace, and of others that show there."""
    namespaces = defaultdict[str | None, dict[str | None, list[int]]](dict)
    for at, row in enumerate(rows):
        namespaces[row.namespace].setdefault(row.repo, []).append(at)
    for repos in namespaces.values():
        everywhere = repos.pop(None, [])
        yield from ((own, everywhere) for own in repos.values())
        if everywhere:
            yield everywhere, [at for own in repos.values() for at in own]


def _exactly(vectors: Floats, asked: int, count: int) -> tuple[Ints, Floats]:
    """For the first `asked` vectors, the positions and cosines of the nearest, in order."""
    positions, cosines = np.empty((asked, count), np.intp), np.empty((asked, count), np.float32)
    step = max(_COSINES_PER_BLOCK // len(vectors), 1)
    for start in range(0, asked, step):
        block = slice(start, min(start + step, asked))
        table = vectors[block] @ vectors.T
        for place in range(count):
            positions[block, place] = best = table.argmax(axis=1)
            cells = np.arange(len(table)), best
            cosines[block, place], table[cells] = table[cells], -np.inf
    return positions, cosines


def _by_graph(vectors: Floats, asked: int, count: int) -> tuple[Ints, Floats]:
    index = hnswlib.Index("ip", vectors.shape[1])
    index.init_index(len(vectors), _LINKS_PER_POINT, _BREADTH)
    index.add_items(vectors)
    index.set_ef(_BREADTH)
    labels, distances = index.knn_query(vectors[:asked], count)
    return labels.astype(np.intp), 1 - distances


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
