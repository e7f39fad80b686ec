"""Fetching bodies that came without their runs, because the sender had refused or lacked them.

A round asks one peer for every wanted body, a page at a time. Rounds that leave some wanted are
repeated ever more seldom. Erased and refused bodies are never asked for.
"""

from collections.abc import Sequence

from lorelog import limits
from lorelog.base.backoff import backoff_seconds
from lorelog.engine.log.ledger import Ledger
from lorelog.engine.log.operation import Ref
from lorelog_replication.protocol.frames import ProtocolError
from lorelog_replication.protocol.inventory import Inventory
from lorelog_replication.protocol.messages import Bodies, WantBodies


def wanted(ledger: Ledger, scopes: Sequence[bytes], after: Ref | None, limit: int) -> list[Ref]:
    pages = (ledger.missing_bodies.wanted(s, ledger.policy.version, after, limit) for s in scopes)
    return sorted(ref for page in pages for ref in page)[:limit]


class BodyReconciler:
    """All calls need an open transaction."""

    def __init__(self, ledger: Ledger, inventory: Inventory, *, in_round: bool) -> None:
        self._ledger = ledger
        self._inventory = inventory
        self._in_round = in_round
        self._again = False
        self._after: Ref | None = None
        self._asked: list[Ref] = []
        self._owed: list[Ref] = []
        self._retries = 0
        self.next_round_at: float | None = None

    @property
    def is_idle(self) -> bool:
        return not (self._in_round or self._asked)

    @property
    def owes(self) -> bool:
        return bool(self._owed)

    def start_round(self) -> None:
        self._again = self._in_round and self._after is not None
        self._in_round, self.next_round_at = True, None

    def want_more(self) -> None:
        """Other bodies have become wanted, which the peer may be about to get itself."""
        self._retries = 0
        self.start_round()

    def tick(self, now: float) -> None:
        if self.next_round_at is not None and now >= self.next_round_at:
            self.start_round()

    def request(self, now: float) -> WantBodies | None:
        if self._asked or not self._in_round:
            return None
        scopes = self._inventory.scopes
        self._asked = wanted(self._ledger, scopes, self._after, limits.MAX_BODIES_PER_REQUEST)
        if self._asked:
            return WantBodies(self._asked)
        self._in_round, self._after, again, self._again = self._again, None, self._again, False
        if again:
            return self.request(now)
        if wanted(self._ledger, scopes, None, 1):
            first, longest = limits.MIN_BACKOFF_SECONDS, limits.MAX_BODY_BACKOFF_SECONDS
            self.next_round_at = now + backoff_seconds(self._retries, first, longest)
            self._retries += 1
        return None

    def take(self, answer: Bodies) -> None:
        """Needs a write transaction."""
        if len(answer.bodies) > len(self._asked):
            raise ProtocolError("it sent bodies that were not asked for")
        self._ledger.supply(dict(zip(self._asked, answer.bodies, strict=False)))
        self._after, self._asked = self._asked[len(answer.bodies) - 1], []

    def hear(self, request: WantBodies) -> None:
        if self._owed:
            raise ProtocolError("it asked for bodies again before it was answered")
        self._owed = request.refs

    def answer(self) -> Bodies | None:
        bodies: list[bytes] = []
        budget = limits.SEND_BATCH_BYTES
        for ref in self._owed:
            held = self._ledger.runs.holding([ref] if self._inventory.told_name(ref.log) else [])
            bodies.append(next((run.columns.bodies[i] for _, run, at in held for i in at), b""))
            budget -= len(bodies[-1])
            if budget <= 0:
                break
        self._owed = []
        return Bodies(bodies) if bodies else None
