"""The indexes that a process holds in memory: one of the whole home, and others of parts of it.

A search in a namespace, or in all those under one, loads them alone. So its cost, and its results,
are those of a home that holds nothing else. All calls need an open transaction.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from lorelog.engine.store.database import Database
from lorelog.entries.filters import NO_NAMESPACE, Filter
from lorelog.entries.table import EntryTable, Position
from lorelog.errors import DamagedError
from lorelog.search.columns import EntryColumns, Part
from lorelog.search.index import SearchIndex
from lorelog.search.selection import Selections
from lorelog.search.semantic_index import SemanticIndex

# The parts that were searched last stay loaded, up to these numbers. The largest is not counted.
_MAX_KEPT_PARTS, _MAX_KEPT_ENTRIES = 128, 50_000
_REMOVALS_PER_ENTRY = 16  # that take about as long to read as the entry does to load
_MAX_UNSTORED_TERMS = 1_000  # entries of a part


class LoadedIndex:
    """Of the entries in `part`, or without one of all."""

    def __init__(
        self, db: Database, table: EntryTable, folder: Path, part: Part | None = None
    ) -> None:
        self._db = db
        self._table = table
        self._folder = folder
        self._part = part
        self._index = SearchIndex(db)
        self.semantic: SemanticIndex | None = None
        self.stamp: object  # the database's, when all was last up to date
        self.start_afresh(Position(0, 0, 0))

    @property
    def awaits_terms(self) -> bool:
        """Whether terms should be stored before it catches up. A small part makes its own."""
        if not self._index.behind:
            return False
        if self._part is None:
            return True
        stored = max(self._index.last_with_terms(), self.columns.position.number)
        return len(self._part(stored)) > _MAX_UNSTORED_TERMS

    def catch_up(self) -> None:
        position, held = self._table.position(), self.columns.position
        # A part is quicker to load again than to compare with many removals from other parts.
        is_far_behind = self._part and 0 < _REMOVALS_PER_ENTRY * len(self.columns) < (
            position.change_seq - held.change_seq
        )
        if position.generation != held.generation or is_far_behind:
            self.start_afresh(Position(position.generation, 0, 0))
        try:
            self.columns.catch_up(position)
            if self.semantic:
                self.semantic.catch_up()
        except BaseException as error:  # Interrupted halfway, the arrays no longer agree.
            self.start_afresh(Position(0, 0, 0))
            if isinstance(error, (TypeError, ValueError)):  # SQLite does not check what rows hold.
                raise DamagedError("the search index is damaged") from error
            raise

    def semantic_index_of(self, model: str, *, personal: bool) -> SemanticIndex:
        """Call this in the transaction in which it caught up."""
        if self.semantic is None or self.semantic.model != model:
            self.semantic = SemanticIndex(
                self._db, self._folder, self.columns, model, personal=personal
            )
            self.catch_up()
        return self.semantic

    def start_afresh(self, position: Position) -> None:
        """Let go of everything. It will take in only the entries after `position`."""
        self.columns = EntryColumns(self._table, self._index, position, self._part)
        self.selections = Selections(self.columns, self._table)
        self.semantic = None
        self.stamp = None


Choice = Callable[[], LoadedIndex]


class LoadedIndexes:
    def __init__(self, db: Database, table: EntryTable, folder: Path) -> None:
        self._table = table
        self._index = SearchIndex(db)
        self._new = partial(LoadedIndex, db, table, folder)
        self.whole = self._new()
        self._parts = dict[Filter, LoadedIndex]()  # the least recently used first
        self._unembedded: tuple[str, int, LoadedIndex] | None = None  # by a model, after its drops
        self._is_divided, self._count_after = False, 0

    def covering(self, only: Filter) -> LoadedIndex:
        """One that has all the entries that a filter matches, once it has caught up."""
        key = Filter(namespace=only.namespace, under=None if only.namespace else only.under)
        if key == Filter() or (only.namespace == NO_NAMESPACE and not self.is_divided):
            return self.whole
        loaded = self._parts.pop(key, None)
        if loaded is None:
            self._make_room()
            loaded = self._new(partial(self._table.numbers_matching, key))
        self._parts[key] = loaded
        return loaded

    @property
    def is_divided(self) -> bool:
        """Whether most entries are in namespaces, as an application's are.

        It only chooses what to load, so it is counted again only when the home has grown.
        """
        if (number := self._table.position().number) > self._count_after:
            self._is_divided = self._index.is_mostly_namespaces()
            self._count_after = number + number // 16
        return self._is_divided

    def unembedded(self, model: str) -> LoadedIndex:
        """One of the entries that have no vectors, for embedding them without loading the rest."""
        drops = self._index.drops(model)
        if self._unembedded is None or self._unembedded[:2] != (model, drops):
            part = partial(self._index.numbers_lacking, model)
            self._unembedded = model, drops, self._new(part)
        return self._unembedded[2]

    def _make_room(self) -> None:
        sizes = [loaded.columns.numbers.values.size for loaded in self._parts.values()]
        largest = max(sizes, default=0)
        entries, spared = sum(sizes) - largest, sizes.index(largest) if sizes else None
        for at, key in enumerate(list(self._parts)):
            if len(self._parts) < _MAX_KEPT_PARTS and entries <= _MAX_KEPT_ENTRIES:
                break
            if at != spared:
                del self._parts[key]
                entries -= sizes[at]
