"""Vectors rounded to five levels a dimension, so that all can be compared with a query at once.

A query's few largest dimensions say most about its cosines. So each dimension is one row, and a
scan adds or subtracts only those rows.
"""

import numpy as np
from numpy.typing import NDArray

from lorelog.search.arrays import Floats, Ints, largest
from lorelog.search.vectors import Vectors

_DIMENSIONS_SCANNED = 60
_FEW_POINTS, _DIMENSIONS_FOR_FEW = 20_000, 44
_MAX_LEVEL = 2  # A scan's sum has to fit in a signed byte.
_LEVEL = 0.8  # in standard deviations of a unit vector's numbers
_POINTS_PER_BLOCK = 256


class QuantizedScan:
    def __init__(self, vectors: Vectors) -> None:
        self._vectors = vectors
        self._room = np.empty((0, 0), np.int8)
        self._count = 0

    def catch_up(self) -> None:
        width, count = self._vectors.width, len(self._vectors)
        if count > self._room.shape[1]:
            room = np.empty((width, count + count // 4), np.int8)
            room[: len(self._room), : self._count] = self._room[:, : self._count]
            self._room = room
        for start in range(self._count, count, _POINTS_PER_BLOCK):
            end = min(start + _POINTS_PER_BLOCK, count)
            levels = np.rint(self._vectors.unit(np.arange(start, end)) * (width**0.5 / _LEVEL))
            self._room[:, start:end] = levels.clip(-_MAX_LEVEL, _MAX_LEVEL).astype(np.int8).T
        self._count = count

    def closeness(self, query: Floats, points: Ints | None) -> NDArray[np.int8]:
        """For these points or for all, a number that tends to rise with its cosine."""
        self.catch_up()
        rows, total = self._room[:, : self._count], np.zeros(self._count, np.int8)
        are_few = (self._count if points is None else len(points)) <= _FEW_POINTS
        scanned = largest(np.abs(query), _DIMENSIONS_FOR_FEW if are_few else _DIMENSIONS_SCANNED)
        for dimension, value in zip(scanned.tolist(), query[scanned].tolist(), strict=True):
            if value:
                (np.add if value > 0 else np.subtract)(total, rows[dimension], total)
        return total if points is None else total.take(points)
