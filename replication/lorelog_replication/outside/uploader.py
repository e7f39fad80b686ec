"""The requests that make an outside memory what the state says, one batch at a time.

Each attempt is written down before it is made. If its answer is lost, an outside memory that can
be listed is swept of whatever the state does not know. Only one uploader of a mirror works at a
time.
"""

from collections.abc import Sequence
from hashlib import sha256

from lorelog import limits
from lorelog.base.backoff import backoff_seconds
from lorelog.entries.store import EntryStore
from lorelog.secrets import find_secret
from lorelog_replication.outside.following import Follower
from lorelog_replication.outside.interface import (
    Item,
    OutsideError,
    OutsideMemory,
    ThrottledError,
    pieces,
)
from lorelog_replication.outside.state import DOOMED, UNSETTLED, WAITING, MirroredPiece, MirrorState

US_PER_SECOND = 1_000_000
_FIRST_WAIT_SECONDS = 2
_LONGEST_WAIT_SECONDS = 900
_LISTING_LAG_SECONDS = 300  # allowed for a new record to show in a listing
_MAX_BATCH_BYTES = 256 * limits.KIB
_ATTEMPTS_IN_A_BATCH = 3  # Then a text goes alone, in case it is what spoils its batch.
_SWEEP_US, _PAUSE_US, _IS_SURE = "sweep due", "paused until", "every write is accounted for"


def backoff_us(attempts: int) -> int:
    seconds = backoff_seconds(attempts, _FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS)
    return int(seconds * US_PER_SECOND)


class Uploader:
    def __init__(
        self, store: EntryStore, state: MirrorState, follower: Follower, outside: OutsideMemory
    ) -> None:
        self._store, self._now_us = store, store.clock
        self._state, self._db = state, state.db
        self._follower = follower
        self._outside, self._traits = outside, outside.traits

    def step(self, *, paced: bool) -> bool:
        """False if nothing is due. Deleting comes first."""
        self._follower.follow()
        if self._delete():
            return True
        has_swept = self._sweep()  # As a step of its own, it would end a failing put's back-off.
        return self._put(paced) or self._settle() or has_swept

    def next_due_us(self) -> int | None:
        """Needs a transaction."""
        waiting_us = self._state.next_due_us(WAITING)
        times = [self._state.next_due_us(UNSETTLED)]
        if waiting_us is not None:
            times.append(max(waiting_us, self._db.get_meta(_PAUSE_US) or 0))
        if self._traits.deletes:
            times += self._state.next_due_us(DOOMED), self._state.next_expiry_us()
            times.append(self._db.get_meta(_SWEEP_US) if self._db.get_meta(_IS_SURE) else 0)
        return min((time for time in times if time is not None), default=None)

    def _delete(self) -> bool:
        if not (self._traits.deletes and (copies := self._attempt(DOOMED))):
            return False
        gone = self._outside.delete([str(copy.outside_id) for copy in copies])
        with self._db.write():
            for copy in copies:
                self._state.change(copy, deleted=copy.outside_id in gone)
        return True

    def _sweep(self) -> bool:
        with self._db.read():
            is_sure, due_us = self._db.get_meta(_IS_SURE), self._db.get_meta(_SWEEP_US)
        if not self._traits.deletes or (is_sure and (due_us is None or due_us > self._now_us())):
            return False
        listed = {record.id for record in self._outside.list()}
        with self._db.read():
            known = {copy.outside_id for copy in self._state.with_outside_ids(listed)}
        strays = [id for id in listed if id not in known]
        if len(self._outside.delete(strays)) < len(strays):
            raise OutsideError(f"{self._outside.name} did not delete some records; try again")
        again_us = self._now_us() + _LISTING_LAG_SECONDS * US_PER_SECOND
        with self._db.write():
            self._state.swept()
            self._db.set_meta(_IS_SURE, True)
            self._db.set_meta(_SWEEP_US, None if is_sure else again_us)
        return True

    def _put(self, paced: bool) -> bool:
        with self._db.write():
            if paced and (self._db.get_meta(_PAUSE_US) or 0) > self._now_us():
                return False
            due = self._state.due(WAITING, self._now_us(), self._traits.batch_size)
            if not (batch := self._batch(due)):
                return bool(due)
            self._postpone(list(batch))
            self._db.set_meta(_IS_SURE, False)
        try:
            ids = self._outside.put(list(batch.values()))
        except ThrottledError:
            with self._db.write():
                for copy in batch:
                    self._state.change(copy, attempts=copy.attempts, due_us=copy.due_us)
                self._db.set_meta(_IS_SURE, True)
            raise
        self._note_written(list(batch), ids)
        return True

    def _batch(self, due: Sequence[MirroredPiece]) -> dict[MirroredPiece, Item]:
        batch, size = dict[MirroredPiece, Item](), 0
        with self._store.reading():
            rows = self._store.entries.with_ids([copy.entry for copy in due])
            for copy in due:
                row = rows.get(copy.entry)
                # An entry may have been stored before the rule that finds its secret existed.
                if not row or self._follower.version(row) != copy.version or find_secret(row.text):
                    self._state.give_up([copy])
                    continue
                text = pieces(row.text, self._traits.max_text_bytes)[copy.piece]
                size += len(text.encode())
                is_suspect = copy.attempts >= _ATTEMPTS_IN_A_BATCH
                if batch and (is_suspect or size > _MAX_BATCH_BYTES):
                    break
                write = f"{self._outside.name} {copy.version.hex()} {copy.piece} {copy.failures}"
                batch[copy] = Item(sha256(write.encode()).hexdigest(), text)
                if is_suspect:
                    break
        return batch

    def _note_written(self, copies: Sequence[MirroredPiece], ids: Sequence[str | None]) -> None:
        now_us, known_as = self._now_us(), "ticket" if self._traits.queues else "outside_id"
        with self._db.write():
            for copy, id in zip(copies, ids, strict=True):
                if id:
                    due_us = now_us + backoff_us(copy.failures) if self._traits.queues else 0
                    self._state.change(copy, attempts=0, due_us=due_us, **{known_as: id})
            self._db.set_meta(_IS_SURE, True)
            if len(copies) == self._traits.batch_size:
                pause_us = int(self._traits.batch_pause_seconds * US_PER_SECOND)
                self._db.set_meta(_PAUSE_US, now_us + pause_us)

    def _settle(self) -> bool:
        if not (copies := self._attempt(UNSETTLED)):
            return False
        outcomes = self._outside.settle([str(copy.ticket) for copy in copies])
        with self._db.write():
            for copy in (copy for copy in copies if copy.ticket in outcomes):
                if id := outcomes[str(copy.ticket)]:
                    self._state.change(copy, outside_id=id, attempts=0, due_us=0)
                else:
                    self._state.redo(copy)
        return True

    def _attempt(self, state: str) -> list[MirroredPiece]:
        with self._db.write():
            copies = self._state.due(state, self._now_us(), self._traits.batch_size)
            self._postpone(copies)
        return copies

    def _postpone(self, copies: Sequence[MirroredPiece]) -> None:
        now_us = self._now_us()
        for copy in copies:
            due_us = now_us + backoff_us(copy.attempts)
            self._state.change(copy, attempts=copy.attempts + 1, due_us=due_us)
