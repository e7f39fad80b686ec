"""The inverted index, in memory: which entries hold a term, and how often.

It is a few sorted segments of falling size. New entries make a small segment, which is merged into
the one before once it is of a like size, so adding costs little however much is held.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lorelog.search.arrays import Floats, Ints, Mask

_MERGE_RATIO = 16


@dataclass(frozen=True, slots=True)
class _Segment:
    codes: NDArray[np.uint32]  # ascending
    slots: NDArray[np.uint32]
    counts: Floats


class Postings:
    def __init__(self) -> None:
        self._segments = list[_Segment]()

    def add(self, codes: NDArray[np.uint32], slots: Ints) -> None:
        """Note each occurrence of a term in a new entry."""
        if not len(codes):
            return
        pairs, counts = np.unique(
            codes.astype(np.uint64) << 32 | slots.astype(np.uint64), return_counts=True
        )
        segment = _Segment(
            (pairs >> 32).astype(np.uint32), pairs.astype(np.uint32), counts.astype(np.float32)
        )
        while self._segments and len(self._segments[-1].codes) < _MERGE_RATIO * len(segment.codes):
            segment = _merged(self._segments.pop(), segment)
        self._segments.append(segment)

    def find(self, code: int, eligible: Mask) -> tuple[Ints, Floats]:
        """The eligible entries that hold a term, and how often each does."""
        key = np.uint32(code)
        slots, counts = [np.empty(0, np.uint32)], [np.empty(0, np.float32)]
        for segment in self._segments:
            span = slice(segment.codes.searchsorted(key), segment.codes.searchsorted(key, "right"))
            slots.append(segment.slots[span])
            counts.append(segment.counts[span])
        found, often = np.concatenate(slots, dtype=np.intp), np.concatenate(counts)
        keep = eligible.take(found)
        if keep.all():
            return found, often
        kept = keep.nonzero()[0]
        return found.take(kept), often.take(kept)

    def seen(self, codes: Ints) -> Mask:
        """Which of many terms some entry has held, even one since removed."""
        keys = codes.astype(np.uint32)
        seen = np.zeros(len(keys), bool)
        for segment in self._segments:
            seen |= segment.codes.take(segment.codes.searchsorted(keys), mode="clip") == keys
        return seen


def _merged(older: _Segment, newer: _Segment) -> _Segment:
    at = older.codes.searchsorted(newer.codes, "right")
    return _Segment(
        np.insert(older.codes, at, newer.codes),
        np.insert(older.slots, at, newer.slots),
        np.insert(older.counts, at, newer.counts),
    )
