"""Sending a peer the logs that it wants, as they grow, a bounded batch at a time.

The roster is sent unasked and ahead of all else. So a peer always knows an author before its
entries, and a removal before what lies beyond the cutoff.
"""

from collections.abc import Iterable

from lorelog import limits
from lorelog.engine.log.difference import runs_beyond
from lorelog.engine.log.operation import LogName, Ref
from lorelog.engine.log.run_table import RunTable
from lorelog_replication.protocol.inventory import Holdings, Inventory
from lorelog_replication.protocol.messages import Runs


class Sender:
    def __init__(self, runs: RunTable, holdings: Holdings, inventory: Inventory) -> None:
        self._runs = runs
        self._holdings = holdings
        self._inventory = inventory
        self._network = holdings.access.identity.network
        self._known: dict[LogName, set[Ref]] = {}  # for each wanted log, what the peer has or will
        self._due: dict[LogName, None] = {}
        self._roster_due = True
        self.sent = 0  # operations

    @property
    def has_more(self) -> bool:
        return bool(self._roster_due or self._due) and self._network not in self._inventory.awaited

    def start(self, log: LogName, held: Iterable[Ref]) -> None:
        self._known[log] = set(held)
        self._due[log] = None

    def stop(self, log: LogName) -> None:
        self._known.pop(log, None)
        self._due.pop(log, None)

    def moved(self, logs: Iterable[LogName]) -> None:
        for log in logs:
            if log.scope == self._network:
                self._roster_due = True
            elif log in self._known:
                self._due[log] = None

    def next_batch(self) -> Runs | None:
        """Needs an open transaction, in which the holdings were refreshed."""
        if not self.has_more:
            return None
        roster = list(self._holdings.by_scope[self._network]) if self._roster_due else []
        encoded: list[bytes] = []
        budget = limits.SEND_BATCH_BYTES
        for log in (*roster, *self._due):
            for data in self._take(log, budget):
                encoded.append(data)
                budget -= len(data)
            if budget <= 0:
                break  # There may be more of this log, so it stays due.
            self._due.pop(log, None)
        else:
            self._roster_due = False
        return Runs(encoded) if encoded else None

    def _take(self, log: LogName, budget_bytes: int) -> list[bytes]:
        ours, theirs = self._holdings.tips(log), self._inventory.theirs.get(log, ())
        known = self._known.setdefault(log, set())
        if set(ours) <= {*known, *theirs}:
            return []
        ahead = len(ours) == 1 and any(tip.seq > ours[0].seq for tip in theirs)
        if ahead and log.scope != self._network:
            # The peer is ahead of us. If it is on another branch, we learn so on fetching its log,
            # and send ours then.
            return []
        runs = runs_beyond(self._runs, log.id, {*known, *theirs}, budget_bytes)
        if runs and len(ours) == 1:
            known.clear()
        for run in runs:
            known.discard(run.parent)
            known.add(run.tip)
            self.sent += len(run)
        return [run.encode() for run in runs]
