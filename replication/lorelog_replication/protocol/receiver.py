"""A session's input, as batches of messages whose runs have been checked.

Checking is most of the work of catching up, and needs no store. So given threads, the next batch
is checked on them while this one goes to disk. The result is the same without.
"""

from concurrent.futures import Executor, Future
from typing import NamedTuple

from lorelog import limits
from lorelog.engine.log.ledger import BodyPolicy, Refusals
from lorelog.engine.log.run import Run
from lorelog_replication.protocol.frames import FrameReader
from lorelog_replication.protocol.messages import Message, Runs

_MIN_FRAME_COST_BYTES = 1024  # so that a flood of tiny frames also ends its turn
_COST_BESIDE_RUNS = 30  # A byte of any other message is about this much more work.
_WORTH_A_THREAD_BYTES = 64 * limits.KIB


class CheckedRuns(NamedTuple):
    runs: list[tuple[Run, Refusals]]


Input = Message | CheckedRuns


class Receiver:
    def __init__(self, policy: BodyPolicy, threads: Executor | None) -> None:
        self._policy = policy
        self._threads = threads
        self._reader = FrameReader()
        self._batch: list[Input | Future[CheckedRuns]] = []
        self._has_frames = False

    @property
    def has_backlog(self) -> bool:
        return self._has_frames or bool(self._batch)

    @property
    def has_room(self) -> bool:
        return not self._has_frames or self._reader.buffered_bytes < limits.RECEIVE_BUFFER_BYTES

    def feed(self, data: bytes) -> None:
        self._reader.feed(data)
        self._has_frames = True

    def take(self) -> list[Input]:
        """A batch of what has come, which is bounded in bytes and in forgets."""
        self.prepare()
        waiting, self._batch = self._batch, []
        batch = [item.result() if isinstance(item, Future) else item for item in waiting]
        forgets = 0
        for place, item in enumerate(batch):
            runs = item.runs if isinstance(item, CheckedRuns) else []
            for count, (run, _) in enumerate(runs):
                if forgets >= limits.BULK_BATCH_ENTRIES:
                    self._batch = [CheckedRuns(runs[count:]), *batch[place + 1 :]]
                    return batch[:place] + [CheckedRuns(runs[:count])] * (count > 0)
                forgets += run.columns.forgets
        return batch

    def prepare(self) -> None:
        """Start on the next batch, unless that has been done."""
        spent = limits.RECEIVE_BATCH_BYTES if self._batch else 0
        while self._has_frames and spent < limits.RECEIVE_BATCH_BYTES:
            before, message = self._reader.decoded_bytes, self._reader.next()
            size = self._reader.decoded_bytes - before
            spent += size + _MIN_FRAME_COST_BYTES
            if message is None:
                self._has_frames = False
            elif not isinstance(message, Runs):
                self._batch.append(message)
                spent += size * _COST_BESIDE_RUNS
            elif self._threads and size >= _WORTH_A_THREAD_BYTES:
                self._batch.append(self._threads.submit(self._check, message))
            else:
                self._batch.append(self._check(message))

    def _check(self, message: Runs) -> CheckedRuns:
        runs = map(Run.decode, message.runs)
        return CheckedRuns([(run, self._policy.refusals(run)) for run in runs])
