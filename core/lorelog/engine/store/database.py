"""A database in the home: transactions, the format version, and making deleted bytes really go.

Any number of threads and processes may share one database. Deleted rows are overwritten with
zeros, but the write-ahead log keeps older copies of their pages. So a transaction that erases
something leaves a durable mark, and the mark stays until someone has emptied that file.
"""

import ctypes
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any
from weakref import WeakSet

import apsw

from lorelog import limits
from lorelog.base import paths, system
from lorelog.base.checksum import checksum
from lorelog.engine.store.schema import Schema
from lorelog.errors import ClosedError, DamagedError, LorelogError, StoreError

_ERASURE_MARK = "erasure pending"
_MAX_VERSION = 255  # A larger number in the file is damage, not the work of a later release.
# Each page costs two system calls to write. Larger ones than this slow a small write.
PAGE_BYTES = 16 * limits.KIB
NEW_FILE = f"PRAGMA page_size={PAGE_BYTES}; PRAGMA journal_mode=WAL"
_CACHE_BYTES = 8 * limits.MIB
_MAX_CACHE_BYTES = 128 * limits.MIB
_RETRY_SECONDS = 0.001  # between a writer's tries for the lock
_LONG_WRITE_SECONDS = 0.05


class Database:
    """One connection. Statements run inside `read()` or `write()`, which may be nested."""

    def __init__(
        self,
        path: Path,
        schema: str,
        on_commit: Callable[[], None],
        migrations: Sequence[str],
        *,
        in_memory: bool = False,
    ) -> None:
        """Open, create or migrate the database. `on_commit` is called after each durable write.

        One that is `in_memory` starts empty, and is meant to replace the file at `path`.
        """
        self.path, self._home = path, path.parent
        self.schema = Schema(schema, migrations)
        self._on_commit = on_commit
        self._lock = threading.RLock()
        self._patience_seconds = limits.LOCK_WAIT_SECONDS
        self._waiting_since = 0.0
        self.is_writing = False
        self._erasing = False
        self._closed = False
        self._undone = 0  # transactions
        self._cursors = WeakSet[apsw.Cursor]()
        self._deferred: list[Callable[[], object]] = []
        self._functions: dict[str, Callable[..., Any]] = {}
        self.was_migrated = False  # by this connection, from an older version
        with system.explained(self._home), self._explained():
            if not (in_memory or path.exists()):
                path.touch(mode=0o600)  # SQLite gives its side files the same mode.
            self._connect(":memory:" if in_memory else str(path))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self.connection.close()

    @contextmanager
    def read(self) -> Iterator[None]:
        """See one consistent state. Keep it short: an open read delays others' erasures."""
        with self._lock, self._explained():
            if self.connection.in_transaction:
                yield
                return
            with self._transaction("BEGIN"):
                yield
            if deferred := self._deferred:
                self._deferred = []
                with suppress(StoreError), self.write():
                    for work in deferred:
                        work()

    @contextmanager
    def write(
        self, *, durable: bool = True, patience_seconds: float = limits.LOCK_WAIT_SECONDS
    ) -> Iterator[None]:
        """Change all or nothing. Views pass `durable=False`: a power cut may undo their work."""
        with self._lock, self._explained():
            if self.is_writing:
                yield
                return
            synchronous = "FULL" if durable else "NORMAL"
            self.is_writing, self._erasing, self._patience_seconds = True, False, patience_seconds
            try:
                with self._transaction(f"PRAGMA synchronous={synchronous}; BEGIN IMMEDIATE"):
                    began = time.monotonic()
                    yield
                    mark = self.get_meta(_ERASURE_MARK)
            finally:
                self.is_writing, self._patience_seconds = False, limits.LOCK_WAIT_SECONDS
            if mark:
                self._finish_erasure(mark, limits.ERASURE_WAIT_SECONDS if self._erasing else 0)
            # Let another process's writer go next. The lock keeps our own threads back meanwhile.
            if time.monotonic() - began > _LONG_WRITE_SECONDS:
                time.sleep(3 * _RETRY_SECONDS)
        if durable:
            self._on_commit()

    @property
    def in_transaction(self) -> bool:
        """Whether this thread has one open. It waits for another thread's to end."""
        with self._lock:
            return not self._closed and self.connection.in_transaction

    def write_soon(self, work: Callable[[], object]) -> None:
        """Do some work in a write transaction once the open read has ended, if the home allows."""
        self._deferred.append(work)

    def define(self, name: str, function: Callable[..., Any]) -> None:
        """Let queries call a function, also after a repair has replaced the file."""
        with self._lock:
            if name not in self._functions:
                self._functions[name] = function
                self.connection.create_scalar_function(name, function)

    def execute(self, sql: str, *values: Any) -> apsw.Cursor:
        cursor = self.connection.execute(sql, values)
        self._cursors.add(cursor)
        return cursor

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self.connection.executemany(sql, rows)

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self.execute(sql, *values).fetchall()

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.execute(sql, *values)]

    def value(self, sql: str, *values: Any) -> Any:
        """The only value that a query gives, or None if it gives no row."""
        return self.execute(sql, *values).get

    def get_meta(self, name: str) -> Any:
        """A single stored value, such as a cursor, or None."""
        for value, stored in self.rows("SELECT value, checksum FROM facts WHERE name = ?", name):
            if checksum(name, value) != stored:
                raise DamagedError(f"{self.path} holds a damaged value")
            return value
        return None

    def set_meta(self, name: str, value: int | str | bytes | None) -> None:
        value = int(value) if isinstance(value, bool) else value  # as SQLite gives it back
        self.execute("REPLACE INTO facts VALUES(?, ?, ?)", name, value, checksum(name, value))

    def fill_from(self, other: Database) -> None:
        """Replace all that this holds with a copy of the other. Call it outside a transaction."""
        with self._lock, self._explained():
            backup = self.connection.backup("main", other.connection, "main")
            with backup:
                backup.step()

    def stamp(self) -> tuple[int, int]:
        """Equal at two moments only if nothing was written or undone between them."""
        return self.value("PRAGMA data_version"), self.connection.total_changes() + self._undone

    def mark_erasure(self) -> None:
        """Note that this transaction deletes something of which no copy may stay in a file."""
        if not self._erasing:
            self._erasing = True
            self.set_meta(_ERASURE_MARK, time.time_ns())
            self.discard_set_aside()

    def discard_set_aside(self) -> None:
        """Nothing can be erased within a damaged file, so all of it goes."""
        with system.explained(self._home):
            set_aside(self.path).unlink(missing_ok=True)

    @property
    def erasure_pending(self) -> bool:
        """Whether another process's read keeps erased bytes in the write-ahead log."""
        with self.read():
            return bool(self.get_meta(_ERASURE_MARK))

    def make_room(self) -> int:
        """Before bulk work, grow the cache with the file. Returns how many times its usual size."""
        eighth = self.value("PRAGMA page_count") * PAGE_BYTES // 8
        cache_bytes: int = min(max(eighth, _CACHE_BYTES), _MAX_CACHE_BYTES)
        self.execute(f"PRAGMA cache_size={cache_bytes // PAGE_BYTES}")
        return cache_bytes // _CACHE_BYTES

    def note_damage(self) -> None:
        """Tell the service, which then checks the home and mends what it can."""
        with suppress(OSError):
            (self._home / paths.DAMAGE_MARK).touch(mode=0o600)

    def damage(self) -> list[str]:
        """What is wrong with the file's structure, its indexes or the types of its values."""
        try:
            found = [line for line in self.column("PRAGMA integrity_check") if line != "ok"]
            return found or list(self.schema.departures(self.connection))
        except apsw.CorruptError, apsw.NotADBError, apsw.SQLError, UnicodeDecodeError:
            return ["it cannot be read"]

    def _connect(self, name: str) -> None:
        self.connection = apsw.Connection(name, flags=apsw.SQLITE_OPEN_READWRITE)
        try:
            self._prepare()
            for called, function in self._functions.items():
                self.connection.create_scalar_function(called, function)
        except (apsw.SQLError, apsw.ConstraintError) as error:  # as from a table that is missing
            self.connection.close()
            raise DamagedError(f"{self.path} is damaged") from error
        except BaseException:
            self.connection.close()
            raise

    def _prepare(self) -> None:
        self.connection.set_busy_handler(self._wait_for_lock)
        # With its side files in place, the database still opens once the home is read-only.
        self._file_control(apsw.SQLITE_FCNTL_PERSIST_WAL, 1)
        version, newest = self.value("PRAGMA user_version"), self.schema.version
        if not 0 <= version <= _MAX_VERSION:
            raise DamagedError(f"{self.path} is damaged")
        if version > newest:
            raise StoreError(
                f"{self._home} was written by a newer Lorelog (format {version} of "
                f"{self.path.name}; this one reads {newest}); upgrade Lorelog"
            )
        self.rows(
            "PRAGMA secure_delete=ON; PRAGMA temp_store=MEMORY; PRAGMA fullfsync=ON;"
            f"PRAGMA cache_size={_CACHE_BYTES // PAGE_BYTES};"
            f"PRAGMA wal_autocheckpoint={32 * limits.MIB // PAGE_BYTES};"
            f"PRAGMA journal_size_limit={64 * limits.MIB}"
        )
        if version == 0:
            # SQLite does not wait its turn to change modes. One in memory may have no folder.
            with system.locked(self._home) if self.connection.filename else nullcontext():
                self.rows(NEW_FILE)
        if version < newest:
            try:
                with self._transaction("BEGIN IMMEDIATE"):
                    self.schema.migrate(self.connection)
                self.was_migrated = version > 0
            except apsw.ReadOnlyError, apsw.FullError:
                if version == 0:
                    raise
                self._migrate_a_copy()

    def _migrate_a_copy(self) -> None:
        """An older home that cannot be written still answers, from a copy in memory."""
        copy = apsw.Connection(":memory:")
        with copy.backup("main", self.connection, "main") as backup:
            backup.step()
        self.connection.close()
        self.connection = copy
        self.schema.migrate(copy)
        copy.pragma("query_only", True)

    def _file_control(self, operation: int, given: int = 0) -> int:
        value = ctypes.c_int(given)
        is_known = self.connection.file_control("main", operation, ctypes.addressof(value))
        return value.value if is_known else 0

    def _follow_replacement(self) -> None:
        """After a repair has put a new file in this one's place, writes here would be lost."""
        if self._file_control(apsw.SQLITE_FCNTL_HAS_MOVED):
            if not self.path.exists():
                raise DamagedError(f"{self.path} is missing")
            self._undone += self.connection.total_changes() + 1
            self.connection.close()
            self._connect(str(self.path))

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        self._follow_replacement()
        self.execute(begin)
        try:
            yield
            self.execute("COMMIT")
        except BaseException as error:
            self._undone += 1
            # The error's traceback may keep a half-read cursor, and with it this snapshot, alive.
            for cursor in list(self._cursors):
                cursor.close(force=True)
            if self.connection.in_transaction:
                self.execute("ROLLBACK")
            is_explained = isinstance(error, DamagedError) or self._explain(error)
            if may_be_damage(error) and not is_explained and self._is_damaged():
                raise DamagedError(f"{self.path} is damaged") from error
            raise

    def _is_damaged(self) -> bool:
        is_migrated = self.value("PRAGMA user_version") == self.schema.version
        return is_migrated and bool(self.damage())

    def _finish_erasure(self, mark: int, patience_seconds: float) -> None:
        """Empty the write-ahead log. If that fails the mark stays, for the next writer."""
        self._patience_seconds = patience_seconds
        try:
            with suppress(apsw.BusyError, apsw.FullError, apsw.IOError):
                self.connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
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
        time.sleep(_RETRY_SECONDS)
        return True

    @contextmanager
    def _explained(self) -> Iterator[None]:
        if self._closed:
            raise ClosedError("this memory is closed; open it again")
        try:
            yield
        except (apsw.Error, UnicodeDecodeError, DamagedError) as error:
            explanation = self._explain(error)
            if isinstance(explanation or error, DamagedError):
                self.note_damage()
            if explanation is None:
                raise
            raise explanation from error

    def _explain(self, error: BaseException) -> LorelogError | None:
        match error:
            case apsw.FullError():
                return system.disk_full(self._home)
            case apsw.ReadOnlyError() | apsw.CantOpenError() | apsw.PermissionsError():
                return system.read_only(self._home)
            case apsw.IOError():
                return StoreError(
                    f"cannot read or write {self._home}; check that its disk is sound and not "
                    "full, and if a file was deleted there, restart the service"
                )
            case apsw.BusyError():
                return StoreError(f"another process keeps {self._home} locked; try again")
            case apsw.CorruptError() | apsw.NotADBError() | UnicodeDecodeError():
                return DamagedError(f"{self.path} is damaged")
        return None


def set_aside(path: Path) -> Path:
    """Where a repair leaves a damaged database, until its successor first erases something."""
    return path.with_name(f"{path.name}.damaged")


def may_be_damage(error: BaseException) -> bool:
    """Code that trusts what it reads can fail in any way on a damaged file."""
    is_explained = isinstance(error, (LorelogError, OSError)) or not isinstance(error, Exception)
    return isinstance(error, DamagedError) or not is_explained


@contextmanager
def passing_over_damage() -> Iterator[None]:
    """Leave the block quietly at an error that may come from a damaged file."""
    try:
        yield
    except Exception as error:
        if not may_be_damage(error):
            raise
