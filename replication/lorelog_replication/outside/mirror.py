"""`Mirror`: keeps an outside memory equal to a chosen set of entries.

Writes to the memory know nothing of it, and `sync` catches up whenever it is called. What a search
returns is always the local entry, so no text that only the outside memory has is ever shown.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Self, Unpack

from lorelog import Entry, Memory, NotFoundError, SecretError
from lorelog.base import system
from lorelog.entries.duplicates import identity
from lorelog.entries.filters import Filters
from lorelog.memory.internals import store_of
from lorelog_replication.outside.following import Follower, origin_mark
from lorelog_replication.outside.interface import (
    OutsideError,
    OutsideMemory,
    Record,
    ThrottledError,
)
from lorelog_replication.outside.state import ADOPTED, Counts, MirroredPiece, MirrorState
from lorelog_replication.outside.uploader import US_PER_SECOND, Uploader, backoff_us

_BUSY_SECONDS = 2.0  # before looking again, while another process syncs
_FAILURE, _FAILURES, _RETRY_US, _BARRED_US = "failure", "failures", "retry at", "throttled until"


@dataclass(frozen=True)
class MirrorStatus(Counts):
    failure: str | None  # of the last attempt


@dataclass(frozen=True)
class MirrorHit:
    entry: Entry
    distance: float


def state_path(memory: Memory, name: str) -> Path:
    kind = name.partition(" ")[0].lower()
    return memory.home / f"mirror-{kind}-{sha256(name.encode()).hexdigest()[:16]}.db"


class Mirror:
    def __init__(
        self,
        memory: Memory,
        outside: OutsideMemory,
        chooses: Callable[[Entry], bool],
        *,
        choice: str = "",
        is_current: Callable[[], bool] = lambda: True,
    ) -> None:
        """`chooses` is asked when an entry changes, and about all of them when `choice` does.

        `is_current` is asked before each batch. Once that choice no longer holds, nothing is due.
        """
        self._is_current = is_current
        self._memory, self._store = memory, store_of(memory)
        self._outside = outside
        path = state_path(memory, outside.name)
        self._lock = path.with_suffix(".lock")
        self.state = MirrorState(path)
        self._db = self.state.db
        self._follower = Follower(self._store, self.state, outside.traits, chooses, choice)
        self._uploader = Uploader(self._store, self.state, self._follower, outside)

    def close(self) -> None:
        self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def sync(self, seconds: float = math.inf, *, paced: bool = True) -> float | None:
        """Do what is due, starting no request after `seconds`. A failure goes into `status`.

        Returns how long until more is due, or None if nothing is until the entries change.
        """
        deadline = time.monotonic() + seconds
        self._follower.follow()
        with system.explained(self._memory.home), system.claimed(self._lock) as is_ours:
            if not is_ours:
                return _BUSY_SECONDS
            try:
                while self._resting_us() <= self._store.clock() and time.monotonic() < deadline:
                    if not self._is_current():
                        return None
                    if not self._uploader.step(paced=paced):
                        break
                    self._note(None)
            except OutsideError as error:
                self._note(error)
        with self._db.read():
            due_us = self._uploader.next_due_us()
        if due_us is None:
            self._note(None)
            return None
        return max(0, max(due_us, self._resting_us()) - self._store.clock()) / US_PER_SECOND

    def hurry(self) -> None:
        """End every back-off of our own. A wait that the service asked for stands."""
        with self._db.write():
            self.state.hurry()
            self._db.set_meta(_RETRY_US, 0)

    @property
    def failure(self) -> str | None:
        """Of the last attempt. Unlike `status`, it does not count the copies."""
        with self._db.read():
            failure: str | None = self._db.get_meta(_FAILURE)
        return failure

    def status(self) -> MirrorStatus:
        """It makes no request."""
        self._follower.follow()
        with self._db.read():
            return MirrorStatus(**vars(self.state.counts()), failure=self.failure)

    def copies_of(self, entry_id: str) -> list[MirroredPiece]:
        with self._db.read():
            return self.state.of_entry(bytes.fromhex(entry_id))

    def search(self, query: str, limit: int, **filters: Unpack[Filters]) -> list[MirrorHit]:
        """The live entries behind the `limit` nearest records, nearest first."""
        records = self._outside.search(query, limit)
        with self._db.read():
            copies = self.state.with_outside_ids([record.id for record in records])
        owners = {copy.outside_id: copy.entry.hex() for copy in copies if not copy.unwanted}
        # Another computer's copy, or one whose write is not confirmed, is known by its text.
        texts = [record.text for record in records if record.id not in owners]
        entries = self._memory.among(ids=owners.values(), texts=texts, **filters)
        found: dict[str, MirrorHit] = {}
        for record in records:
            for entry in entries:
                is_piece = owners.get(record.id) == entry.id and record.text in entry.text
                if is_piece or record.text == entry.text:
                    found.setdefault(
                        identity(entry.scope, entry), MirrorHit(entry, record.distance)
                    )
        return list(found.values())

    def take_in(
        self, records: Iterable[Record], remember: Callable[[str, Mapping[str, str]], Entry | None]
    ) -> list[Entry]:
        """Turn records that the service made itself into entries, each once, even across a crash.

        `remember` gets a text, and metadata that it must store in the entry. A record that it
        declines, or that holds a secret, is deleted at the next sync.
        """
        made = []
        with self._alone():
            self._follower.follow()
            for record in records:
                with self._db.read():
                    if self.state.with_outside_ids([record.id]):
                        continue
                try:
                    entry = remember(record.text, origin_mark(record.id, record.text))
                except SecretError:
                    entry = None
                if entry:
                    self.adopt(entry, record.id)
                    made.append(entry)
                else:
                    with self._db.write():
                        self.state.add(b"", b"", ADOPTED, outside_id=record.id, unwanted=True)
        return made

    def adopt(self, entry: Entry, outside_id: str) -> None:
        """Let a record stand for an entry's present text, and be deleted when that goes."""
        with self._db.write(), self._store.reading():
            if not (row := self._store.entries.with_id(bytes.fromhex(entry.id))):
                raise NotFoundError("that entry has been forgotten; delete its record instead")
            if not self.state.with_outside_ids([outside_id]):
                self._follower.adopt(row, self._follower.version(row), outside_id)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with system.explained(self._memory.home):
            self._lock.touch(mode=0o600)
        with system.locked(self._lock):
            yield

    def _resting_us(self) -> int:
        with self._db.read():
            return int(max(self._db.get_meta(_RETRY_US) or 0, self._db.get_meta(_BARRED_US) or 0))

    def _note(self, error: OutsideError | None) -> None:
        now_us = self._store.clock()
        with self._db.write(durable=False):
            failures = self._db.get_meta(_FAILURES) or 0
            self._db.set_meta(_FAILURE, str(error) if error else None)
            self._db.set_meta(_FAILURES, failures + 1 if error else 0)
            self._db.set_meta(_RETRY_US, now_us + backoff_us(failures) if error else 0)
            if isinstance(error, ThrottledError):
                self._db.set_meta(_BARRED_US, now_us + int(error.wait_seconds * US_PER_SECOND))
