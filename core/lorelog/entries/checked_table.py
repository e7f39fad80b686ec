"""The table of entries with a checksum on each row, so that no damaged text is shown or sent."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from lorelog.encoding import decode, encode
from lorelog.entries.content import Content
from lorelog.entries.derivation import twin_of
from lorelog.entries.table import EntryTable, Row
from lorelog.store.schema import checksum

_COLUMNS = ", ".join(Row._fields)
VERSION_2 = f"""
ALTER TABLE entries ADD checksum INTEGER;
UPDATE entries SET checksum = checksum({", ".join(Row._fields[1:])});
"""
_SELECT = f"SELECT {_COLUMNS}, checksum FROM entries"
_INSERT = f"INSERT INTO entries({_COLUMNS}, checksum) VALUES({'?, ' * len(Row._fields)}?)"


class CheckedTable(EntryTable):
    derive_again: Callable[[Row], Row]  # from the log, for a row that fails its checksum

    def add(self, rows: Sequence[Row]) -> None:
        if rows:
            self._db.execute_many(_INSERT, ((*row, checksum_of(row)) for row in rows))
            self._db.set_fact("entries number", rows[-1].number)
            self._index.add(rows)

    def unchecked(self, ids: Sequence[bytes]) -> dict[bytes, Row]:
        """The rows as they are stored, for a caller that compares them with the log."""
        return {
            row[1]: Row._make(row[:-1])
            for start in range(0, len(ids), 256)
            if (some := ids[start : start + 256])
            for row in self._db.execute(
                f"{_SELECT} WHERE id IN ({', '.join('?' * len(some))})",
                *some,
            )
        }

    def count_damaged(self) -> int:
        return sum(checksum(*row[1:-1]) != row[-1] for row in self._db.execute(_SELECT))

    def _select(self, where: str, *values: Any) -> Iterator[Row]:
        for stored in self._db.execute(f"{_SELECT} WHERE {where}", *values):
            row = Row._make(stored[:-1])
            yield row if checksum(*stored[1:-1]) == stored[-1] else self.derive_again(row)


def checksum_of(row: Row) -> int:
    """SQLite gives the two flags back as numbers."""
    return checksum(*row[1:9], +row.pinned, +row.contested, *row[11:])


def sound_row(stored: Sequence[Any]) -> Row | None:
    """A row of a damaged file, if it is as it was written."""
    if len(stored) > len(Row._fields):
        return Row._make(stored[:-1]) if checksum(*stored[1:-1]) == stored[-1] else None
    # The first version had no checksum, but its key for duplicates is a hash of the text.
    with suppress(TypeError, ValueError, AttributeError, msgspec.MsgspecError):
        row = Row(*stored)
        content = decode(encode(row.content()), Content)
        return row if row.twin == twin_of(row.scope, content) else None
    return None
