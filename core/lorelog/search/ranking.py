"""Ranks a pool of candidates."""

import numpy as np

from lorelog.search.arrays import largest
from lorelog.search.keywords import coverage


def rank(catalog, meaning, query, vector, eligible, limit):  # type: ignore
    covered = coverage(catalog, query, eligible)
    pool = largest(covered, 64 + limit)
    pool = pool[covered[pool] > 0]
    cosines = np.zeros(len(pool))
    if vector is not None:
        pool = np.union1d(pool, meaning.nearest.slots(vector, eligible, 64 + limit))
        cosines = np.nan_to_num(meaning.vectors.best_cosines(pool, vector))
    words = 1.5 * covered[pool] ** 2
    order = np.lexsort((*catalog.age_keys(pool), cosines + words))[::-1]
    return [
        (int(pool[i]), {"meaning": float(cosines[i]), "keywords": float(words[i])})
        for i in order
        if words[i] > 0 or cosines[i] > 0.15
    ]
