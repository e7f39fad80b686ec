"""A database's tables and their versions. Each database in the home has its own.

A schema makes version 1, and each migration adds one. A new file runs all of these steps, and an
older file runs those that it lacks. So a step that has been released must never change.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import zip_longest
from typing import Any

import apsw

from lorelog.base.checksum import checksum

_COMMON_STEPS = (  # for the table of single values, which every database has
    "CREATE TABLE facts(name TEXT PRIMARY KEY, value) WITHOUT ROWID;",
    "ALTER TABLE facts ADD checksum INTEGER; UPDATE facts SET checksum = checksum(name, value);",
)
_TYPES = {"INTEGER": int, "TEXT": str, "BLOB": bytes}


class Schema:
    def __init__(self, first: str, migrations: Sequence[str]) -> None:
        """Every database has a migration to version 2, though it may be an empty one."""
        assert 1 + len(migrations) >= len(_COMMON_STEPS)
        pairs = zip_longest(_COMMON_STEPS, [first, *migrations], fillvalue="")
        self._steps = [common + own for common, own in pairs]
        self.version = len(self._steps)

    def migrate(self, connection: apsw.Connection, version: int | None = None) -> None:
        """Run the steps that the file lacks. In a transaction, a crash leaves it as it was."""
        connection.create_scalar_function("checksum", checksum)
        done = connection.pragma("user_version")
        for number, step in enumerate(self._steps[done:version], done + 1):
            connection.execute(f"{step}; PRAGMA user_version={number}").fetchall()

    def departures(self, connection: apsw.Connection) -> Iterator[str]:
        """How a migrated file differs from what was written: in a definition, type or value."""
        with closing(apsw.Connection("")) as new:
            self.migrate(new)
            changed = _definitions(new) - _definitions(connection)
        yield from (f"the definition of {name} has changed" for name, _ in sorted(changed))
        for table in () if changed else tables(connection):
            types = connection.execute("SELECT type FROM pragma_table_info(?)", (table,)).fetchall()
            declared = [str(type) for (type,) in types]
            # Reading every value also shows any text that is not UTF-8.
            if not all(
                has_types(row, declared) for row in connection.execute(f"SELECT * FROM {table}")
            ):
                yield f"{table} holds a value of the wrong type"
        if any(checksum(*row[:2]) != row[2] for row in connection.execute("SELECT * FROM facts")):
            yield "a stored value has changed"


def has_types(row: Sequence[Any], declared: Sequence[str]) -> bool:
    """SQLite itself lets any column hold any type."""
    pairs = zip(row, declared, strict=False)
    return all(
        value is None or isinstance(value, _TYPES.get(type, object)) for value, type in pairs
    )


def tables(connection: apsw.Connection) -> list[str]:
    query = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
    return [name for (name,) in connection.execute(query)]


def _definitions(connection: apsw.Connection) -> set[tuple[str, str]]:
    rows = connection.execute("SELECT name, sql FROM sqlite_schema WHERE sql IS NOT NULL")
    return {(name, "".join(sql.split())) for name, sql in rows}
