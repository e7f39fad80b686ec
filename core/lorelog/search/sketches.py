"""Vectors cut down to their signs, so that all of them can be compared with a query at once.

The fewer signs two vectors differ in, the higher their cosine tends to be.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lorelog.search.arrays import Column, Floats, Ints

_BITS_PER_LANE = 64


class Sketches:
    def __init__(self, width: int) -> None:
        # A column for each 64 dimensions, since numpy is quick along long rows only.
        self._lanes = [Column(np.uint64) for _ in range(0, width, _BITS_PER_LANE)]

    def extend(self, vectors: NDArray[Any]) -> None:
        for lane, bits in zip(self._lanes, self._signs(vectors).T, strict=True):
            lane.extend(bits)

    def closeness(self, query: Floats, points: Ints | None) -> NDArray[np.int32]:
        """Minus the number of differing signs, for these points or for all."""
        count = len(self._lanes[0]) if points is None else len(points)
        differing = np.zeros(count, np.uint16)
        for lane, bits in zip(self._lanes, self._signs(query[None])[0], strict=True):
            values = lane.values if points is None else lane.values.take(points)
            differing += np.bitwise_count(values ^ bits)
        return np.negative(differing, dtype=np.int32)

    def _signs(self, vectors: NDArray[Any]) -> NDArray[np.uint64]:
        positive = np.zeros((len(vectors), len(self._lanes) * _BITS_PER_LANE), bool)
        positive[:, : vectors.shape[1]] = vectors > 0
        return np.packbits(positive, axis=1).view(np.uint64)
