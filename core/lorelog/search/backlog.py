"""The entries that still lack vectors, and the work of embedding them a slice at a time."""

from collections.abc import Sequence

import numpy as np

from lorelog.embedders import Embedder
from lorelog.entries.table import Row
from lorelog.search.arrays import Ints
from lorelog.search.catalog import Catalog
from lorelog.search.index import Embedded
from lorelog.search.passages import passages
from lorelog.search.vectors import Vectors, quantized, unit_vectors

ENTRIES_PER_SLICE = 128
_CHARS_PER_SLICE = 12_000


class Backlog:
    def __init__(self, catalog: Catalog, vectors: Vectors, *, personal: bool) -> None:
        """`personal` says whether the embedder may see `me` entries."""
        self._catalog = catalog
        self._vectors = vectors
        self._personal = personal
        self._slots = np.empty(0, np.intp)
        self._seen = 0
        self._begun = dict[int, list[bytes]]()  # by row number, for entries longer than a slice

    def slots(self) -> Ints:
        """Newest first."""
        catalog, slots = self._catalog, self._slots
        if self._seen < len(catalog):
            slots = self._lacking(np.append(slots, np.arange(self._seen, len(catalog))))
            slots = slots[np.lexsort(catalog.age_keys(slots))[::-1]]
            self._seen = len(catalog)
        self._slots = self._lacking(slots)
        return self._slots

    def embed(self, embedder: Embedder, rows: Sequence[Row]) -> list[Embedded]:
        """Embed one slice's worth of `rows`, in order, and give the entries that it completes."""
        texts, owners, sizes = list[str](), list[int](), dict[int, int]()
        room = _CHARS_PER_SLICE
        for row in rows:
            if room <= 0:
                break
            parts = passages(row.text)
            sizes[row.number] = len(parts)
            for part in parts[len(self._begun.get(row.number, ())) :]:
                if room > 0:
                    texts.append(part)
                    owners.append(row.number)
                    room -= len(part)
        vectors = unit_vectors(embedder, texts)
        self._vectors.check_width(vectors.shape[1])
        for number, vector in zip(owners, vectors, strict=True):
            self._begun.setdefault(number, []).append(quantized(vector[None]))
        return [
            Embedded(number, size, b"".join(self._begun.pop(number)))
            for number, size in sizes.items()
            if len(self._begun[number]) == size
        ]

    def _lacking(self, slots: Ints) -> Ints:
        lacking = self._catalog.alive.values[slots] & (self._vectors.counts.values[slots] == 0)
        if not self._personal:
            lacking &= ~self._catalog.personal.values[slots]
        kept: Ints = slots[lacking]
        return kept
