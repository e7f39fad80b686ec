"""A local network made of namespaces: one for each host, and one for the bridge that joins them.

Nothing touches the machine's own network, and closing deletes every namespace that was made.
"""

import json
import os
import shutil
import subprocess
from collections.abc import Collection, Sequence
from typing import Self

_SUBNET = "10.77.0"
_RULES = """
table inet faults {
    set cut_off { type ipv4_addr; }
    counter arrived {}
    counter lost {}
    chain loss {}
    chain input {
        type filter hook input priority 0;
        iifname "eth0" ip saddr @cut_off drop
        iifname "eth0" jump loss
    }
}
"""


def why_unavailable() -> str | None:
    if not (shutil.which("ip") and shutil.which("nft")):
        return "it needs `ip` and `nft`, from iproute2 and nftables"
    try:
        with Lan(["probe"]):
            return None
    except subprocess.CalledProcessError as error:
        return f"it needs root and network namespaces ({error.stderr.strip()})"


class Lan:
    def __init__(self, hosts: Sequence[str]) -> None:
        self._hosts = hosts
        self._prefix = f"lorelog-{os.getpid()}-{os.urandom(2).hex()}"
        self._made: list[str] = []
        self._addresses_given = 0
        self.addresses: dict[str, str] = {}

    def __enter__(self) -> Self:
        try:
            self._make("bridge", "link add name br0 up type bridge mcast_snooping 0")
            for host in self._hosts:
                self._plug_in(host)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        while self._made:
            subprocess.run(["ip", "netns", "delete", self._made.pop()], check=False)

    def inside(self, host: str) -> tuple[str, ...]:
        """What to put before a command, which keeps its process id, to run it on a host."""
        return ("ip", "netns", "exec", self._namespace(host))

    def partition(self, side: Collection[str]) -> None:
        """Silently drop all that passes between these hosts and the rest. An empty side heals."""
        for host in self._hosts:
            others = [a for h, a in self.addresses.items() if (h in side) != (host in side)]
            additions = (f"add element inet faults cut_off {{ {other} }}" for other in others)
            self._nft(host, "flush set inet faults cut_off", *additions)

    def lose(self, percent: int) -> None:
        for host in self._hosts:
            rules = (
                "counter name arrived",
                f"numgen random mod 100 <= {percent - 1} counter name lost drop",
            )
            additions = (f"add rule inet faults loss {rule}" for rule in rules if percent)
            self._nft(host, "flush chain inet faults loss", *additions)

    def packets(self, counter: str) -> int:
        """How many have `arrived` at the hosts while loss was on, or were `lost` of those."""
        command = ("nft", "--json", "list", "counter", "inet", "faults", counter)
        listings = (json.loads(_run(*self.inside(host), *command)) for host in self._hosts)
        return sum(listing["nftables"][-1]["counter"]["packets"] for listing in listings)

    def readdress(self, hosts: Collection[str]) -> None:
        """All lose their addresses before any gets a new one, so none can tell another of it."""
        for host in hosts:
            self._ip(host, "address flush dev eth0")
        for host in hosts:
            self._addresses_given += 1
            self.addresses[host] = f"{_SUBNET}.{self._addresses_given}"
            self._ip(host, f"address add {self.addresses[host]}/24 dev eth0")

    def _plug_in(self, host: str) -> None:
        self._make(host, "link set lo up")
        # One segment to a packet, so that loss is of packets as a real network would carry them.
        peer = f"peer name eth0 gso_max_segs 1 netns {self._namespace(host)}"
        self._ip("bridge", f"link add name to-{host} master br0 up type veth {peer}")
        self._ip(host, "link set eth0 up")
        self.readdress([host])
        self._nft(host, _RULES)

    def _make(self, name: str, command: str) -> None:
        _run("ip", "netns", "add", self._namespace(name))
        self._made.append(self._namespace(name))
        self._ip(name, command)

    def _namespace(self, name: str) -> str:
        return f"{self._prefix}-{name}"

    def _ip(self, name: str, command: str) -> None:
        _run("ip", "-netns", self._namespace(name), *command.split())

    def _nft(self, host: str, *lines: str) -> None:
        _run(*self.inside(host), "nft", "--file", "-", script="\n".join(lines) + "\n")


def _run(*command: str, script: str = "") -> str:
    return subprocess.run(
        command, input=script, capture_output=True, text=True, check=True, timeout=60
    ).stdout
