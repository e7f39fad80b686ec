"""Whether vectors that were made elsewhere are what this computer's model would make."""

import numpy as np

from lorelog.base.encoding import decode
from lorelog.search import embeddings, late_interaction
from lorelog.search.audit import has_shape
from lorelog.search.embedders import Embedder, TextEmbedding
from lorelog.search.index import Embedded
from lorelog.search.passages import passages
from lorelog.search.vectors import normalized

# Both are below 1, since vectors are rounded and processors differ in 8-bit sums.
_LEAST_COSINE = 0.95
_LEAST_EQUAL_SIGNS = 0.85  # as a share of a passage's
_SPARE_WORDS = 32  # room for the packing of a short text's signs
_PROBE = "Every model finds words here"


class Agreement:
    def __init__(self, embedder: Embedder) -> None:
        """It embeds one text, to learn how wide the model's vectors and word signs are."""
        [probe] = embeddings.read(embedder, [_PROBE])
        self._width = len(probe.vector)
        self._word_bytes = len(_signs(probe)) // len(probe.words) if probe.words else 0

    def fits(self, entry: Embedded, text: str) -> bool:
        """Whether it has a shape that the model could give this text."""
        most_words = 2 * len(text) + _SPARE_WORDS  # Passages overlap, and a word may be one letter.
        return (
            has_shape(entry, self._width, self._word_bytes)
            and entry.passages == len(passages(text))
            and len(entry.words) <= most_words * self._word_bytes
        )

    def agrees(self, entry: Embedded, passage: int, fresh: TextEmbedding) -> bool:
        """Compare one passage of an entry that `fits` with what the model has just made of it."""
        vector = np.frombuffer(entry.vectors, np.int8, self._width, passage * self._width)
        theirs = decode(entry.words, list[bytes])[passage] if entry.words else b""
        ours = _signs(fresh)
        differing = (int.from_bytes(ours) ^ int.from_bytes(theirs)).bit_count()
        return (
            bool(normalized(vector.astype(np.float32)) @ fresh.vector >= _LEAST_COSINE)
            and len(theirs) == len(ours)
            and differing <= (1 - _LEAST_EQUAL_SIGNS) * 8 * len(ours)
        )


def _signs(embedding: TextEmbedding) -> bytes:
    packed = late_interaction.pack([embedding])
    return packed and late_interaction.unpack(packed, {0})
