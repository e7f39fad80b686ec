"""Vectors rounded to five levels a dimension, so that all can be compared with a query at once.

A query's few largest dimensions say most about its cosines. So each dimension is one row, and a
scan adds or subtracts only those rows.
"""

import numpy as np
from numpy.typing import NDArray

from lorelog.search.arrays import Floats, largest

_DIMENSIONS_SCANNED = 60
_MAX_LEVEL = 2  # A scan's sum has to fit in a signed byte.
_LEVEL = 0.8  # in standard deviations of a unit vector's numbers


class Sketches:
    def __init__(self, width: int) -> None:
        self._room = np.empty((width, 0), np.int8)
        self._count = 0

    def extend(self, units: Floats) -> None:
        """Add vectors of length one."""
        width, start, end = len(self._room), self._count, self._count + len(units)
        if end > self._room.shape[1]:
            held, self._room = self._room, np.empty((width, end + end // 2), np.int8)
            self._room[:, :start] = held[:, :start]
        levels = np.rint(units * (width**0.5 / _LEVEL)).clip(-_MAX_LEVEL, _MAX_LEVEL)
        self._room[:, start:end] = levels.astype(np.int8).T
        self._count = end

    def closeness(self, query: Floats) -> NDArray[np.int8]:
        """For each vector, a number that tends to rise with its cosine."""
        rows, total = self._room[:, : self._count], np.zeros(self._count, np.int8)
        scanned = largest(np.abs(query), _DIMENSIONS_SCANNED)
        for dimension, value in zip(scanned.tolist(), query[scanned].tolist(), strict=True):
            if value:
                (np.add if value > 0 else np.subtract)(total, rows[dimension], total)
        return total
