"""The array types of search, and an array that grows at its end."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Ints = NDArray[np.intp]
Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

NONE = -1  # in an array of positions

_SAMPLE_STRIDE = 31


class Column:
    """Extending costs in proportion to what is added. `values` is valid until the next time."""

    def __init__(self, dtype: DTypeLike, *row_shape: int) -> None:
        self._room = np.empty((0, *row_shape), dtype)
        self.values: NDArray[Any] = self._room

    def __len__(self) -> int:
        return len(self.values)

    def extend(self, values: ArrayLike) -> None:
        added = np.asarray(values, self._room.dtype)
        self.pad(len(self) + len(added), added)

    def pad(self, length: int, fill: ArrayLike) -> None:
        """Grow to `length`."""
        start = len(self)
        if length == start:
            return
        if length > len(self._room):
            self._room = np.empty((2 * length, *self._room.shape[1:]), self._room.dtype)
            self._room[:start] = self.values
        self._room[start:length] = fill
        self.values = self._room[:length]


def locate(ascending: NDArray[Any], wanted: ArrayLike) -> Ints:
    """Where each wanted value stands in `ascending`, or NONE."""
    values = np.asarray(wanted, ascending.dtype)
    if not len(ascending):
        return np.full(len(values), NONE)
    at = ascending.searchsorted(values)
    found: Ints = np.where(ascending.take(at, mode="clip") == values, at, NONE)
    return found


def ranges(starts: Ints, counts: Ints) -> Ints:
    """The ranges from each start, of each count, joined."""
    ends = counts.cumsum()
    joined: Ints = np.arange(counts.sum()) + (starts - ends + counts).repeat(counts)
    return joined


def contenders(values: NDArray[Any], count: int, above: float = -np.inf) -> Ints:
    """Ascending positions of values over `above`: the `count` largest, their ties and some more.

    Among many values, a sample shows where to cut far sooner than a partition of them all.
    """
    rank = 3 * count // _SAMPLE_STRIDE + 8
    if len(values) > 4 * rank * _SAMPLE_STRIDE:
        # Sorting floats is quicker than a partition of bytes, or of values with many ties.
        cut = max(np.sort(values[::_SAMPLE_STRIDE].astype(np.float32))[-rank], above)
        at = np.flatnonzero(values > values.dtype.type(cut))
        if len(at) >= count or cut == above:
            return at
    return np.flatnonzero(values > above)


def largest(values: NDArray[Any], count: int) -> Ints:
    """The positions of the `count` largest values, the largest last. Ties go to the later one."""
    at = contenders(values, count)
    order: Ints = values[at].argsort(kind="stable")
    return at[order[-count:]]


def coded(values: Iterable[object]) -> Ints:
    """A number from 0 on for each value, the same for equal ones, and NONE for None."""
    codes: dict[object, int] = {None: NONE}
    return np.array([codes.setdefault(value, len(codes) - 1) for value in values], np.intp)


def distinct(values: Ints) -> Ints:
    """Ascending. On the few values of one search, `np.unique` takes several times as long."""
    return np.array(sorted(set(values.tolist())), np.intp)
