"""A database in the home: transactions, the format version, and making deleted bytes really go.

Any number of threads and processes may share one database. Deleted rows are overwritten with
zeros, but the write-ahead log keeps older copies of their pages. So a transaction that erases
something leaves a durable mark, and the mark stays until someone has emptied that file.

Each database has its own version. Its schema makes version 1, and each of its migrations adds one.
A new file runs all of these, and an older file runs those that it lacks, in one transaction. So a
schema or a migration that has been released must never change.
"""

import ctypes
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw

from lorelog import limits, system
from lorelog.errors import DamagedError, LorelogError, StoreError

_SCHEMA = "CREATE TABLE facts(name TEXT PRIMARY KEY, value) WITHOUT ROWID;"
_ERASURE_MARK = "erasure pending"
# Each page costs two system calls to write. Larger ones than this slow a small write.
_PAGE_BYTES = 16 * limits.KIB
_CACHE_BYTES = 8 * limits.MIB
_MAX_CACHE_BYTES = 128 * limits.MIB


class Database:
    """One connection. Statements run inside `read()` or `write()`, which may be nested."""

    def __init__(
        self, path: Path, schema: str, on_commit: Callable[[], None], migrations: Sequence[str] = ()
    ) -> None:
        """Open, create or migrate the database. `on_commit` is called after each durable write."""
        self._path, self._home = path, path.parent
        self._on_commit = on_commit
        self._lock = threading.RLock()
        self._patience_seconds = limits.LOCK_WAIT_SECONDS
        self._waiting_since = 0.0
        self._writing = False
        self._erasing = False
        self._closed = False
        self._undone = 0  # transactions
        with system.explained(self._home), self._explained():
            if not path.exists():
                path.touch(mode=0o600)  # SQLite gives its side files the same mode.
            self._connection = apsw.Connection(str(path))
            try:
                self._prepare([_SCHEMA + schema, *migrations])
            except BaseException:
                self._connection.close()
                raise

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._connection.close()

    @contextmanager
    def read(self) -> Iterator[None]:
        """See one consistent state. Keep it short: an open read delays others' erasures."""
        with self._lock, self._explained():
            if self._connection.in_transaction:
                yield
            else:
                with self._transaction("BEGIN"):
                    yield

    @contextmanager
    def write(
        self, *, durable: bool = True, patience_seconds: float = limits.LOCK_WAIT_SECONDS
    ) -> Iterator[None]:
        """Change all or nothing. Views pass `durable=False`: a power cut may undo their work."""
        with self._lock, self._explained():
            if self._writing:
                yield
                return
            synchronous = "FULL" if durable else "NORMAL"
            self._writing, self._erasing, self._patience_seconds = True, False, patience_seconds
            try:
                with self._transaction(f"PRAGMA synchronous={synchronous}; BEGIN IMMEDIATE"):
                    yield
                    mark = self.fact(_ERASURE_MARK)
            finally:
                self._writing, self._patience_seconds = False, limits.LOCK_WAIT_SECONDS
            if mark:
                self._finish_erasure(mark, limits.ERASURE_WAIT_SECONDS if self._erasing else 0)
        if durable:
            self._on_commit()

    def execute(self, sql: str, *values: Any) -> apsw.Cursor:
        return self._connection.execute(sql, values)

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self._connection.executemany(sql, rows)

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self.execute(sql, *values).fetchall()

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.execute(sql, *values)]

    def value(self, sql: str, *values: Any) -> Any:
        """The only value that a query gives, or None if it gives no row."""
        return self.execute(sql, *values).get

    def fact(self, name: str) -> Any:
        """A single stored value, such as a cursor, or None."""
        return self.value("SELECT value FROM facts WHERE name = ?", name)

    def set_fact(self, name: str, value: int | str | bytes | None) -> None:
        self.execute("REPLACE INTO facts VALUES(?, ?)", name, value)

    def stamp(self) -> tuple[int, int]:
        """Equal at two moments only if nothing was written or undone between them."""
        return self.value("PRAGMA data_version"), self._connection.total_changes() + self._undone

    def mark_erasure(self) -> None:
        """Note that this transaction deletes something of which no copy may stay in a file."""
        if not self._erasing:
            self._erasing = True
            self.set_fact(_ERASURE_MARK, time.time_ns())

    @property
    def erasure_pending(self) -> bool:
        """Whether another process's read keeps erased bytes in the write-ahead log."""
        with self.read():
            return bool(self.fact(_ERASURE_MARK))

    def make_room(self) -> int:
        """Before bulk work, grow the cache with the file. Returns how many times its usual size."""
        eighth = self.value("PRAGMA page_count") * _PAGE_BYTES // 8
        cache_bytes: int = min(max(eighth, _CACHE_BYTES), _MAX_CACHE_BYTES)
        self.execute(f"PRAGMA cache_size={cache_bytes // _PAGE_BYTES}")
        return cache_bytes // _CACHE_BYTES

    def damage(self) -> list[str]:
        """What SQLite finds wrong with the file's structure."""
        return [line for line in self.column("PRAGMA quick_check") if line != "ok"]

    def _prepare(self, steps: Sequence[str]) -> None:
        self._connection.set_busy_handler(self._wait_for_lock)
        # With its side files in place, the database still opens once the home is read-only.
        keep = ctypes.c_int(1)
        self._connection.file_control("main", apsw.SQLITE_FCNTL_PERSIST_WAL, ctypes.addressof(keep))
        version = self.value("PRAGMA user_version")
        if version > len(steps):
            raise StoreError(
                f"{self._home} was written by a newer Lorelog (format {version}; this one reads "
                f"{len(steps)}); upgrade Lorelog"
            )
        self.rows(
            "PRAGMA secure_delete=ON; PRAGMA temp_store=MEMORY; PRAGMA fullfsync=ON;"
            f"PRAGMA cache_size={_CACHE_BYTES // _PAGE_BYTES};"
            f"PRAGMA wal_autocheckpoint={32 * limits.MIB // _PAGE_BYTES};"
            f"PRAGMA journal_size_limit={64 * limits.MIB}"
        )
        if version == 0:
            with system.locked(self._home):  # SQLite does not wait its turn to change modes.
                self.rows(f"PRAGMA page_size={_PAGE_BYTES}; PRAGMA journal_mode=WAL")
        if version < len(steps):
            with self._transaction("BEGIN IMMEDIATE"):
                version = self.value("PRAGMA user_version")  # Another process may have been first.
                for number, step in enumerate(steps, 1):
                    if number > version:
                        self.rows(f"{step}; PRAGMA user_version={number}")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        self.execute(begin)
        try:
            yield
            self.execute("COMMIT")
        except BaseException:
            self._undone += 1
            if self._connection.in_transaction:
                self.execute("ROLLBACK")
            raise

    def _finish_erasure(self, mark: int, patience_seconds: float) -> None:
        """Empty the write-ahead log. If that fails the mark stays, for the next writer."""
        self._patience_seconds = patience_seconds
        try:
            with suppress(apsw.BusyError, apsw.FullError, apsw.IOError):
                self._connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
                self._patience_seconds = limits.LOCK_WAIT_SECONDS
                self.execute("DELETE FROM facts WHERE name = ? AND value = ?", _ERASURE_MARK, mark)
        finally:
            self._patience_seconds = limits.LOCK_WAIT_SECONDS

    def _wait_for_lock(self, attempts: int) -> bool:
        # SQLite's own handler sleeps up to 100 ms, and would miss the gaps between batches.
        if attempts == 0:
            self._waiting_since = time.monotonic()
        if time.monotonic() - self._waiting_since >= self._patience_seconds:
            return False
        time.sleep(0.001)
        return True

    @contextmanager
    def _explained(self) -> Iterator[None]:
        if self._closed:
            raise StoreError("this memory is closed; open it again")
        try:
            yield
        except apsw.Error as error:
            explanation = self._explain(error)
            if explanation is None:
                raise
            raise explanation from error
        except UnicodeDecodeError as error:  # SQLite does not check what a row holds.
            raise DamagedError(f"{self._path} holds damaged text") from error

    def _explain(self, error: apsw.Error) -> LorelogError | None:
        match error:
            case apsw.FullError():
                return system.disk_full(self._home)
            case apsw.ReadOnlyError() | apsw.CantOpenError() | apsw.PermissionsError():
                return system.read_only(self._home)
            case apsw.IOError():
                return StoreError(
                    f"cannot read or write {self._home}; check that its disk is sound and not full"
                )
            case apsw.BusyError():
                return StoreError(f"another process keeps {self._home} locked; try again")
            case apsw.CorruptError() | apsw.NotADBError():
                return DamagedError(f"{self._path} is damaged")
        return None
