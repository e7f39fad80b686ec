"""A process's connections to members, in both directions, joined to its swarm."""

from collections.abc import Collection, Sequence
from contextlib import suppress

import trio

from lorelog.addresses import Address
from lorelog.errors import LorelogError, SyncError
from lorelog.replica import Replica
from lorelog_replication import service
from lorelog_replication.protocol.session import Session
from lorelog_replication.protocol.swarm import Swarm
from lorelog_replication.transport import interfaces
from lorelog_replication.transport.dialler import Dialler
from lorelog_replication.transport.listener import Listener
from lorelog_replication.transport.pump import Link, Pump
from lorelog_replication.transport.tls import Contexts, Stream


class Peering:
    def __init__(self, replica: Replica, swarm: Swarm, *, publish: bool) -> None:
        """With `publish`, the home's other processes are told where this one listens."""
        self._replica = replica
        self._publish = publish
        contexts = Contexts(replica)
        self._swarm = swarm
        self._dialler = Dialler(replica, contexts)
        self.pump = Pump(swarm)
        self.listener = Listener(replica, contexts, self._answer)

    @property
    def addresses(self) -> list[str]:
        """Where we tell others to find us."""
        return self._swarm.address_book.own

    async def advertise(self, configured: Address | None = None) -> None:
        """Tell peers where this home listens: here, in its service, or when it has one."""
        if self.listener.address:
            own = interfaces.reachable_at(self.listener.address)
            if self._publish:
                await trio.to_thread.run_sync(service.publish, self._replica, own)
        else:
            own = await trio.to_thread.run_sync(service.addresses, self._replica)
            own = own or (
                interfaces.reachable_at(configured) if configured and configured.port else []
            )
        self._swarm.address_book.own = own

    async def converse(
        self,
        addresses: Sequence[str],
        device: bytes | None,
        *,
        brief: bool = False,
        task_status: trio.TaskStatus[Link] = trio.TASK_STATUS_IGNORED,
    ) -> Link:
        """Dial, and run the session until it ends. A failure to connect is noted and raised."""
        swarm = self._swarm

        def opener(now: float) -> Session:
            swarm.address_book.reached(made.device, made.address)
            return swarm.open(made.device, now, brief=brief)

        try:
            made = await self._dialler.reach(addresses, device)
            return await self.pump.attach(
                made.stream, opener, made.first_bytes, task_status=task_status
            )
        except LorelogError as error:
            reason = str(error)
        if device:
            await self.pump.call(lambda: swarm.notes.unreachable(device, reason))
        raise SyncError(reason)

    def hang_up_from(self, own_hosts: Collection[str]) -> None:
        for link in self.pump.links:
            with suppress(OSError):
                if link.stream.transport_stream.socket.getsockname()[0] in own_hosts:
                    link.lost = "this computer's address changed"
                    self.pump.wake.set()

    async def _answer(self, stream: Stream, device: bytes, host: str) -> None:
        await self.pump.attach(stream, lambda now: self._swarm.open(device, now, host=host))
