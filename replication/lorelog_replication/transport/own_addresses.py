"""The addresses at which others may reach a listener."""

from ipaddress import ip_address

import ifaddr

from lorelog import limits
from lorelog.base.addresses import Address

_CONTAINER_BRIDGES = ("docker", "br-", "virbr")


def local_hosts() -> list[str]:
    """This computer's addresses on every network, VPNs included, the likeliest first."""
    adapters = sorted(ifaddr.get_adapters(), key=lambda a: a.name.startswith(_CONTAINER_BRIDGES))
    hosts = [ip.ip if isinstance(ip.ip, str) else ip.ip[0] for a in adapters for ip in a.ips]
    return [host for host in hosts if not ip_address(host).is_loopback]


def reachable_at(bound: Address) -> list[str]:
    if not bound.is_wildcard:
        return [str(bound)]
    version = ip_address(bound.host).version
    parsed = (ip_address(host) for host in local_hosts())
    hosts = [str(ip) for ip in parsed if ip.version == version and not ip.is_link_local]
    hosts = [*hosts[: limits.MAX_ADDRESSES_PER_DEVICE - 2], "127.0.0.1" if version == 4 else "::1"]
    return [str(Address(host, bound.port)) for host in hosts]
