"""Writing every entry, in forms that an import reads back without loss."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import batched
from typing import TextIO

from lorelog import limits
from lorelog.entries.entry import Entry
from lorelog.entries.reader import Reader
from lorelog.entries.store import EntryStore
from lorelog.errors import InvalidInputError
from lorelog.import_export.dedupe import essence
from lorelog.import_export.formats import jsonl, markdown_export, spreadsheet

WRITERS = {"jsonl": jsonl.write, "markdown": markdown_export.write, "csv": spreadsheet.write}


def export(homes: Sequence[tuple[EntryStore, Reader]], file: TextIO, format: str) -> int:
    """It has expired and retired entries, and duplicates that differ in a field that was set."""
    if format not in WRITERS:
        raise InvalidInputError(f"the format must be one of {', '.join(WRITERS)}")
    count, each = 0, [_entries(store, reader, _ids(store, reader)) for store, reader in homes]

    def counted() -> Iterator[Entry]:
        nonlocal count
        for entry in heapq.merge(*each, key=lambda entry: entry.created_at):
            count += 1
            yield entry

    WRITERS[format](counted(), file)
    return count


def _ids(store: EntryStore, reader: Reader) -> list[bytes]:
    with store.reading():
        newest: dict[object, bytes] = {}
        for row in store.entries.newest_first(reader.filter({}, or_retired=True)):
            state = row.retired, row.confirmed_us is None
            newest.setdefault((essence(row.scope, row.content()), state), row.id)
    return list(newest.values())[::-1]


def _entries(store: EntryStore, reader: Reader, ids: list[bytes]) -> Iterator[Entry]:
    """No transaction stays open while the file is written: it may be a pipe nobody reads."""
    for batch in batched(ids, limits.VIEW_BATCH_OPERATIONS, strict=False):
        with store.db.read():
            rows = store.entries.with_ids(batch)
            held = reader.entries_apart(rows[id] for id in batch if id in rows)
        yield from held
