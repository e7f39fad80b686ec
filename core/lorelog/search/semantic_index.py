"""All that one model has made of the entries: vectors, word vectors, the graph and the backlog."""

from collections.abc import Sequence
from pathlib import Path

from lorelog.engine.store.database import Database
from lorelog.errors import StoreError
from lorelog.search.arrays import Ints
from lorelog.search.backlog import Backlog
from lorelog.search.columns import EntryColumns
from lorelog.search.graph import GraphFile
from lorelog.search.index import Embedded, SearchIndex
from lorelog.search.nearest import Nearest
from lorelog.search.vectors import Vectors


class SemanticIndex:
    def __init__(
        self, db: Database, folder: Path, columns: EntryColumns, model: str, *, personal: bool
    ) -> None:
        """Call this in the transaction in which the columns caught up."""
        self._db = db
        self._index = SearchIndex(db)
        self._drops = self._index.drops(model)
        self.model = model
        self.vectors = Vectors(model, columns)
        self.backlog = Backlog(columns, self.vectors, personal=personal)
        # A graph that was linked before a drop is of other vectors, as after a new generation.
        generation = columns.position.generation + self._drops
        file = GraphFile(db, folder, model, generation) if columns.is_whole else None
        self.nearest = Nearest(self.vectors, file)
        self._unstored_words = dict[int, bytes]()

    @property
    def is_stale(self) -> bool:
        """Whether it may hold vectors that have been dropped. This needs an open transaction."""
        return self._index.drops(self.model) != self._drops

    def catch_up(self) -> None:
        """Call this in the transaction in which the columns caught up."""
        self.vectors.catch_up(self._index)
        if not self.vectors.width and (width := self._index.width(self.model)):
            self.vectors.check_width(width)  # Those of a part must agree with all the others.

    def keep(self, entries: Sequence[Embedded]) -> None:
        """Store new vectors, for the next catch-up to find. If the home cannot, just hold them."""
        if not entries:
            return
        self.vectors.check_width(len(entries[0].vectors) // entries[0].passages)
        try:
            with self._db.write(durable=False):
                self._index.add_vectors(self.model, entries)
        except StoreError:
            # Stored change numbers are positive, so a negative one cannot clash with them.
            self.vectors.add([(-entry.number, *entry[:3]) for entry in entries])
            self._unstored_words.update((-entry.number, entry.words) for entry in entries)

    def words(self, slots: Ints) -> list[bytes]:
        """Each entry's packed word vectors, or nothing. This needs an open transaction."""
        change_seqs = self.vectors.change_seqs.values[slots].tolist()
        stored = self._index.words(change_seqs)
        return [
            stored.get(change_seq) or self._unstored_words.get(change_seq, b"")
            for change_seq in change_seqs
        ]
