"""Following a retirement to the entry that replaces it. All calls need an open transaction."""

from collections.abc import Iterator

from lorelog.entries import sharing
from lorelog.entries.lineage_table import origin_of
from lorelog.entries.row import Row
from lorelog.entries.store import EntryStore


def successors(store: EntryStore, row: Row) -> list[Row]:
    """The entries that replace this one or, if it is disputed, that are proposed to."""
    ids = dict.fromkeys(one.successor for one in row.retirement_list())
    return [new for id in ids if id and (new := successor_called(store, id, row))]


def latest_successors(store: EntryStore, row: Row, followed: set[bytes]) -> Iterator[Row]:
    """The ends of the chains of replacements from an entry. `followed` collects their links."""
    waiting = [row]
    while waiting:
        if not (one := waiting.pop()).retired:
            yield one
        elif one.id not in followed:
            followed.add(one.id)
            waiting += successors(store, one)


def successor_called(store: EntryStore, id: str, old: Row) -> Row | None:
    """It may have a new id since, by being shared, imported, or written again in a repair."""
    table, lineage = store.entries, store.projection.lineage

    def ids(first: bytes) -> Iterator[bytes]:
        yield first
        yield from lineage.imported_from(first)  # An import names a successor by its origin.
        yield from lineage.imported_from(origin_of(first))

    def rows(one: bytes) -> Iterator[Row | None]:
        yield table.with_id(one)
        for link in lineage.links_from_ids_between(one, one):
            yield sharing.shown_for(link.source, lineage, table)

    found = (row for one in ids(bytes.fromhex(id)) for row in rows(one))
    return next((row for row in found if row and row.namespace == old.namespace), None)
