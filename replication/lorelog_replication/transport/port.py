"""Whether and where a node listens.

An address that was asked for is listened on at once. The default one is open only while there is
someone to listen for: another device, or the holder of an invite. If the home has a service, a
fixed port is the service's, and other nodes send peers there.

A second team's default is a free port, which it keeps, on the interface that the first team uses.
"""

import logging
from pathlib import Path
from typing import Literal

import trio
from trio.to_thread import run_sync

from lorelog.base.addresses import DEFAULT_PORT, Address
from lorelog.base.home import Home
from lorelog.engine.replica import Replica
from lorelog.errors import InvalidInputError, LorelogError, SyncError
from lorelog.settings.file import SettingsFile
from lorelog_replication.protocol.invites import Invites
from lorelog_replication.transport.peering import Peering
from lorelog_replication.transport.service_state import wait_for_addresses
from lorelog_replication.transport.tasks import Signal

logger = logging.getLogger("lorelog.sync")

_EVERYWHERE = Address("0.0.0.0", DEFAULT_PORT)
_KEPT_PORT = "port"


class Port:
    def __init__(
        self,
        replica: Replica,
        peering: Peering,
        nursery: trio.Nursery,
        listen: str | Literal[False] | None,
        setting: str,
        first_listen: str | None,
    ) -> None:
        self._replica = replica
        self._peering = peering
        self._nursery = nursery
        self._listen = listen
        self._given = Address.parse(text) if (text := listen or setting) else None
        self._first_listen = first_listen
        self._changing = trio.Lock()
        self._complaint: str | None = None

    async def start(self, written: Signal) -> None:
        """Only a node that could do without the port starts if it cannot be opened."""
        if self._given or self._peering.is_service:
            await self._adjust()
        else:
            await self.reconsider()
        if not self._peering.listener.address:
            await self._peering.advertise(self._given)
        if self._listen is not False and not self._given:
            self._nursery.start_soon(self._follow, written)

    def check_can_invite(self) -> None:
        if self._listen is False and not self._peering.has_service_elsewhere:
            raise InvalidInputError("a node that does not listen cannot invite; give it `listen`")

    async def addresses_for_joiner(self) -> list[str]:
        """For an invite that has just been issued."""
        await self._adjust()
        if self._peering.listener.address:
            await self._peering.advertise()
            return self._peering.addresses
        return await run_sync(wait_for_addresses, self._replica, abandon_on_cancel=True)

    async def reconsider(self) -> None:
        """Open or close the port, as the network now stands. A failure is logged, once."""
        try:
            await self._adjust()
        except LorelogError as error:
            if str(error) != self._complaint:
                logger.warning("%s", error)
            self._complaint = str(error)

    async def _follow(self, written: Signal) -> None:
        while True:
            await written.wait()
            await self.reconsider()

    async def _adjust(self) -> None:
        listener = self._peering.listener
        async with self._changing:
            wanted = self._listen is not False and (self._given or await run_sync(self._is_needed))
            if listener.address and not wanted:
                listener.stop()
                logger.info("no longer listening, since there is nobody to listen for")
                await self._peering.advertise()
            elif wanted and not listener.address and not self._is_the_services():
                if self._given or not self._replica.home.first:
                    await listener.start(self._given or _EVERYWHERE, self._nursery)
                else:
                    await self._open_second_teams()
                logger.info("listening on %s", listener.address)
                await self._peering.advertise()

    async def _open_second_teams(self) -> None:
        listener, db = self._peering.listener, self._replica.db

        def usual() -> Address:
            first = SettingsFile(Home(self._replica.home.first or Path()).settings)
            listen = self._first_listen or first.read().listen
            with db.read():
                port = db.get_meta(_KEPT_PORT) or 0
            return Address((Address.parse(listen) if listen else _EVERYWHERE).host, port)

        def keep(port: int) -> None:
            with db.write():
                db.set_meta(_KEPT_PORT, port)

        address = await run_sync(usual)
        try:
            await listener.start(address, self._nursery)
        except SyncError:  # Another program has taken it. Peers hear of the new one when we dial.
            await listener.start(Address(address.host, 0), self._nursery)
        if listener.address and listener.address.port != address.port:
            await run_sync(keep, listener.address.port)

    def _is_the_services(self) -> bool:
        is_fixed = not self._given or self._given.port != 0
        return not self._listen and is_fixed and self._peering.has_service_elsewhere

    def _is_needed(self) -> bool:
        with self._replica.db.read():
            return not self._replica.access().alone or Invites(self._replica).needs_port()
