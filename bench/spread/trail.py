"""Where each operation has been: when it reached each node, in how many hops, and how often."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from unittest import mock

from bench.simulator.computer import Computer
from bench.simulator.world import World
from lorelog.engine.log.ledger import Refusals
from lorelog.engine.log.run import Run
from lorelog.engine.replica import Replica
from lorelog_replication.protocol.frames import frame
from lorelog_replication.protocol.messages import Message
from lorelog_replication.protocol.session import SyncSession


@dataclass(frozen=True, slots=True)
class Arrival:
    at: float
    hops: int  # 0 where it was written


class Trail:
    """It is also the network's tap. It counts for itself, and takes no node's word."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.arrivals: dict[bytes, dict[bytes, Arrival]] = {}  # by operation, then by device
        self.deliveries = self.duplicates = self.sent_bytes = 0
        self.last_arrival_at = 0.0

    def written(self, operation: bytes, device: bytes) -> None:
        self.arrivals[operation] = {device: Arrival(self._world.now, 0)}

    @contextmanager
    def following(self) -> Iterator[None]:
        handle_input, receive, sender = SyncSession.handle_input, Replica.receive, b""

        def from_peer(session: SyncSession, now: float) -> None:
            nonlocal sender
            sender = session.device
            handle_input(session, now)

        def noted(replica: Replica, run: Run, refusals: Refusals | None = None) -> int:
            for index in range(len(run)):
                self._arrived(run.ref(index).id, sender, replica.access().identity.device)
            return receive(replica, run, refusals)

        with (
            mock.patch.object(SyncSession, "handle_input", from_peer),
            mock.patch.object(Replica, "receive", noted),
        ):
            yield

    def meet(self, *computers: Computer) -> None:
        """A handshake is not counted."""

    def on_wire(self, sender: Computer, receiver: Computer, device: bytes, data: bytes) -> None:
        self.sent_bytes += len(data)

    def in_handshake(self, sender: Computer, receiver: Computer, message: Message) -> None:
        self.sent_bytes += len(frame(message))

    def _arrived(self, operation: bytes, sender: bytes, receiver: bytes) -> None:
        holders = self.arrivals[operation]
        if receiver in holders:
            self.duplicates += 1
        else:
            holders[receiver] = Arrival(self._world.now, holders[sender].hops + 1)
            self.deliveries, self.last_arrival_at = self.deliveries + 1, self._world.now
