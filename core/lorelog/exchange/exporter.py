"""Writing every entry as JSON Lines, in the form that an import reads."""

from typing import TextIO

import msgspec

from lorelog import limits
from lorelog.entries.reader import Reader
from lorelog.exchange.importer import essence
from lorelog.replica import Replica


def export(replica: Replica, reader: Reader, file: TextIO) -> int:
    """Expired entries are included, and twins wherever they differ in something that was set."""
    with replica.reading():
        newest: dict[object, bytes] = {}
        for row in replica.entries.newest_first(reader.filter({})):
            newest.setdefault(essence(row.scope, row.content()), row.id)
    ids, count = list(newest.values())[::-1], 0
    # No transaction stays open while the file is written, which may be a pipe that nobody reads.
    for start in range(0, len(ids), limits.VIEW_BATCH_OPERATIONS):
        batch = ids[start : start + limits.VIEW_BATCH_OPERATIONS]
        with replica.db.read():
            rows = replica.entries.with_ids(batch)
            entries = reader.entries(rows[id] for id in batch if id in rows)
        file.write(msgspec.json.Encoder().encode_lines([e.to_json() for e in entries]).decode())
        count += len(entries)
    return count
