"""The conversation with one device, whose identity the transport has proved.

    GREETING --hellos agree--> EXCHANGING --either side's goodbye, or a fault--> CLOSED

A fault ends the session with a reason and rolls back the batch that held it. It ends nothing else.
"""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass, field
from random import Random

from lorelog import limits
from lorelog.engine.log.difference import digest
from lorelog.engine.log.run import Run
from lorelog.engine.replica import Replica
from lorelog.errors import InvalidOperationError, StoreError, SyncError
from lorelog_replication.protocol import bodies, messages
from lorelog_replication.protocol.frames import ProtocolError, frame
from lorelog_replication.protocol.inventory import Holdings
from lorelog_replication.protocol.known_addresses import KnownAddresses
from lorelog_replication.protocol.messages import (
    Addresses,
    Alive,
    AskIntroduction,
    Bodies,
    Bye,
    Hello,
    Introduce,
    Message,
    Vectors,
    WantVectors,
    Welcome,
)
from lorelog_replication.protocol.receipt_store import ReceiptReconciler, ReceiptStore
from lorelog_replication.protocol.receiver import CheckedRuns, Input, Receiver
from lorelog_replication.protocol.reconciler import Reconciler
from lorelog_replication.protocol.vector_requests import VectorRequests, VectorSource

REMOVED = "this device has been removed from the network"
_FEW_DEVICES = 6  # Passing on every address would be most of what two devices in step exchange.


@dataclass(frozen=True)
class SessionContext:
    """What all the sessions of one process have in common."""

    replica: Replica
    holdings: Holdings
    known_addresses: KnownAddresses
    receipt_store: ReceiptStore
    instance: bytes
    rng: Random
    threads: Executor | None
    vector_source: VectorSource | None


@dataclass
class Ending:
    error: str | None = None
    redial: bool = False  # nothing is wrong, but the two must greet each other again
    upgrade: str | None = None  # "us" or "them"
    final_messages: list[Message] = field(default_factory=list)


class SyncSession:
    def __init__(
        self, local: SessionContext, device: bytes, now: float, *, brief: bool, host: str | None
    ) -> None:
        """Needs an open transaction, in which the holdings were refreshed.

        `host` is where the peer dialled from, or None if we dialled. If `brief`, we will hang up.
        """
        self._local = local
        self._receiver = Receiver(local.replica.ledger.policy, local.threads)
        self._host = host
        self.device, self.dialled, self.opened_at = device, host is None, now
        self.heard_at = self.fed_at = now
        self.check_at = now + limits.RECONCILE_SECONDS
        self.reconciler: Reconciler | None = None
        self.their_hello: Hello | None = None
        self.ending: Ending | None = None
        self.delivered_bytes = 0  # of ours, as the peer last said

        replica, access = local.replica, local.holdings.access
        self._access = access  # the latest in which the peer may see the same scopes
        self._visible = access.visible_to(device)
        self._offered = {scope: local.holdings.by_scope[scope] for scope in self._visible}
        self._addresses_told: dict[bytes, list[str]] = {}
        self._receipts = ReceiptReconciler(local.receipt_store, self._visible)
        self.vectors = VectorRequests(local.vector_source, self._visible)
        self._hello = Hello(
            messages.OLDEST_VERSION,
            messages.NEWEST_VERSION,
            access.identity.network,
            access.identity.network_epoch,
            local.instance,
            digests=[(scope, digest(logs.values())) for scope, logs in self._offered.items()],
            wants_bodies=bool(bodies.wanted(replica.ledger, self._visible, None, 1)),
            brief=brief,
            addresses=local.known_addresses.own,
            others=local.known_addresses.news(device, self._addresses_told, _FEW_DEVICES),
            receipts=self._receipts.digest,
            vectors=local.vector_source is not None,
        )
        self._greeted = False
        self._addresses_version = -1
        if not self._visible:
            self._greeted = True
            self.fail("it has been removed from the network", say=REMOVED)

    @property
    def is_brief(self) -> bool:
        return self._hello.brief or bool(self.their_hello and self.their_hello.brief)

    @property
    def in_step(self) -> bool:
        return self.ending is None and self.reconciler is not None and self.reconciler.in_step

    @property
    def offers_vectors(self) -> bool:
        """Whether the peer may be asked for vectors."""
        is_ready = self.reconciler and self.reconciler.has_caught_up
        return bool(is_ready and not self.ending and self.their_hello and self.their_hello.vectors)

    @property
    def has_ended(self) -> bool:
        """Whether it has also sent its final messages."""
        return self.ending is not None and not self.ending.final_messages

    @property
    def has_backlog(self) -> bool:
        """Whether frames may have come that have not been acted on."""
        return self._receiver.has_backlog

    @property
    def has_room(self) -> bool:
        return self._receiver.has_room

    def feed(self, data: bytes, now: float) -> None:
        if data and self.ending is None:
            self._receiver.feed(data)
            self.heard_at = now

    def close(self, *, redial: bool = False) -> None:
        self.ending = self.ending or Ending(redial=redial, final_messages=[Bye("")])

    def fail(self, error: str, *, say: str | None = None, upgrade: str | None = None) -> None:
        final: list[Message] = [messages.goodbye(say or error)]
        self.ending = self.ending or Ending(error, upgrade=upgrade, final_messages=final)

    def handle_input(self, now: float) -> None:
        """Act on a bounded batch of the frames that have come, in one transaction."""
        replica = self._local.replica
        try:
            batch = self._receiver.take()
            storing = any(isinstance(message, CheckedRuns | Bodies) for message in batch)
            with ExitStack() as transaction:
                if storing:
                    transaction.enter_context(replica.db.write())
                    if not replica.access().visible_to(self.device):
                        return  # Another process has just removed it.
                for message in batch:
                    if self.ending is None:
                        self._hear(message, now)
                self._receiver.prepare()  # so that it overlaps the commit
        except StoreError as error:
            self.ending = None
            self.fail(str(error), say="it cannot store anything now")
        except (SyncError, InvalidOperationError) as error:
            self.ending = None
            self.fail(f"it broke the protocol: {error}", say=f"refused: {error}")

    def review(self, now: float) -> None:
        """End the session if the peer has fallen silent, or what it may see has changed."""
        if self._access is not self._local.holdings.access:
            self._review_access()
        if now >= self.silent_at:
            self.fail("it fell silent")
        if self.reconciler and not self.ending:
            self.reconciler.bodies.tick(now)
            self._receipts.tick(now)
            if now >= self.check_at:
                self.reconciler.check()
                jitter = self._local.rng.uniform(0.7, 1.3)
                self.check_at = now + limits.RECONCILE_SECONDS * jitter

    @property
    def silent_at(self) -> float:
        if self.reconciler is None:
            return self.opened_at + limits.HANDSHAKE_SECONDS
        return self.heard_at + limits.SILENCE_SECONDS

    def output(self, now: float) -> bytes:
        """Needs an open transaction, in which the session was reviewed."""
        return b"".join(map(frame, self._speak(now)))

    def _review_access(self) -> None:
        access = self._local.holdings.access
        if access.identity.network != self._hello.network:
            self.close(redial=True)
        elif not (visible := access.visible_to(self.device)):
            self.fail("it has been removed from the network", say=REMOVED)
        elif visible != self._visible:
            self.close(redial=True)
        else:
            self._access = access

    def _hear(self, message: Input, now: float) -> None:
        replica = self._local.replica
        match message:
            case Bye(reason, notice):
                if notice:
                    with replica.db.write():
                        replica.membership.hear_of_removal(notice)
                error = f"it said: {messages.printable(reason)}" if reason else None
                self.ending = Ending(error, redial=not reason and not self.in_step)
            case Alive(received_bytes):
                self.delivered_bytes = received_bytes
            case Hello() if self.their_hello is None:
                self.their_hello = message
                with replica.db.read():
                    self._greet(message)
            case AskIntroduction() if self.their_hello is None:
                with replica.db.read():
                    self.ending = Ending(final_messages=[Introduce(self._roster())])
            case Welcome(network, network_epoch, runs) if self._must_follow(network):
                person = replica.read_access().identity.person
                replica.enter(network, person, network_epoch, map(Run.decode, runs))
                self.close(redial=True)
            case Addresses(devices) if self.reconciler:
                self._local.known_addresses.hear_about(devices)
            case WantVectors() | Vectors() if self.reconciler:
                self.vectors.hear(message)
            case _ if self.reconciler:
                with replica.db.read():
                    self.reconciler.hear(message)
                if isinstance(message, CheckedRuns):
                    self.fed_at = now
            case _:
                raise ProtocolError(f"it sent {type(message).__name__} out of turn")

    def _greet(self, theirs: Hello) -> None:
        ours, local = self._hello, self._local
        if theirs.newest_version < ours.oldest_version:
            self.fail("its Lorelog is too old; upgrade it", say="upgrade Lorelog", upgrade="them")
        elif theirs.oldest_version > ours.newest_version:
            self.fail("it needs a newer Lorelog; upgrade this one", say="too new", upgrade="us")
        elif theirs.instance == ours.instance:
            self.close()  # An address has led back to this very process.
        elif theirs.network == ours.network:
            if ours.network not in dict(theirs.digests):
                raise ProtocolError("its hello leaves out the roster")
            self.reconciler = Reconciler(
                local.replica, local.holdings, self._offered, self._receipts, ours, theirs
            )
            local.known_addresses.hear_from(self.device, theirs.addresses, self._host)
            local.known_addresses.hear_about(theirs.others)
        elif not local.holdings.access.is_mine(self.device):
            self.fail("it is in another network now", say="we are in different networks")
        elif not self._must_follow(theirs.network):
            welcome = Welcome(ours.network, ours.network_epoch, self._roster())
            self.ending = Ending(redial=True, final_messages=[welcome])

    def _must_follow(self, network: bytes) -> bool:
        """Whether the peer is one of our person's devices, and has joined that network since."""
        ours, theirs = self._hello, self.their_hello
        return (
            theirs is not None
            and theirs.network == network != ours.network
            and self._local.holdings.access.is_mine(self.device)
            and (theirs.network_epoch, theirs.network) > (ours.network_epoch, ours.network)
        )

    def _roster(self) -> list[bytes]:
        replica = self._local.replica
        if not replica.access().visible_to(self.device):
            return []
        return [run.encode() for run in replica.admission.roster_runs()]

    def _speak(self, now: float) -> Iterator[Message]:
        if self.ending and not self._local.holdings.access.visible_to(self.device):
            # The peer is removed, and our hello and final messages may tell of the network.
            self._greeted = True
            if self.ending.final_messages:
                notice = self._local.replica.admission.removal_notice(self.device)
                self.ending.final_messages = [Bye(REMOVED, notice)]
        if not self._greeted:
            self._greeted = True
            yield self._hello
        if self.ending:
            yield from self.ending.final_messages
            self.ending.final_messages = []
        elif self.reconciler:
            known = self._local.known_addresses
            if self._addresses_version != known.version and not (self.is_brief and self.in_step):
                self._addresses_version = known.version
                news = known.news(self.device, self._addresses_told)
                for start in range(0, len(news), step := limits.MAX_DEVICES_PER_ADDRESS_NEWS):
                    yield Addresses(news[start : start + step])
            yield from self.reconciler.speak(now)
            yield from self.vectors.speak()
