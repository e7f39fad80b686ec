"""Matches a query with an entry word by word, by meaning.

One vector for a whole text blurs its details. Here each word of the query finds its closest word in
the entry. An entry's word vectors are kept as one bit a dimension, which ranks as well as floats.
"""

from collections.abc import Sequence

import msgpack
import numpy as np

from lorelog.search.arrays import Floats
from lorelog.search.embedders import TextEmbedding
from lorelog.search.vectors import normalized

# A word's match is the tanh of this times a cosine, so a synonym counts nearly as the word does.
_STEEPNESS = 3


def pack(passages: Sequence[TextEmbedding]) -> bytes:
    """The signs of the word vectors in each passage of an entry, or nothing if there are none."""
    signs = [
        np.packbits(embedding.word_vectors > 0, axis=1).tobytes() if embedding.words else b""
        for embedding in passages
    ]
    return bytes(msgpack.packb(signs)) if any(signs) else b""


def unpack(packed: bytes, passages: set[int]) -> bytes:
    """The signs of some passages, joined."""
    signs = msgpack.unpackb(packed)
    return b"".join([signs[passage] for passage in passages])


def likeness(query: TextEmbedding, weights: Floats, entries: Sequence[bytes]) -> Floats:
    """For each entry's signs, the weighted mean of the query words' best matches among them."""
    asked = normalized(query.word_vectors)
    width = asked.shape[1]
    word_bytes = -(-width // 8)
    packed = np.frombuffer(b"".join(entries), np.uint8).reshape(-1, word_bytes)
    bits = np.unpackbits(packed, axis=1, count=width).astype(np.float32)
    counts = np.fromiter(map(len, entries), np.intp) // word_bytes
    # One product for each word, since BLAS would wake its threads for a product of matrices.
    best = np.maximum.reduceat(np.matvec(bits, asked), counts.cumsum() - counts, axis=1)
    cosines = (2 * best - asked.sum(axis=1, keepdims=True)) / width**0.5  # bits stand for -1 and 1
    mean: Floats = weights @ np.tanh(_STEEPNESS * cosines) / weights.sum()
    return mean


def matched(one: bytes, other: bytes, sample: TextEmbedding | None) -> float:
    """The mean of the best matches of one entry's words in another, or 0 if either has none.

    `sample` is any text as the same model read it, and tells how wide a word's vector is.
    """
    if not (one and other and sample and sample.words):
        return 0
    width = sample.word_vectors.shape[1]
    rows, columns = (np.frombuffer(s, np.uint8).reshape(-1, -(-width // 8)) for s in (one, other))
    differing = np.bitwise_count(rows[:, None] ^ columns).sum(axis=2).min(axis=1)
    return float(np.tanh(_STEEPNESS * (1 - 2 * differing / width)).mean())
