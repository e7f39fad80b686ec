"""Finding members on the local network by mDNS.

A device is announced under a hash of the network's id and its key, which says nothing to anyone who
lacks the roster. What is found is only a hint: TLS still proves who answers.
"""

import logging
import os
from collections.abc import Callable
from hashlib import sha256
from ipaddress import ip_address

from zeroconf import Error, ServiceBrowser, ServiceInfo, ServiceStateChange, Zeroconf

from lorelog.addresses import Address
from lorelog.roster.roster import Roster

logger = logging.getLogger("lorelog.sync")

_SERVICE = "_lorelog._tcp.local."
_LOOKUP_MILLISECONDS = 2000


def _alias(network: bytes, device: bytes) -> str:
    return sha256(b"lorelog mdns\0" + network + device).hexdigest()[:24]


class Discovery:
    """Its calls block, and `on_found` is called from another thread."""

    def __init__(
        self, roster: Callable[[], Roster], on_found: Callable[[bytes, list[str]], None]
    ) -> None:
        self._roster = roster
        self._on_found = on_found
        self._zeroconf: Zeroconf | None = None
        self._browser: ServiceBrowser | None = None

    def start(self, device: bytes, addresses: list[Address]) -> None:
        """Announce these addresses in place of any before, and look around on their networks."""
        self.stop()
        hosts = [address.host for address in addresses if ip_address(address.host).version == 4]
        if not hosts:
            return
        name = f"{_alias(self._roster().network, device)}-{os.urandom(4).hex()}"
        info = ServiceInfo(
            _SERVICE,
            f"{name}.{_SERVICE}",
            port=addresses[0].port,
            parsed_addresses=hosts,
            server=f"{name}.local.",
        )
        try:
            self._zeroconf = Zeroconf(interfaces=hosts)
            self._browser = ServiceBrowser(self._zeroconf, _SERVICE, handlers=[self._on_change])
            self._zeroconf.register_service(info, cooperating_responders=True)
        except (OSError, Error, RuntimeError) as error:
            logger.warning("cannot look for members on the local network: %s", error)
            self.stop()

    def stop(self) -> None:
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
        roster = self._roster()
        for device in roster.active:
            if name.startswith(_alias(roster.network, device.key)):
                info = zeroconf.get_service_info(service_type, name, _LOOKUP_MILLISECONDS)
                if info and info.port:
                    found = [str(Address(host, info.port)) for host in info.parsed_addresses()]
                    self._on_found(device.key, found)
