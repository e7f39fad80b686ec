"""Anti-entropy: the part of a session, once the hellos agree, that brings two devices into step.

Nothing is queued. Each message is made from the present state at the moment that the connection can
take it, so a peer that reads slowly costs no more memory than one that keeps up.
"""

from collections.abc import Iterator, Mapping

from lorelog.engine.log.difference import landmarks
from lorelog.engine.log.ledger import Refusals
from lorelog.engine.log.operation import LogName, Ref
from lorelog.engine.log.run import Run
from lorelog.engine.replica import Replica
from lorelog_replication.protocol.bodies import BodyReconciler, wanted
from lorelog_replication.protocol.frames import ProtocolError
from lorelog_replication.protocol.inventory import Holdings, Inventory, Tips
from lorelog_replication.protocol.messages import (
    Bodies,
    DigestCheck,
    Have,
    Hello,
    Message,
    Settled,
    Unwant,
    Want,
    WantBodies,
)
from lorelog_replication.protocol.receipt_store import ReceiptReconciler
from lorelog_replication.protocol.receiver import CheckedRuns, Input
from lorelog_replication.protocol.sender import Sender


class Reconciler:
    """All calls need an open transaction; a write transaction for runs and bodies."""

    def __init__(
        self,
        replica: Replica,
        holdings: Holdings,
        offered: Mapping[bytes, Tips],
        receipts: ReceiptReconciler,
        ours: Hello,
        theirs: Hello,
    ) -> None:
        self._replica = replica
        self.inventory = Inventory(holdings, offered, theirs.digests)
        # Another session may have left bodies wanted since our hello was made.
        in_round = ours.wants_bodies or bool(wanted(replica.ledger, self.inventory.scopes, None, 1))
        self.bodies = BodyReconciler(replica.ledger, self.inventory, in_round=in_round)
        self._sender = Sender(replica.runs, holdings, self.inventory)
        self.subscribed: set[LogName] = set()
        self._subscription_news: dict[LogName, None] = {}
        self._check_due = False
        self._said = self._heard = 0  # counts of `Have` and `DigestCheck`
        self.receipts = receipts
        is_brief = ours.brief or theirs.brief
        receipts_differ = receipts.begin(theirs.receipts, self.inventory.scopes, is_brief=is_brief)
        # Where the digests agree, a hello that wants no bodies stands for `Settled(0)`.
        agreed = not (self.inventory.awaited or receipts_differ)
        self._we_settled = 0 if agreed and not ours.wants_bodies else -1
        self._they_settled = 0 if agreed and not theirs.wants_bodies else -1
        # The counts that each side must settle to have caught up. None while not known yet.
        self._their_goal: int | None = 0
        self._our_goal: int | None = 0
        self.received = self.duplicates = 0  # operations
        self.brought_missing_bodies = False

    @property
    def sent(self) -> int:
        return self._sender.sent

    @property
    def has_caught_up(self) -> bool:
        """Each side has all that the other had at the start, or at the last `renew`."""
        return (
            self._our_goal is not None
            and self._we_settled >= self._our_goal
            and self._they_settled >= 0
        )

    @property
    def in_step(self) -> bool:
        """Each side holds all that the other has, and knows that of the other."""
        return (
            self._we_settled == self._heard
            and self._they_settled == self._said
            and self.bodies.is_idle
            and not (self.inventory.has_news or self._check_due or self.bodies.owes)
        )

    def subscribe(self, log: LogName, is_wanted: bool) -> None:
        if is_wanted != (log in self.subscribed):
            self.subscribed ^= {log}
            self._subscription_news[log] = None

    def moved(self, logs: list[LogName]) -> None:
        self.inventory.moved(logs)
        self._sender.moved(logs)

    def check(self) -> None:
        """Compare digests afresh. The two are not in step until the peer has answered."""
        self._check_due = True
        if self.bodies.is_idle and self.bodies.next_round_at is None:
            self.bodies.start_round()  # Another process of this home may have left some wanted.

    def renew(self) -> None:
        self._their_goal = self._our_goal = None
        self.bodies.start_round()
        self.receipts.hurry()
        self.check()

    def hear(self, message: Input) -> None:
        match message:
            case Have():
                self._heard += 1
                self.inventory.hear(message)
            case DigestCheck(digests):
                self._heard += 1
                self.inventory.check(digests)
            case Settled(heard, receipts):
                self.receipts.hear(receipts)
                self._they_settled = heard
                reached = self._their_goal is not None and heard >= self._their_goal
                if reached and self._our_goal is None:
                    self._our_goal = self._heard  # Its news came ahead of its answer.
            case Want(log_id, held):
                if log := self.inventory.told_name(log_id):
                    self._sender.start(log, (Ref(log_id, *point) for point in held))
            case Unwant(log_id):
                if log := self.inventory.told_name(log_id):
                    self._sender.stop(log)
            case CheckedRuns(runs):
                self._store(runs)
            case WantBodies():
                self.bodies.hear(message)
            case Bodies():
                self.bodies.take(message)
            case _:
                raise ProtocolError(f"it sent {type(message).__name__} out of turn")

    def speak(self, now: float) -> Iterator[Message]:
        for have in self.inventory.announce():
            self._said += 1
            yield have
        if self._check_due:
            self._said, self._check_due = self._said + 1, False
            if self._their_goal is None:
                self._their_goal = self._said
            yield DigestCheck(self.inventory.told_digests())
        for log in self._subscription_news:
            if log in self.subscribed:
                yield Want(log.id, [ref[1:] for ref in landmarks(self._replica.runs, log.id)])
            else:
                yield Unwant(log.id)
        self._subscription_news.clear()
        if runs := self._sender.next_batch():
            yield runs
        if answer := self.bodies.answer():
            yield answer
        # Bodies wait for the logs, since a forget among those may make them unwanted.
        if not (self.inventory.awaited or self.inventory.obtainable()):
            if request := self.bodies.request(now):
                yield request
            elif self.bodies.is_idle:
                receipts = self.receipts.news(now)
                if receipts or self._we_settled != self._heard:
                    self._we_settled = self._heard
                    yield Settled(self._heard, receipts)

    def _store(self, runs: list[tuple[Run, Refusals]]) -> None:
        if any(run.log.scope not in self.inventory.scopes for run, _ in runs):
            raise ProtocolError("it wrote into a scope that it does not belong to")
        for (run, _), new in zip(runs, self._replica.receive_all(runs), strict=True):
            self.received += new
            self.duplicates += len(run) - new
            self.brought_missing_bodies |= bool(new) and any(run.columns.body_hashes)
