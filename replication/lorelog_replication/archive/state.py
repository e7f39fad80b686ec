"""`archive.db`: what this home knows of its archive.

Losing it costs only reading the blobs again, so it is emptied if anything in it fails its checksum.
A transaction here may be opened inside one on `state.db`, and never the other way round,
except by the holder of the `lock` on a connection that no other thread uses.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from lorelog.base import system
from lorelog.base.encoding import decode, encode
from lorelog.base.home import Home
from lorelog.engine.store.database import Database
from lorelog.errors import DamagedError
from lorelog_replication.archive import catalog, checksums, grace, head_table
from lorelog_replication.archive.catalog import BlobCatalog, BlobState
from lorelog_replication.archive.head_table import HeadTable

_NOTES = "notes"
_VERSION_2 = catalog.VERSION_2 + head_table.VERSION_2 + grace.SCHEMA
_CHECKED = catalog.CHECKED | head_table.CHECKED | grace.CHECKED


class Notes(msgspec.Struct, frozen=True):
    """What one process leaves for the next. Times are in microseconds, and 0 is never."""

    storage: str = ""
    settled: frozenset[bytes] = frozenset()  # scopes that the last pull left with nothing to do
    unannounced: frozenset[bytes] = frozenset()  # scopes with blobs that our head does not tell of
    # in the log's journal; nothing before it is pending
    flushed_change_seq: int = msgspec.field(default=0, name="flushed_turn")
    # for which that holds
    flushed_groups: bytes = msgspec.field(default=b"", name="flushed_circles")
    # By name, how many of its scope's keys there were when none of them opened a blob.
    locked: dict[str, int] = {}
    invites: tuple[bytes, ...] | None = None  # by secret's hash, those with objects on the storage
    invited_us: int = 0  # while one of those is unused
    snapshot: str | None = None
    problems: tuple[str, ...] = ()
    failure: str | None = None
    # Failures are timed apart, since a service may lack the credentials that a command has.
    command_failed_us: int = 0
    scheduler_failed_us: int = msgspec.field(default=0, name="keeper_failed_us")
    pulled_us: int = 0
    flushed_us: int = 0
    thorough_us: int = 0
    waiting: int = 0  # how many of this device's operations were last seen to be pending
    waiting_us: int = 0
    contact_us: int = 0
    elapsed_us: int = 0  # the time that has counted towards grace periods
    # of its last contact; empty if that went well
    scheduler_failure: str | None = msgspec.field(default=None, name="keeper_failure")
    # The last vectors that were compared with the archive's, and a hash of the model and scopes.
    vectors_change_seq: int = 0
    vectors_basis: bytes = b""


def open_database(path: Path, in_memory: bool = False) -> Database:
    schema = catalog.SCHEMA + head_table.SCHEMA
    return Database(path, schema, lambda: None, [_VERSION_2], in_memory=in_memory)


class ArchiveState:
    def __init__(self, home: Home) -> None:
        self._home = home
        path = home.folder / "archive.db"
        self._lock = path.with_suffix(".db.lock")
        self.db = open_database(path)
        self.catalog = BlobCatalog(self.db)
        self.heads = HeadTable(self.db)
        self._is_checked = False

    @property
    def notes(self) -> Notes:
        stored = None
        with self.db.read(), suppress(DamagedError):  # They then name no storage.
            stored = self.db.get_meta(_NOTES)
        return decode(stored, Notes) if stored else Notes()

    @property
    def is_busy(self) -> bool:
        return system.is_claimed(self._lock)

    def note(self, **changes: Any) -> None:
        with self.db.write(durable=False):
            self.db.set_meta(_NOTES, encode(msgspec.structs.replace(self.notes, **changes)))

    def note_contact(self, now_us: int) -> None:
        notes = self.notes
        counted_us = grace.counted_us(notes.contact_us, now_us)
        self.note(contact_us=now_us, elapsed_us=notes.elapsed_us + counted_us)

    def ages(self, prefix: str, names: Collection[str]) -> dict[str, float]:
        """For how many grace periods each has been there. `names` are all that have the prefix."""
        with self.db.write(durable=False):
            return grace.ages(self.db, prefix, names, self.notes.elapsed_us)

    def set_state(self, names: Iterable[str], state: BlobState) -> None:
        """What those blobs hold may be pending afterwards."""
        with self.db.write(durable=False):
            self.catalog.set_state(names, state)
            self.note(flushed_change_seq=0)

    def describes(self, storage: str) -> bool:
        """Whether the file is about this storage, and was intact when it was last checked."""
        self._is_checked = self._is_checked or self._is_intact()
        return self._is_checked and self.notes.storage == storage

    @contextmanager
    def lock(self, storage: str) -> Iterator[None]:
        """Be the one thread of the home that works with the storage."""
        with system.explained(self._home.folder):
            self._lock.touch(mode=0o600)
        with system.locked(self._lock):
            if not self.describes(storage):
                self._start_afresh(storage)
            yield

    def check_again(self, storage: str) -> None:
        """For a process that keeps the file open. It needs the `lock`."""
        if not self._is_intact():
            self._start_afresh(storage)

    def _is_intact(self) -> bool:
        with suppress(DamagedError), self.db.read():
            return not self.db.damage() and checksums.are_right(self.db, _CHECKED)
        return False

    def _start_afresh(self, storage: str) -> None:
        with self.db.write():
            for table in ("facts", *_CHECKED):
                self.db.execute(f"DELETE FROM {table}")
            self.db.mark_erasure()
            self.db.set_meta(_NOTES, encode(Notes(storage)))
        self._is_checked = self._is_intact()
        if not self._is_checked:
            raise DamagedError(f"{self.db.path} is damaged")
