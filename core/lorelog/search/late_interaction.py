"""Matches a query with an entry word by word, by meaning.

One vector for a whole text blurs its details. Here each word of the query finds its closest word in
the entry. An entry's word vectors are kept as one bit a dimension, which ranks as well as floats.
"""

from collections.abc import Sequence
from math import gcd

import msgpack
import numpy as np

from lorelog.search.arrays import Floats, Ints
from lorelog.search.embedders import TextEmbedding
from lorelog.search.vectors import normalized

# A word's match is the tanh of this times a cosine, so a synonym counts nearly as the word does.
_STEEPNESS = 3
_WORDS_PER_BLOCK = 256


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
    products = np.empty((len(asked), len(packed)), np.float32)
    # BLAS would wake its threads for a product of matrices, or for one with a large matrix.
    for start in range(0, len(packed), _WORDS_PER_BLOCK):
        block = slice(start, start + _WORDS_PER_BLOCK)
        bits = np.unpackbits(packed[block], axis=1, count=width).astype(np.float32)
        np.matvec(bits, asked, out=products[:, block])
    counts = np.fromiter(map(len, entries), np.intp) // word_bytes
    best = np.maximum.reduceat(products, counts.cumsum() - counts, axis=1)
    cosines = (2 * best - asked.sum(axis=1, keepdims=True)) / width**0.5  # bits stand for -1 and 1
    mean: Floats = weights @ np.tanh(_STEEPNESS * cosines) / weights.sum()
    return mean


def matched(pairs: Sequence[tuple[bytes, bytes]], sample: TextEmbedding | None) -> Floats:
    """For each pair, the mean of the first's words' best matches in the second, if both have any.

    `sample` is any text as the same model read it, and tells how wide a word's vector is.
    """
    means = np.zeros(len(pairs), np.float32)
    having = [at for at, pair in enumerate(pairs) if all(pair)]
    if having and sample and sample.words:
        width = sample.word_vectors.shape[1]
        fewest = [_fewest_differing(*pairs[at], -(-width // 8)) for at in having]
        counts = np.fromiter(map(len, fewest), np.intp)
        matches = np.tanh(_STEEPNESS * (1 - np.concatenate(fewest) * (2 / width)))
        means[having] = np.add.reduceat(matches, counts.cumsum() - counts) / counts
    return means


def _fewest_differing(one: bytes, other: bytes, word_bytes: int) -> Ints:
    """For each word of one, in how many bits it differs from the closest word of the other."""
    unit = gcd(word_bytes, 8)  # bytes that are compared at once
    rows, columns = (
        np.frombuffer(signs, f"u{unit}").reshape(-1, word_bytes // unit).T for signs in (one, other)
    )
    differing = np.bitwise_count(np.bitwise_xor(rows[:, None], columns[:, :, None], order="C"))
    fewest: Ints = differing.sum(axis=0, dtype=np.int32).min(axis=0)
    return fewest
