"""Scores entries by the words of a query: BM25, as a share of what the whole query could earn."""

from dataclasses import dataclass
from math import log

import numpy as np

from lorelog.search import terms
from lorelog.search.arrays import Floats, Ints, Mask
from lorelog.search.catalog import Catalog

K1 = 1.2
B = 0.4


def coverage(catalog: Catalog, query: str, eligible: Mask) -> Floats:
    size = np.count_nonzero(eligible)
    lengths = catalog.lengths.values
    scores = np.zeros(len(catalog), np.float32)
    total = 0.0
    for code in dict.fromkeys(terms.code(terms.stem(word)) for word in terms.words(query)):
        slots, counts = catalog.postings.find(code, eligible)
        idf = log(1 + (size - len(slots) + 0.5) / (len(slots) + 0.5))
        total += idf
        scores[slots] += (
            idf * counts * (K1 + 1) / (counts + K1 * (1 - B + B * lengths[slots].clip(max=60) / 15))
        )
    return scores / (total or 1)
