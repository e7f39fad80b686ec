"""A checksum on each row of `archive.db`, since SQLite does not notice a changed value.

A table is given by its name and the columns that its checksum covers.
"""

from collections.abc import Mapping

from lorelog.base.checksum import checksum
from lorelog.engine.store.database import Database


def with_checksum(*values: object) -> tuple[object, ...]:
    return (*values, checksum(*values))


def are_right(db: Database, tables: Mapping[str, str]) -> bool:
    """Needs a transaction."""
    return all(
        stored == checksum(*values)
        for table, columns in tables.items()
        for stored, *values in db.execute(f"SELECT checksum, {columns} FROM {table}")
    )
