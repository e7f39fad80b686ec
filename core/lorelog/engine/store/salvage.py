"""Reading what is left of a damaged database, and putting a sound one in its place.

The new database is filled in memory, so a repair that is cut short leaves no copy of any text. The
old file's write lock is held meanwhile, so that no other process's write falls between the two.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw

from lorelog import limits
from lorelog.base import system
from lorelog.base.checksum import checksum
from lorelog.engine.store.database import NEW_FILE, PAGE_BYTES, Database, set_aside
from lorelog.engine.store.schema import has_types, tables
from lorelog.errors import StoreError

Values = tuple[Any, ...]

_UNREADABLE = (apsw.Error, UnicodeDecodeError, MemoryError)
_MAX_FAILED_SEEKS = 2_000  # in a row, with ever longer steps, before a table is given up
_HEADER_BYTES = 100
_WAL_VERSIONS = slice(18, 20)  # in that header; both are 2 in a file with a write-ahead log
_PAGE_COUNT = slice(28, 32)  # With zeros there, SQLite goes by the file's size.


class Salvage:
    """The rows that can still be read. The caller must check their values."""

    def __init__(self, new: Database) -> None:
        self._new = new
        self.incomplete: set[str] = set()  # the tables of which some rows were lost
        self._old = _for_reading(new.path)

    def close(self) -> None:
        self._old.close()

    def rows(self, table: str) -> Iterator[Values]:
        """With as many values as the file's version has columns."""
        try:
            yield from self._old.execute(f"SELECT * FROM {table} NOT INDEXED")
        except apsw.SQLError:  # The file has no such table.
            self.incomplete |= {table} if table in _first_tables(self._new) else set()
        except _UNREADABLE:
            self.incomplete.add(table)
            yield from self._beyond_damage(table)

    def facts(self) -> dict[str, Any]:
        """Those that pass their checksums. A file of the first version has none."""
        return {
            name: value
            for name, value, *stored in self.rows("facts")
            if isinstance(name, str) and stored in ([], [None], [checksum(name, value)])
        }

    def copy(self, table: str, is_sound: Callable[[Values], bool] = bool) -> None:
        """Copy a table's well-formed rows, in place of any that the new database starts with."""
        new = self._new
        names, types = zip(
            *new.rows("SELECT name, type FROM pragma_table_info(?)", table), strict=True
        )
        read = dict.fromkeys(self.rows(table))
        rows = [row for row in read if len(row) <= len(names) and has_types(row, types)]
        if rows := list(filter(is_sound, rows)):
            columns, marks = ", ".join(names[: len(rows[0])]), ", ".join("?" * len(rows[0]))
            new.execute(f"DELETE FROM {table}")
            new.execute_many(f"INSERT OR IGNORE INTO {table}({columns}) VALUES({marks})", rows)
        if read and new.value(f"SELECT count(*) FROM {table}") < len(read):
            self.incomplete.add(table)

    def _beyond_damage(self, table: str) -> Iterator[Values]:
        """Rows that a scan from the start cannot reach. Some come twice."""
        with suppress(*_UNREADABLE):
            keys = self._old.execute("SELECT name FROM pragma_table_info(?) WHERE pk", (table,))
            order = ", ".join(f"{name} DESC" for (name,) in keys) or "rowid DESC"
            yield from self._old.execute(f"SELECT * FROM {table} NOT INDEXED ORDER BY {order}")
        after = failures = 0
        while failures < _MAX_FAILED_SEEKS:
            try:
                query = f"SELECT rowid, * FROM {table} NOT INDEXED WHERE rowid > ?"
                for number, *row in self._old.execute(query, (after,)):
                    if number > after:
                        after, failures = number, 0
                    yield tuple(row)
                return
            except apsw.SQLError:  # The table has no row ids.
                return
            except (*_UNREADABLE, OverflowError):
                after, failures = after + 1 + failures // 20, failures + 1


@contextmanager
def replacing(new: Database, *, keep_old: bool) -> Iterator[Salvage]:
    """The block fills `new`, which is in memory, and the file at its path then becomes that.

    With `keep_old` the damaged file is set aside, until the new one first erases something.
    """
    path = new.path
    with system.explained(path.parent), ExitStack() as stack:
        _mend_first_page(new)
        backup = _locked_for_backup(new, stack)
        with closing(Salvage(new)) as old, new.write():
            new.mark_erasure()  # The old file's write-ahead log has to be emptied.
            yield old
        try:
            if backup:
                if keep_old:
                    _copy_aside(path)
                backup.step()
            else:
                _put_new_file(new, keep_old=keep_old)
        except apsw.FullError:
            raise system.disk_full(path.parent) from None


def _mend_first_page(new: Database) -> None:
    """Without it SQLite reads neither the other pages nor the write-ahead log.

    It only says where each table starts, which is the same in every file for the tables of the
    first version. Its header is tried alone first, since that keeps the later tables too.
    """
    with closing(_in_memory()) as blank:
        new.schema.migrate(blank)
        blank.pragma("writable_schema", True)
        for table in set(tables(blank)) - _first_tables(new):
            blank.execute("DELETE FROM sqlite_schema WHERE tbl_name = ?", (table,))
        page = bytearray((blank.serialize("main") or b"")[:PAGE_BYTES])
    page[_PAGE_COUNT], page[_WAL_VERSIONS] = bytes(4), b"\2\2"
    if not new.path.exists():
        new.path.touch(mode=0o600)
    for length in (_HEADER_BYTES, PAGE_BYTES):
        # SQLite would delete the write-ahead log of a file that is empty.
        if new.path.stat().st_size >= PAGE_BYTES and _has_tables(new):
            return
        # Through SQLite, since closing the file in any other way would drop this process's locks.
        flags = apsw.SQLITE_OPEN_MAIN_DB | apsw.SQLITE_OPEN_READWRITE
        file = apsw.VFSFile("", str(new.path), [flags, 0])
        file.xWrite(bytes(page[:length]), 0)
        file.xClose()


def _has_tables(new: Database) -> bool:
    with suppress(*_UNREADABLE), closing(_for_reading(new.path)) as old:
        return set(tables(old)) >= _first_tables(new)
    return False


def _first_tables(new: Database) -> set[str]:
    with closing(_in_memory()) as blank:
        new.schema.migrate(blank, version=1)
        return set(tables(blank))


def _for_reading(path: Path) -> apsw.Connection:
    old = apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)
    old.set_busy_timeout(int(limits.LOCK_WAIT_SECONDS * 1000))
    old.pragma("writable_schema", True)  # With this SQLite reads a file that is cut short.
    return old


def _locked_for_backup(new: Database, stack: ExitStack) -> apsw.Backup | None:
    """None if SQLite cannot write to the file. Then no other process can either."""
    with ExitStack() as attempt:
        try:
            target = apsw.Connection(str(new.path), flags=apsw.SQLITE_OPEN_READWRITE)
            attempt.callback(target.close)
            target.set_busy_timeout(int(limits.LOCK_WAIT_SECONDS * 1000))
            # Otherwise closing it would delete the write-ahead log, which is yet to be read.
            target.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
            if (target.pragma("page_size"), target.pragma("journal_mode")) != (PAGE_BYTES, "wal"):
                return None
            backup = target.backup("main", new.connection, "main")
            attempt.callback(backup.close, True)
            backup.step(0)  # This takes the lock, and copies nothing yet.
        except apsw.BusyError:
            raise StoreError(f"another process keeps {new.path} locked; try again") from None
        except _UNREADABLE:
            return None
        stack.push(attempt.pop_all())
    return backup


def _copy_aside(path: Path) -> None:
    with (
        suppress(*_UNREADABLE),
        closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as old,
    ):
        system.write_private_file(set_aside(path), old.serialize("main") or b"")


def _put_new_file(new: Database, *, keep_old: bool) -> None:
    path, draft = new.path, new.path.with_name(f"{new.path.name}.new")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    with closing(apsw.Connection(str(draft))) as target:
        with target.backup("main", new.connection, "main") as backup:
            backup.step()
        target.execute(NEW_FILE).fetchall()
    if keep_old and path.exists():
        path.replace(set_aside(path))
    for suffix in ("-wal", "-shm"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)
    draft.replace(path)


def _in_memory() -> apsw.Connection:
    connection = apsw.Connection(":memory:")
    connection.pragma("page_size", PAGE_BYTES)
    return connection
