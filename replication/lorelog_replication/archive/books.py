"""`archive.db`: what this home knows of its archive. Losing it costs only reading the blobs again.

A transaction here may be opened inside one on `state.db`, and never the other way round.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec

from lorelog import system
from lorelog.encoding import decode, encode
from lorelog.store.database import Database
from lorelog.store.home import Home
from lorelog_replication.archive import catalog, head_table
from lorelog_replication.archive.catalog import Catalog
from lorelog_replication.archive.head_table import HeadTable

_NOTES = "notes"


class Notes(msgspec.Struct, frozen=True):
    """What one process leaves for the next. Times are in microseconds, and 0 is never."""

    storage: str = ""
    settled: frozenset[bytes] = frozenset()  # scopes that the last pull left with nothing to do
    unannounced: frozenset[bytes] = frozenset()  # scopes with blobs that our head does not tell of
    flushed_turn: int = 0  # in the log's journal; nothing before it is pending
    flushed_circles: bytes = b""  # for which that holds
    # By name, how many of its scope's keys there were when none of them opened a blob.
    locked: dict[str, int] = {}
    invites: tuple[bytes, ...] | None = None  # the hashes of the secrets of those with mail
    invited_us: int = 0  # while one of those is unused
    snapshot: str | None = None
    problems: tuple[str, ...] = ()
    failure: str | None = None
    # Apart, since a service may lack the credentials that a command has.
    command_failed_us: int = 0
    keeper_failed_us: int = 0
    pulled_us: int = 0
    flushed_us: int = 0
    thorough_us: int = 0
    cleansed_us: int = 0
    waiting: int = 0  # how many of this device's operations were last seen to be pending
    waiting_us: int = 0


class Books:
    def __init__(self, home: Home) -> None:
        self._home = home
        path = home.folder / "archive.db"
        self._lock = path.with_suffix(".db.lock")
        self.db = Database(path, catalog.SCHEMA + head_table.SCHEMA, lambda: None)
        self.catalog = Catalog(self.db)
        self.heads = HeadTable(self.db)

    @property
    def notes(self) -> Notes:
        with self.db.read():
            stored = self.db.fact(_NOTES)
        return decode(stored, Notes) if stored else Notes()

    @property
    def is_busy(self) -> bool:
        return system.is_claimed(self._lock)

    def note(self, **changes: Any) -> None:
        with self.db.write(durable=False):
            self.db.set_fact(_NOTES, encode(msgspec.structs.replace(self.notes, **changes)))

    @contextmanager
    def turn(self, storage: str) -> Iterator[None]:
        """Be the one thread of the home that works with the storage."""
        with system.explained(self._home.folder):
            self._lock.touch(mode=0o600)
        with system.locked(self._lock):
            if self.notes.storage != storage:
                self._start_afresh(storage)
            yield

    def _start_afresh(self, storage: str) -> None:
        with self.db.write():
            self.db.mark_erasure()
            self.catalog.clear()
            self.heads.clear()
            self.db.set_fact(_NOTES, encode(Notes(storage)))
