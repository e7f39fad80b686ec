"""Addresses, connections and partitions, in place of TCP and TLS.

A connection keeps its bytes in order, splits them anywhere, and takes more only within its window.
A partition stalls bytes and loses none, as TCP does. Dialling follows `transport/dialler.py`.
"""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

from bench.simulator.checkers import conduct
from bench.simulator.computer import BUSY_SECONDS, Computer
from bench.simulator.links import Links, Tap
from bench.simulator.world import World
from lorelog import limits
from lorelog.base.addresses import Address
from lorelog_replication.protocol import handshake
from lorelog_replication.protocol.messages import Message
from lorelog_replication.protocol.session import SyncSession

OnEnd = Callable[[bool], None]  # is told whether the connection did its work

_SMALL_BYTES = 256  # less than any full batch, so the sender needs no step once it has gone


class Network:
    def __init__(self, world: World, wiretap: Tap, links: Links) -> None:
        self.world, self.wiretap, self.links = world, wiretap, links
        self.blocked: set[tuple[Computer, Computer]] = set()  # from, to
        self.stalled: list[End] = []
        self._plugged: dict[str, Computer] = {}
        self._hosts = 0

    def plug_in(self, computer: Computer) -> str:
        """Give a computer a new address, in place of any that it had."""
        self._hosts += 1
        address = f"host{self._hosts}.invalid:7467"
        self._plugged = {a: c for a, c in self._plugged.items() if c is not computer}
        self._plugged[address] = computer
        return address

    def part(self, senders: Sequence[Computer], receivers: Sequence[Computer]) -> None:
        """Block what the senders send to the receivers, and so all dialling between them."""
        self.blocked.update(product(senders, receivers))

    def heal(self) -> None:
        self.blocked.clear()
        stalled, self.stalled = self.stalled, []
        for end in stalled:
            self.world.at(self.world.now, end.arrive)

    def connects(self, one: Computer, other: Computer) -> bool:
        is_blocked = (one, other) in self.blocked or (other, one) in self.blocked
        return one.is_up and other.is_up and not is_blocked

    def ask(self, asker: Computer, host: Computer, request: Message) -> Message:
        """One request in the handshake."""
        self.wiretap.in_handshake(asker, host, request)
        answer = handshake.answer(host.replica, request)
        self.wiretap.in_handshake(host, asker, answer)
        host.wake()
        return answer

    def dial(
        self, dialler: Computer, addresses: Sequence[str], device: bytes | None, on_end: OnEnd
    ) -> None:
        """With no device, this is a one-off `sync` with whoever is at the address."""
        swarm, world = dialler.swarm, self.world

        def attempt() -> None:
            is_connected = False
            try:
                is_connected = dialler.swarm is swarm and any(
                    self._reach(dialler, address, device, on_end) for address in addresses
                )
            finally:
                if not is_connected:
                    world.at(world.now + limits.CONNECT_SECONDS, partial(on_end, False))

        world.at(world.now + world.rng.uniform(0.001, 0.1), attempt)

    def _reach(self, dialler: Computer, address: str, wanted: bytes | None, on_end: OnEnd) -> bool:
        host = self._plugged.get(address)
        if host is None or host is dialler or not self.connects(dialler, host):
            return False
        ours, theirs = dialler.device, host.device
        if wanted not in (None, theirs) or not dialler.access.roster.is_active(theirs):
            return False
        if not host.access.roster.knows(ours):
            before = host.operations
            self.ask(dialler, host, handshake.introduction(dialler.replica))
            if host.operations != before:
                self.world.happened("introduction", f"{dialler} to {host}")
            if not host.access.roster.knows(ours):
                return False
        now = self.world.now
        self.wiretap.meet(dialler, host)
        dialler.swarm.known_addresses.reached(theirs, Address.parse(address))
        answered = host.swarm.open(ours, now, host=Address.parse(dialler.address).host)
        near = End(self, dialler, dialler.swarm.open(theirs, now, brief=wanted is None), on_end)
        far = End(self, host, answered, None)
        near.peer, far.peer, near.hangs_up = far, near, wanted is None
        self.world.happened("connection", f"{dialler} dials {host}")
        return True


class End:
    """One side of a connection, which does for its session what `transport/driver.py` does."""

    peer: End

    def __init__(
        self, network: Network, computer: Computer, session: SyncSession, on_end: OnEnd | None
    ) -> None:
        self._network, self._world, self._on_end = network, network.world, on_end
        self.computer, self.session = computer, session
        self.hangs_up = False  # once it has caught up
        rng = self._world.rng
        self._latency_seconds = rng.choice(network.links.latencies_seconds)
        self._window_bytes = rng.choice(network.links.windows_bytes)
        self._under_way: deque[tuple[float, bytes]] = deque()  # empty bytes close the stream
        self._inbox = b""
        self._lost: str | None = None
        self._is_over = self._is_cut = self._may_have_more = False
        computer.ends.append(self)
        computer.wake()

    @property
    def is_writable(self) -> bool:
        waiting = sum(len(data) for _, data in self._under_way)
        return self.session.ending is not None or waiting <= self._window_bytes

    def feed(self) -> bool:
        if not self._inbox or self.session.has_backlog:
            return False
        self.session.feed(self._inbox, self._world.now)
        self._inbox = b""
        return True

    def hand_over(self, output: bytes) -> None:
        session = self.session
        self._may_have_more = not self.is_writable or len(output) > _SMALL_BYTES
        if output:
            self._network.wiretap.on_wire(self.computer, self.peer.computer, session.device, output)
        while output:
            size = len(output)
            size = self._world.rng.randint(1, size) if self._world.odds(0.15) else size
            self._send(output[:size])
            output = output[size:]
        ours, theirs = self.computer, self.peer.computer
        has_damage = any(one.at_risk or one.ever_had_flip for one in (ours, theirs))
        conduct.check_ending(ours.name, theirs.name, session, has_damage=has_damage)
        if self.hangs_up and session.reconciler and session.reconciler.has_caught_up:
            session.close()
        if session.has_ended or (self._lost and not (self._inbox or session.has_backlog)):
            self._drop()
        elif self._inbox or session.ending:
            self.computer.wake()

    def cut(self, *, noticed: bool) -> None:
        """Lose what is under way. A side that does not notice finds out only by the silence."""
        self._under_way.clear()
        self._is_cut = True
        if noticed:
            self._lose()

    def vanish(self) -> None:
        """The process has gone. Its system may live on, to send what was left and then close."""
        self._count()
        self._is_over = True
        if self._world.odds(0.7):
            self._send(b"")
        else:
            self.cut(noticed=False)

    def arrive(self) -> None:
        if (self.computer, self.peer.computer) in self._network.blocked:
            self._network.stalled.append(self)
            return
        while self._under_way and self._under_way[0][0] <= self._world.now:
            _, data = self._under_way.popleft()
            if not data:
                self.peer._lose()
            elif not self.peer._is_over:
                self.peer._inbox += data
                self.peer.computer.wake(BUSY_SECONDS)
            if self._may_have_more and not self._is_over:
                self.computer.wake(BUSY_SECONDS)

    def _send(self, data: bytes) -> None:
        if self._is_cut:
            return
        links, rng = self._network.links, self._world.rng
        at = self._world.now + links.delay_seconds(self._latency_seconds, len(data), rng)
        at = max(at, self._under_way[-1][0]) if self._under_way else at
        self._under_way.append((at, data))
        self._world.at(at, self.arrive)

    def _lose(self) -> None:
        if not self._is_over:
            self._lost = "the connection was lost"
            self.computer.wake()

    def _drop(self) -> None:
        session, computer = self.session, self.computer
        self._count()
        self._is_over = True
        computer.ends.remove(self)
        computer.swarm.drop(session, self._lost)
        computer.wake(BUSY_SECONDS)
        self._send(b"")
        self._world.tell(f"{computer} drops {self.peer.computer}: {session.ending}")
        if self._on_end:
            self._on_end(bool(session.reconciler and session.reconciler.has_caught_up))

    def _count(self) -> None:
        if reconciler := self.session.reconciler:
            self._world.tally["operations delivered"] += reconciler.received
            self._world.tally["operations delivered again"] += reconciler.duplicates
