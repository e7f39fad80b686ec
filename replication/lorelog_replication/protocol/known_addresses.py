"""Where each device can be reached. Members pass this on; a wrong address only fails to verify."""

from collections.abc import Iterable, Mapping

from lorelog import limits
from lorelog.base.addresses import Address
from lorelog.engine.replica import Replica
from lorelog.errors import InvalidInputError
from lorelog_replication.protocol.inventory import Holdings

_PASSED_ON_PER_DEVICE = 3

Heard = dict[tuple[bytes, bool], list[str]]  # by device, and whether it is first-hand


class KnownAddresses:
    def __init__(self, replica: Replica, holdings: Holdings) -> None:
        self._replica = replica
        self._holdings = holdings
        self._unsaved: Heard = {}
        self.own: list[str] = []
        self.known: Mapping[bytes, list[str]] = {}
        self.version = 0  # goes up when `known` changes

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved)

    @property
    def has_unsaved_move(self) -> bool:
        """Whether a device has itself named an address that the store does not have."""
        return any(
            first_hand and not set(addresses) <= set(self.known.get(device, ()))
            for (device, first_hand), addresses in self._unsaved.items()
        )

    def hear_from(self, device: bytes, addresses: list[str], host: str | None) -> None:
        """What a device says of itself. `host` is where its connection came from, if it dialled."""
        told = _valid(addresses)
        seen = [Address(host, address.port) for address in told[:1] if host]
        self._note(device, [a for a in seen if a in told] + told + seen, first_hand=True)

    def reached(self, device: bytes, address: Address) -> None:
        self._note(device, [address], first_hand=True)

    def hear_about(self, devices: Iterable[tuple[bytes, list[str]]]) -> None:
        for device, addresses in devices:
            if addresses != self.known.get(device):  # Each new peer repeats the whole list.
                self._note(device, _valid(addresses), first_hand=False)

    def take_unsaved(self) -> Heard:
        unsaved, self._unsaved = self._unsaved, {}
        return unsaved

    def save(self, unsaved: Heard) -> None:
        """Needs a write transaction."""
        access = self._holdings.access
        for (device, first_hand), addresses in unsaved.items():
            if access.roster.is_active(device) and device != access.identity.device:
                self._replica.peers.add_addresses(device, addresses, first_hand=first_hand)
        self.load()

    def load(self) -> None:
        """Needs an open transaction."""
        version = self._replica.peers.addresses_version()
        if version != self.version:
            self.known, self.version = self._replica.peers.addresses(), version

    def news(
        self, peer: bytes, told: dict[bytes, list[str]], most: int | None = None
    ) -> list[tuple[bytes, list[str]]]:
        """The addresses that a peer has not been told yet, the workspace's first.

        They are added to `told`.
        """
        access = self._holdings.access
        news = [
            (device, best)
            for device, addresses in self.known.items()
            if device != peer and access.roster.is_active(device)
            if (best := addresses[:_PASSED_ON_PER_DEVICE])
            and not set(best) <= set(told.get(device, ()))
        ]
        news = sorted(news, key=lambda one: not access.is_workspace(one[0]))[:most]
        told.update(news)
        return news

    def _note(self, device: bytes, addresses: list[Address], *, first_hand: bool) -> None:
        if addresses and len(self._unsaved) < limits.MAX_TIPS_PER_PEER:
            noted = [*self._unsaved.get((device, first_hand), ()), *map(str, addresses)]
            self._unsaved[device, first_hand] = noted[: limits.MAX_ADDRESSES_PER_DEVICE]


def _valid(addresses: list[str]) -> list[Address]:
    try:
        return [address for address in map(Address.parse, addresses) if address.is_dialable]
    except InvalidInputError:
        return []
