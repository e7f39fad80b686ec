"""Keeping connections to neighbours, and following this computer's own changes of address."""

import logging
import queue
from contextlib import suppress
from random import Random

import trio

from lorelog import limits
from lorelog.errors import SyncError
from lorelog_replication.protocol.neighbours import Neighbours
from lorelog_replication.transport import own_addresses
from lorelog_replication.transport.peering import Peering

logger = logging.getLogger("lorelog.sync")


class Gossip:
    def __init__(self, peering: Peering, *, mdns: bool) -> None:
        self._peering = peering
        self._driver = peering.driver
        self._mdns = mdns
        self._token = trio.lowlevel.current_trio_token()
        self._neighbours = Neighbours(self._driver.swarm, Random(), trio.current_time())
        self._sightings = queue.SimpleQueue[tuple[bytes, list[str]]]()
        self._nursery: trio.Nursery

    async def run(self) -> None:
        async with trio.open_nursery() as self._nursery:
            if self._mdns:
                from lorelog_replication.transport.discovery import Discovery  # loads zeroconf

                self._nursery.start_soon(Discovery(self._peering, self._on_sighting).run)
            with self._driver.planning(self._plan):
                await self._follow_own_address()

    def _plan(self, now: float) -> float | None:
        """Runs in the swarm's thread."""
        while not self._sightings.empty():
            device, addresses = self._sightings.get()
            self._driver.swarm.known_addresses.hear_about([(device, addresses)])
            self._neighbours.hurry(device)
        if self._driver.is_closing:
            return None
        for device, addresses in self._neighbours.to_dial(now):
            self._token.run_sync_soon(self._start_dialling, device, addresses)
        return self._neighbours.next_look_at

    def _start_dialling(self, device: bytes, addresses: list[str]) -> None:
        with suppress(RuntimeError):  # The node has closed meanwhile.
            self._nursery.start_soon(self._keep, device, addresses)

    async def _keep(self, device: bytes, addresses: list[str]) -> None:
        worked = False
        try:
            session = (await self._peering.converse(addresses, device)).session
            worked = bool(session.reconciler and session.reconciler.has_caught_up)
        except SyncError:
            pass  # `status` has the reason.
        except Exception:
            logger.exception("the connection to %s failed", addresses[0])
        now = trio.current_time()
        await self._driver.call(lambda: self._neighbours.finished(device, now, worked=worked))

    def _on_sighting(self, device: bytes, addresses: list[str]) -> None:
        self._sightings.put((device, addresses))
        self._token.run_sync_soon(self._driver.wake.set)

    async def _follow_own_address(self) -> None:
        hosts = set(own_addresses.local_hosts())
        while True:
            await trio.sleep(limits.ADDRESS_CHECK_SECONDS)
            with suppress(OSError):  # such as having no descriptor to spare
                before, hosts = hosts, set(own_addresses.local_hosts())
                if before != hosts:
                    await self._peering.advertise()
                    # Those connections are dead, though nothing would say so for a long time.
                    self._peering.hang_up_from(before - hosts)
                    await self._driver.call(self._neighbours.hurry)
