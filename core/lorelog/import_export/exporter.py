"""Writing every entry, in forms that an import reads back without loss."""

from collections.abc import Iterator
from typing import TextIO

from lorelog import limits
from lorelog.entries.entry import Entry
from lorelog.entries.reader import Reader
from lorelog.entries.store import EntryStore
from lorelog.errors import InvalidInputError
from lorelog.import_export.dedupe import essence
from lorelog.import_export.formats import jsonl, markdown_export, spreadsheet

WRITERS = {"jsonl": jsonl.write, "markdown": markdown_export.write, "csv": spreadsheet.write}


def export(store: EntryStore, reader: Reader, file: TextIO, format: str) -> int:
    """It has expired and retired entries, and duplicates that differ in a field that was set."""
    if format not in WRITERS:
        raise InvalidInputError(f"the format must be one of {', '.join(WRITERS)}")
    with store.reading():
        newest: dict[object, bytes] = {}
        for row in store.entries.newest_first(reader.filter({}, or_retired=True)):
            state = row.retired, row.confirmed_us is None
            newest.setdefault((essence(row.scope, row.content()), state), row.id)
    ids, count = list(newest.values())[::-1], 0

    def entries() -> Iterator[Entry]:
        """No transaction stays open while the file is written: it may be a pipe nobody reads."""
        nonlocal count
        for start in range(0, len(ids), limits.VIEW_BATCH_OPERATIONS):
            batch = ids[start : start + limits.VIEW_BATCH_OPERATIONS]
            with store.db.read():
                rows = store.entries.with_ids(batch)
                held = reader.entries_apart(rows[id] for id in batch if id in rows)
            count += len(held)
            yield from held

    WRITERS[format](entries(), file)
    return count
