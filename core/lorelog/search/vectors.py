"""One model's vectors in memory, a signed byte a dimension, and exact search over them.

Each passage of an entry has a point: its position in these arrays. An entry's are consecutive.
"""

from collections.abc import Sequence

import numpy as np

from lorelog.errors import EmbedderError
from lorelog.search.arrays import NONE, Column, Floats, Ints, ranges
from lorelog.search.columns import EntryColumns
from lorelog.search.index import SearchIndex

_ROWS_PER_READ = 8_192
_POINTS_PER_BLOCK = 256  # so that a block, as floats, stays in the processor's cache


def quantized(vector: Floats) -> bytes:
    peak = max(float(np.abs(vector).max()), 1e-9)
    return bytes(np.rint(vector * (127 / peak)).astype(np.int8))


def normalized(vectors: Floats) -> Floats:
    unit: Floats = vectors * _inverse_lengths(vectors)[..., None]
    return unit


class Vectors:
    def __init__(self, model: str, columns: EntryColumns) -> None:
        self.model = model
        self.width = 0
        self.slots = Column(np.intp)  # of each point
        self.counts = Column(np.intp)  # of points, for each slot
        self.change_seqs = Column(np.int64)  # at which each slot's vectors were stored
        self._columns = columns
        self._firsts = Column(np.intp)  # point, for each slot
        self._bytes = Column(np.int8, 0)
        self._scales = Column(np.float32)
        self._change_seq = 0

    def __len__(self) -> int:
        return len(self.slots)

    def catch_up(self, index: SearchIndex) -> None:
        """Read the vectors stored since last time, in the transaction that updated the columns."""
        held = len(self.counts)
        for column in (self.counts, self.change_seqs, self._firsts):
            column.pad(len(self._columns), 0)
        if not self._columns.is_whole:
            self._catch_up_part(index, held)
            return
        while rows := index.vectors_after(self._change_seq, self.model, _ROWS_PER_READ):
            self.add(rows)
            self._change_seq = rows[-1][0]
            if len(rows) < _ROWS_PER_READ:  # A damaged table could give the same rows for ever.
                break

    def _catch_up_part(self, index: SearchIndex, held: int) -> None:
        """Most new vectors may be of other entries, so it asks for its own if those are fewer."""
        last, columns = index.last_change_seq(), self._columns
        lacking = np.flatnonzero(columns.alive.values & (self.counts.values == 0))
        if last - self._change_seq < min(len(lacking), _ROWS_PER_READ):
            if rows := index.vectors_after(self._change_seq, self.model, _ROWS_PER_READ):
                self.add(rows)
            lacking = lacking[lacking >= held]
        numbers = columns.numbers.values[lacking].tolist()
        for start in range(0, len(numbers), _ROWS_PER_READ):
            if rows := index.vectors_of(self.model, numbers[start : start + _ROWS_PER_READ]):
                self.add(rows)
        self._change_seq = last

    def add(self, entries: Sequence[tuple[int, int, int, bytes]]) -> None:
        """Take in the vectors of those entries that the columns hold and that have none yet."""
        change_seqs, numbers, counts, packed = zip(*entries, strict=True)
        slots, sizes = self._columns.slots(numbers), np.array(counts)
        for width in set((np.fromiter(map(len, packed), np.intp) // sizes).tolist()):
            self.check_width(width)
        new = (slots != NONE) & (self.counts.values[slots] == 0)
        points = np.frombuffer(b"".join(packed), np.int8).reshape(-1, self.width)
        points, slots, sizes = points[new.repeat(sizes)], slots[new], sizes[new]
        self._firsts.values[slots] = len(self) + sizes.cumsum() - sizes
        self.counts.values[slots] = sizes
        self.change_seqs.values[slots] = np.array(change_seqs)[new]
        self.slots.extend(slots.repeat(sizes))
        self._bytes.extend(points)
        self._scales.extend(_inverse_lengths(points.astype(np.float32)))

    def check_width(self, width: int) -> None:
        if not self.width:
            self.width, self._bytes = width, Column(np.int8, width)
        if width != self.width:
            raise EmbedderError(
                f"the embedder {self.model} now gives {width} dimensions, not {self.width}; "
                "give the new model its own name, or run `lorelog rebuild`"
            )

    def _points_of(self, slots: Ints) -> Ints:
        return ranges(self._firsts.values[slots], self.counts.values[slots])

    def labels(self, points: Ints) -> Ints:
        """Names for points that hold in every process: the row's number, then the passage's."""
        slots = self.slots.values[points]
        labels: Ints = (
            self._columns.numbers.values[slots] << 16 | points - self._firsts.values[slots]
        )
        return labels

    def labelled(self, labels: Ints) -> Ints:
        """The point of each label, or NONE."""
        slots, passage = self._columns.slots(labels >> 16), labels & 0xFFFF
        held = (slots != NONE) & (passage < self.counts.values[slots])
        points: Ints = np.where(held, self._firsts.values[slots] + passage, NONE)
        return points

    def unit(self, points: Ints) -> Floats:
        unit: Floats = self._bytes.values[points] * self._scales.values[points, None]
        return unit

    def first_passages(self, slots: Ints) -> Floats | None:
        """A unit vector for each entry, or None if one of them has none."""
        return self.unit(self._firsts.values[slots]) if self.counts.values[slots].all() else None

    def of_passages(self, slots: Ints, passages: Ints) -> Floats:
        """The unit vector of one passage of each entry, or zeros where that is NONE."""
        vectors, having = np.zeros((len(slots), self.width), np.float32), passages != NONE
        vectors[having] = self.unit((self._firsts.values[slots] + passages)[having])
        return vectors

    def cosines(self, points: Ints, query: Floats) -> Floats:
        products = np.empty(len(points), np.float32)
        for start in range(0, len(points), _POINTS_PER_BLOCK):
            block = slice(start, start + _POINTS_PER_BLOCK)
            floats = self._bytes.values.take(points[block], axis=0).astype(np.float32)
            np.matmul(floats, query, out=products[block])
        products *= self._scales.values[points]
        return products

    def closest(self, slots: Ints, query: Floats) -> tuple[Floats, Ints]:
        """For each entry, the cosine of its closest passage and which that is; or 0 and NONE."""
        counts = self.counts.values[slots]
        cosines = self.cosines(self._points_of(slots), query)
        if len(cosines) == len(slots) and counts.all():  # as is usual, one passage each
            return cosines, np.zeros(len(slots), np.intp)
        starts = counts.cumsum() - counts
        passage = np.where(counts > 0, 0, NONE)
        for at in np.flatnonzero(counts > 1):
            passage[at] = cosines[starts[at] : starts[at] + counts[at]].argmax()
        best = np.zeros(len(slots), np.float32)
        best[counts > 0] = cosines[(starts + passage)[counts > 0]]
        return best, passage


def _inverse_lengths(vectors: Floats) -> Floats:
    inverse: Floats = 1 / np.maximum(np.sqrt(np.vecdot(vectors, vectors)), 1e-9)
    return inverse
