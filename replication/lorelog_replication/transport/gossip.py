"""Keeping connections to neighbours, and following this computer's own changes of address."""

import queue
from contextlib import suppress
from random import Random

import trio
from trio.to_thread import run_sync

from lorelog import limits
from lorelog.addresses import Address
from lorelog.errors import SyncError
from lorelog_replication.protocol.neighbours import Neighbours
from lorelog_replication.transport import interfaces
from lorelog_replication.transport.discovery import Discovery
from lorelog_replication.transport.peering import Peering


class Gossip:
    def __init__(self, peering: Peering, *, mdns: bool) -> None:
        self._peering = peering
        self._pump = peering.pump
        self._mdns = mdns
        self._token = trio.lowlevel.current_trio_token()
        self._neighbours = Neighbours(self._pump.swarm, Random(), trio.current_time())
        self._sightings = queue.SimpleQueue[tuple[bytes, list[str]]]()
        self._nursery: trio.Nursery

    async def run(self) -> None:
        async with trio.open_nursery() as self._nursery:
            with self._pump.planning(self._plan):
                await self._follow_own_address()

    def _plan(self, now: float) -> float | None:
        """Runs in the swarm's thread."""
        while not self._sightings.empty():
            device, addresses = self._sightings.get()
            self._pump.swarm.address_book.hear_about([(device, addresses)])
            self._neighbours.hurry(device)
        for device, addresses in self._neighbours.to_dial(now):
            self._token.run_sync_soon(self._start_dialling, device, addresses)
        return self._neighbours.next_look_at

    def _start_dialling(self, device: bytes, addresses: list[str]) -> None:
        with suppress(RuntimeError):  # The node has closed meanwhile.
            self._nursery.start_soon(self._keep, device, addresses)

    async def _keep(self, device: bytes, addresses: list[str]) -> None:
        worked = False
        with suppress(SyncError):
            session = (await self._peering.converse(addresses, device)).session
            worked = bool(session.exchange and session.exchange.has_caught_up)
        now = trio.current_time()
        await self._pump.call(lambda: self._neighbours.finished(device, now, worked=worked))

    def _on_sighting(self, device: bytes, addresses: list[str]) -> None:
        self._sightings.put((device, addresses))
        self._token.run_sync_soon(self._pump.wake.set)

    async def _follow_own_address(self) -> None:
        holdings = self._pump.swarm.holdings
        discovery = Discovery(lambda: holdings.standing.roster, self._on_sighting)
        hosts, announced = set(interfaces.local_hosts()), None
        try:
            while True:
                before, hosts = hosts, set(interfaces.local_hosts())
                if before != hosts:
                    await self._peering.advertise()
                    # Those connections are dead, though nothing would say so for a long time.
                    self._peering.hang_up_from(before - hosts)
                    await self._pump.call(self._neighbours.hurry)
                standing = holdings.standing
                own = [a for a in map(Address.parse, self._peering.addresses) if a.host in hosts]
                wanted = (standing.identity, own) if own and not standing.alone else None
                if self._mdns and wanted != announced:
                    announced = wanted
                    await run_sync(discovery.start, standing.identity.device, own if wanted else [])
                await trio.sleep(limits.ADDRESS_CHECK_SECONDS)
        finally:
            with trio.CancelScope(shield=True):
                await run_sync(discovery.stop)
