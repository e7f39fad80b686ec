"""Vectors that the first release stored, in a home or a snapshot, under a name with no hash.

That name does not say which files made them. So no search uses them until a sample has been
embedded again. If all of it agrees they take the model's present name, and otherwise they go.
"""

from contextlib import suppress

import numpy as np

from lorelog.engine.store.database import Database
from lorelog.errors import StoreError
from lorelog.search import embeddings
from lorelog.search.arrays import Floats
from lorelog.search.embedders import Embedder, without_hash
from lorelog.search.index import SearchIndex
from lorelog.search.passages import passages
from lorelog.search.vectors import normalized

_SAMPLE_ENTRIES = 32
_LEAST_COSINE = 0.98  # Below 1, since vectors are rounded and processors differ in 8-bit sums.


def adopt_unhashed(db: Database, embedder: Embedder) -> None:
    """Call it outside any transaction. In a home that cannot be written, they stay unused."""
    index, old = SearchIndex(db), without_hash(embedder.name)
    if old == embedder.name:
        return
    with db.read():
        sample = index.sample(old, _SAMPLE_ENTRIES)
    if not sample:
        return
    fresh = embeddings.read(embedder, [passages(text)[0] for text, _, _ in sample])
    is_same_model = all(
        _agrees(embedding.vector, count, stored)
        for embedding, (_, count, stored) in zip(fresh, sample, strict=True)
    )
    with suppress(StoreError), db.write(durable=False):
        if is_same_model:
            index.copy_vectors(old, embedder.name)
        index.drop_vectors(old)


def _agrees(fresh: Floats, count: int, stored: bytes) -> bool:
    """`stored` has a vector for each of `count` passages, and `fresh` is of the first."""
    if not isinstance(stored, bytes) or not stored or len(stored) != len(fresh) * count:
        return False
    first = np.frombuffer(stored, np.int8, len(fresh)).astype(np.float32)
    return bool(normalized(first) @ fresh >= _LEAST_COSINE)
