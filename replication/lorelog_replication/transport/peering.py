"""A process's connections to members, in both directions, joined to its swarm."""

from collections.abc import Collection, Sequence
from contextlib import suppress

import trio
from trio.to_thread import run_sync

from lorelog import limits
from lorelog.base.addresses import Address
from lorelog.engine.replica import Replica
from lorelog.errors import LorelogError, StoreError, SyncError
from lorelog_replication.protocol.session import SyncSession
from lorelog_replication.protocol.swarm import Swarm
from lorelog_replication.transport import own_addresses, service_state
from lorelog_replication.transport.dialler import Dialler
from lorelog_replication.transport.driver import Driver, PeerConnection
from lorelog_replication.transport.listener import Listener
from lorelog_replication.transport.tasks import Signal
from lorelog_replication.transport.tls import Contexts, Stream


class Peering:
    def __init__(self, replica: Replica, swarm: Swarm, *, is_service: bool) -> None:
        self._replica = replica
        self.is_service = is_service
        contexts = Contexts(replica)
        self._swarm = swarm
        self._dialler = Dialler(replica, contexts)
        self._leading_here: set[str] = set()
        self.readdressed = Signal()
        self.driver = Driver(swarm)
        self.listener = Listener(replica, contexts, self._answer)

    @property
    def addresses(self) -> list[str]:
        """Where we tell others to find us."""
        return self._swarm.known_addresses.own

    @property
    def has_service_elsewhere(self) -> bool:
        return not self.is_service and self._replica.home.is_served

    async def advertise(self, configured: Address | None = None) -> None:
        """Tell peers where this home listens: here, in its service, or when it has one."""
        own = own_addresses.reachable_at(self.listener.address) if self.listener.address else []
        with suppress(StoreError):  # Sync goes on, though other processes may not find the service.
            if self.is_service:
                await run_sync(service_state.publish, self._replica, own)
            elif not own:
                own = await run_sync(service_state.addresses, self._replica)
        self._leading_here = set(own)
        if not own and configured and configured.port:
            own = own_addresses.reachable_at(configured)
        self._swarm.known_addresses.own = own
        self.readdressed.set()

    async def converse(
        self,
        addresses: Sequence[str],
        device: bytes | None,
        *,
        brief: bool = False,
        task_status: trio.TaskStatus[PeerConnection] = trio.TASK_STATUS_IGNORED,
    ) -> PeerConnection:
        """Dial, and run the session until it ends. A failure to connect is noted and raised."""
        swarm = self._swarm

        def opener(now: float) -> SyncSession:
            swarm.known_addresses.reached(made.device, made.address)
            return swarm.open(made.device, now, brief=brief)

        if device:  # Every computer has the same loopback address, and most the same port.
            addresses = [address for address in addresses if address not in self._leading_here]
        elif self._leading_here.issuperset(addresses):
            raise SyncError("that address is this computer's own; give another member's")
        try:
            made = await self._dialler.reach(addresses, device, is_awaited=brief)
            return await self.driver.attach(
                made.stream, opener, made.first_bytes, task_status=task_status
            )
        except LorelogError as error:
            reason = str(error)
        if device:
            await self.driver.call(lambda: swarm.notes.unreachable(device, reason))
        raise SyncError(reason)

    def hang_up_from(self, own_hosts: Collection[str]) -> None:
        for link in self.driver.links:
            with suppress(OSError):
                if link.stream.transport_stream.tcp.socket.getsockname()[0] in own_hosts:
                    self.driver.hang_up(link, "this computer's address changed")

    async def _answer(self, stream: Stream, device: bytes, host: str) -> None:
        theirs = [link for link in self.driver.links if link.session.device == device]
        for oldest in theirs[: 1 - limits.MAX_CONNECTIONS_PER_DEVICE]:
            self.driver.hang_up(oldest, "it has opened too many connections")
        await self.driver.attach(stream, lambda now: self._swarm.open(device, now, host=host))
