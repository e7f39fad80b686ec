"""Finding members on the local network by mDNS.

A device is announced under a hash of the network's id and its key, which says nothing to anyone who
lacks the roster. What is found is only a hint: TLS still proves who answers.
"""

import logging
import math
import os
from collections.abc import Callable
from hashlib import sha256
from ipaddress import IPv4Address

import trio
from trio.to_thread import run_sync
from zeroconf import Error, ServiceBrowser, ServiceInfo, ServiceStateChange, Zeroconf

from lorelog import limits
from lorelog.base.addresses import Address
from lorelog_replication.transport.peering import Peering

logger = logging.getLogger("lorelog.sync")

_SERVICE = "_lorelog._tcp.local."


def _alias(network: bytes, device: bytes) -> str:
    return sha256(b"lorelog mdns\0" + network + device).hexdigest()[:24]


def _is_on_a_lan(host: str) -> bool:
    try:
        return not IPv4Address(host).is_loopback
    except ValueError:
        return False


class Discovery:
    def __init__(self, peering: Peering, on_found: Callable[[bytes, list[str]], None]) -> None:
        """`on_found` is called from another thread."""
        self._peering = peering
        self._swarm = peering.driver.swarm
        self._on_found = on_found
        self._zeroconf: Zeroconf | None = None
        self._browser: ServiceBrowser | None = None

    async def run(self) -> None:
        announced: tuple[str, list[Address]] | None = None
        search_at = math.inf
        try:
            while True:
                await self._peering.readdressed.wait(
                    trio.current_time() + limits.ADDRESS_CHECK_SECONDS
                )
                wanted, now = self._announcement(), trio.current_time()
                if wanted != announced or (now >= search_at and self._misses_someone()):
                    await run_sync(self._search, wanted, wanted != announced)
                    announced, search_at = wanted, now + limits.MDNS_SEARCH_SECONDS
        finally:
            with trio.CancelScope(shield=True):
                await run_sync(self._stop)

    def _announcement(self) -> tuple[str, list[Address]] | None:
        """Our name and addresses, unless nobody on a local network has a use for them."""
        access, addresses = self._swarm.holdings.access, self._peering.addresses
        own = [address for address in map(Address.parse, addresses) if _is_on_a_lan(address.host)]
        if access.alone or not own:
            return None
        return _alias(access.identity.network, access.identity.device), own

    def _misses_someone(self) -> bool:
        access = self._swarm.holdings.access
        near = {
            access.identity.device,
            *(link.session.device for link in self._peering.driver.links),
        }
        return any(device.key not in near for device in access.roster.active)

    def _search(self, announcement: tuple[str, list[Address]] | None, is_new: bool) -> None:
        """A browser asks only in its first seconds, when the network may be down. So start anew."""
        try:
            if is_new:
                self._stop()
            if announcement:
                self._zeroconf = self._zeroconf or self._announce(*announcement)
                if self._browser:
                    self._browser.cancel()
                self._browser = ServiceBrowser(self._zeroconf, _SERVICE, handlers=[self._on_change])
        except (OSError, Error, RuntimeError) as error:
            if is_new:
                logger.warning("cannot look for members on the local network: %s", error)
            self._stop()

    def _announce(self, alias: str, addresses: list[Address]) -> Zeroconf:
        hosts, name = [address.host for address in addresses], f"{alias}-{os.urandom(4).hex()}"
        info = ServiceInfo(
            _SERVICE,
            f"{name}.{_SERVICE}",
            port=addresses[0].port,
            parsed_addresses=hosts,
            server=f"{name}.local.",
        )
        self._zeroconf = Zeroconf(interfaces=hosts)
        self._zeroconf.register_service(info, cooperating_responders=True)
        return self._zeroconf

    def _stop(self) -> None:
        if self._browser:
            self._browser.cancel()
        if self._zeroconf:
            self._zeroconf.close()
        self._zeroconf = self._browser = None

    def _on_change(
        self, zeroconf: Zeroconf, service_type: str, name: str, state_change: ServiceStateChange
    ) -> None:
        if state_change is ServiceStateChange.Removed:
            return
        roster = self._swarm.holdings.access.roster
        for device in roster.active:
            if name.startswith(_alias(roster.network, device.key)):
                milliseconds = int(limits.MDNS_LOOKUP_SECONDS * 1000)
                info = zeroconf.get_service_info(service_type, name, milliseconds)
                if info and info.port:
                    found = [str(Address(host, info.port)) for host in info.parsed_addresses()]
                    self._on_found(device.key, found)
