"""A model that costs nothing to run, for tests of how vectors are stored and how they travel."""

from functools import cache
from hashlib import shake_128

import numpy as np

from lorelog import limits
from lorelog.memory.internals import parts_of, replica_of
from lorelog.search.embedders import TextEmbedding

MODEL = "local:cheap@0123456789ab"
MANY = limits.MIN_TRAVELLING_VECTORS + 6
CHECKED = 1 + 16  # the texts that are embedded to check one batch


class Cheap:
    """Each word has a fixed vector, and a text's is their sum. Word vectors are narrower."""

    def __init__(self, name=MODEL, change=lambda embedding: embedding):
        self.name, self.change, self.seen = name, change, []

    def read(self, texts):
        self.seen += texts
        return [self.change(_embedding(text.lower().split())) for text in texts]


def _embedding(words):
    vectors = np.array([_vector(word) for word in words])
    return TextEmbedding(vectors.sum(axis=0), words, vectors[:, :40])


@cache
def _vector(word):
    return np.frombuffer(shake_128(word.encode()).digest(96), np.int8).astype(np.float32)


def reversed_vector(embedding):
    return embedding._replace(vector=embedding.vector[::-1])


def fill(memory, count=MANY, *, about="team", scope="team", embed=True):
    """Returns the new entries."""
    texts = (f"Fact {about}{number} names part{number} plainly" for number in range(count))
    entries = memory.remember_many({"text": text, "scope": scope} for text in texts)
    assert not embed or memory.update_views() is None
    return entries


def stored(memory, model=MODEL):
    """What is stored for each entry, by its text."""
    parts = parts_of(memory)
    with replica_of(memory).db.read():
        texts = dict(parts.store.entries.columns_after(0, "number", "text"))
    batches = parts.search_index.batches(model)
    return {texts[entry.number]: entry[1:] for batch in batches for entry in batch}
