"""BM25, given as coverage: a text's score over that of an average text with each query term once.

Near 1 a text holds the whole query, and near 0 a stray word, among any number of texts. rank-bm25
scores the passages of a long entry, which have no index. It visits every text for every term, so
whole entries are scored from the inverted index instead.
"""

from collections.abc import Mapping, Sequence
from math import log

import numpy as np
from rank_bm25 import BM25Okapi

from lorelog.search.arrays import Floats

K1 = 1.2
B = 0.4


def idf(texts: int, holders: int) -> float:
    """A term's weight. rank-bm25's own would be nil or less for a term in half of the texts."""
    return log(1 + (texts - holders + 0.5) / (holders + 0.5))


def term_coverage(share: float, counts: Floats, lengths: Floats, mean_length: float) -> Floats:
    """What a term with this share of the query's weight adds to each text that holds it."""
    damped = counts + K1 * (1 - B + B * lengths / mean_length)
    return np.asarray(counts / damped * (share * (K1 + 1)), np.float32)


def coverage(
    texts: Sequence[Sequence[int]],
    weights: Mapping[int, float],
    mean_length: float,
    max_length: float,
) -> list[float]:
    """For each text, given as the codes of its terms."""
    # Counting terms that are not in the query would be most of the work, so they are left out,
    # and the true lengths are given afterwards. rank-bm25 fails if no text has any term.
    scorer = BM25Okapi([[*filter(weights.__contains__, text)] or [0] for text in texts], k1=K1, b=B)
    scorer.idf, scorer.doc_len = weights, np.minimum(list(map(len, texts)), max_length)
    scorer.avgdl = mean_length
    return list(map(float, scorer.get_scores(list(weights)) / (sum(weights.values()) or 1)))
