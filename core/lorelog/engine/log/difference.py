"""Comparing two copies of a log: what they hold in common, and what one must send the other.

Operations are compared by hash, never by position alone, so forks need no special treatment from
the caller. All calls need an open transaction.
"""

from collections.abc import Collection, Iterable, Iterator
from hashlib import sha256
from itertools import count, takewhile

from lorelog.engine.log.operation import Ref
from lorelog.engine.log.run import Run, id_at, joined
from lorelog.engine.log.run_table import RunTable
from lorelog.errors import DamagedError


def digest(tips: Iterable[Iterable[Ref]]) -> bytes:
    """Equal exactly when two copies of a scope hold the same headers."""
    return sha256(b"".join(sorted(tip.id for log in tips for tip in log))).digest()


def landmarks(runs: RunTable, log_id: bytes, spacing: int = 8) -> list[Ref]:
    """The tips and ever older operations, one of which a peer that lacks the tips will hold."""
    tips = runs.tips(log_id)
    top = max((tip.seq for tip in tips), default=0)
    distances = takewhile(lambda distance: distance < top, (spacing**power for power in count()))
    older = (runs.any_at(log_id, top - distance) for distance in distances)
    return tips + [ref for ref in older if ref]


class Coverage:
    """Which of a log's operations a peer holds, given some that it holds with their ancestors."""

    def __init__(self, runs: RunTable, log_id: bytes, theirs: Collection[Ref]) -> None:
        self._runs = runs
        self._log_id = log_id
        self._tips = runs.tips(log_id)
        common = [ref for ref in theirs if ref.log == log_id and runs.holds(ref)]
        self._seq = max((ref.seq for ref in common), default=0)
        self._forked = len(self._tips) > 1
        self._ancestries = [runs.ancestry(ref) for ref in common] if self._forked else []

    def covers(self, ref: Ref) -> bool:
        if self._forked:
            return any(id_at(ids, ref.seq - 1) == ref.id for ids in self._ancestries)
        return ref.seq <= self._seq

    def missing_count(self) -> int:
        if self._forked:
            return sum(map(len, self.missing()))
        return sum(tip.seq - self._seq for tip in self._tips)

    def missing(self) -> Iterator[Run]:
        """What the peer lacks, parents first."""
        if not self._forked:
            for run in self._runs.after(self._log_id, self._seq):
                yield run.from_index(max(0, self._seq + 1 - run.first_seq))
            return
        for run in sorted(self._runs.after(self._log_id), key=lambda run: run.first_seq):
            if not self.covers(run.tip):
                yield run.from_index(sum(self.covers(run.ref(i)) for i in range(len(run))))


def runs_beyond(
    runs: RunTable, log_id: bytes, theirs: Collection[Ref], budget_bytes: int
) -> list[Run]:
    """The next runs to send a peer. All but the last fit in the budget."""
    taken = list[Run]()
    for run in joined(Coverage(runs, log_id, theirs).missing()):
        follows = taken and taken[-1].tip == run.parent
        if not (follows or run.first_seq == 1 or runs.holds(run.parent)):
            raise DamagedError("this computer has lost a part of a log")
        taken.append(run.fitted())
        budget_bytes -= len(taken[-1].packed)
        if budget_bytes <= 0:
            break
    return taken
