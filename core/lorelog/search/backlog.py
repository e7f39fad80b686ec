"""The entries that still lack vectors, and the work of embedding them a slice at a time."""

from collections.abc import Sequence

import numpy as np

from lorelog.entries.row import Row
from lorelog.search import embeddings, late_interaction
from lorelog.search.arrays import Ints
from lorelog.search.columns import EntryColumns
from lorelog.search.embedders import Embedder, TextEmbedding
from lorelog.search.embeddings import Known
from lorelog.search.index import Embedded
from lorelog.search.passages import passages
from lorelog.search.vectors import Vectors, quantized

_ENTRIES_PER_SLICE = 96
_CHARS_PER_SLICE = 8_000
_SMALL_ENTRIES = 1_000


def embedded(number: int, parts: Sequence[TextEmbedding]) -> Embedded:
    """An entry as it is stored, from the embeddings of its passages."""
    vectors = b"".join(quantized(embedding.vector) for embedding in parts)
    return Embedded(number, len(parts), vectors, late_interaction.pack(parts))


class Backlog:
    def __init__(self, columns: EntryColumns, vectors: Vectors, *, personal: bool) -> None:
        """`personal` says whether the embedder may see `me` entries."""
        self._columns = columns
        self._vectors = vectors
        self._personal = personal
        self._slots = np.empty(0, np.intp)
        self._seen = 0
        # by number, for an entry that outlasts a slice
        self._begun = dict[int, list[TextEmbedding]]()

    def slots(self) -> Ints:
        """Newest first."""
        columns = self._columns
        if self._seen < len(columns):
            slots = self._lacking(np.append(self._slots, np.arange(self._seen, len(columns))))
            self._slots = slots[np.lexsort(columns.age_keys(slots))[::-1]]
            self._seen = len(columns)
        elif len(self._slots):
            self._slots = self._lacking(self._slots)
        return self._slots

    def is_small(self, most_chars: int) -> bool:
        """Whether there is some, and little enough for a recall to wait for."""
        slots = self.slots()
        chars = self._columns.chars.values
        return 0 < len(slots) <= _SMALL_ENTRIES and int(chars[slots].sum()) <= most_chars

    def next_slice(self) -> Ints:
        slots = self.slots()[:_ENTRIES_PER_SLICE]
        filled = self._columns.chars.values[slots].cumsum().searchsorted(_CHARS_PER_SLICE)
        return slots[: filled + 1]

    def embed(self, embedder: Embedder, rows: Sequence[Row], known: Known) -> list[Embedded]:
        """Embed up to a slice's worth of `rows`, in order, and give the entries that it completes.

        This reads nothing that a search changes, so searches may go on meanwhile.
        """
        texts, owners, sizes = list[str](), list[int](), dict[int, int]()
        room = _CHARS_PER_SLICE
        for row in rows:
            parts = passages(row.text)
            sizes[row.number] = len(parts)
            for part in parts[len(self._begun.get(row.number, ())) :]:
                if room > 0:
                    texts.append(part)
                    owners.append(row.number)
                    room -= len(part)
        read = embeddings.read_once(embedder, texts, known)
        for number, embedding in zip(owners, read, strict=True):
            self._begun.setdefault(number, []).append(embedding)
        return [
            embedded(number, self._begun.pop(number))
            for number, size in sizes.items()
            if len(self._begun.get(number, ())) == size
        ]

    def _lacking(self, slots: Ints) -> Ints:
        lacking = self._columns.alive.values[slots] & (self._vectors.counts.values[slots] == 0)
        if not self._personal:
            lacking &= ~self._columns.personal.values[slots]
        kept: Ints = slots[lacking]
        return kept
