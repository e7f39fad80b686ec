"""What this computer has learned about each other device. None of it is replicated."""

from collections.abc import Collection
from dataclasses import dataclass

from lorelog import limits
from lorelog.encoding import decode, encode
from lorelog.log.operation import Ref
from lorelog.store.database import Database

SCHEMA = """
CREATE TABLE peers(
    device BLOB PRIMARY KEY, addresses TEXT NOT NULL DEFAULT '', tips BLOB, success_us INTEGER,
    error TEXT, error_us INTEGER, upgrade TEXT, connected INTEGER NOT NULL DEFAULT false
);
"""

_ADDRESSES_VERSION = "addresses version"


@dataclass(frozen=True)
class Peer:
    device: bytes
    addresses: tuple[str, ...] = ()  # the most promising first
    tips: tuple[Ref, ...] = ()  # what it last said that it holds
    success_us: int | None = None
    error: str | None = None  # since the last success
    error_us: int | None = None
    upgrade: str | None = None  # "them" or "us", if one side's protocol is too old for the other
    connected: bool = False  # to the service, if that is running


class PeerTable:
    """All calls need an open transaction."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> dict[bytes, Peer]:
        return {
            device: Peer(
                device,
                tuple(addresses.split()),
                decode(tips, tuple[Ref, ...]) if tips else (),
                *rest,
            )
            for device, addresses, tips, *rest in self._db.execute("SELECT * FROM peers")
        }

    def addresses(self) -> dict[bytes, list[str]]:
        rows = self._db.execute("SELECT device, addresses FROM peers")
        return {device: addresses.split() for device, addresses in rows}

    def addresses_version(self) -> int:
        """Goes up whenever an address changes."""
        return self._db.fact(_ADDRESSES_VERSION) or 0

    def add_addresses(self, device: bytes, addresses: list[str], *, first_hand: bool) -> None:
        """Hearsay comes second, but always finds room, since it may be news of a move."""
        old = (self._db.value("SELECT addresses FROM peers WHERE device = ?", device) or "").split()
        if first_hand:
            ordered = [*addresses, *old]
        else:
            ordered = [*old[:1], *(address for address in addresses if address not in old), *old]
        kept = list(dict.fromkeys(ordered))[: limits.MAX_ADDRESSES_PER_DEVICE]
        if kept != old:
            self._set(device, addresses=" ".join(kept))
            self._db.set_fact(_ADDRESSES_VERSION, self.addresses_version() + 1)

    def note_tips(self, device: bytes, tips: list[Ref]) -> None:
        self._set(device, tips=encode(tips))

    def note_success(self, device: bytes, now_us: int) -> None:
        self._set(device, success_us=now_us, error=None, error_us=None, upgrade=None)

    def note_error(self, device: bytes, now_us: int, error: str) -> None:
        self._set(device, error=error, error_us=now_us)

    def note_upgrade(self, device: bytes, who: str) -> None:
        self._set(device, upgrade=who)

    def note_connected(self, devices: Collection[bytes]) -> None:
        self._db.execute("UPDATE peers SET connected = false WHERE connected")
        for device in devices:
            self._set(device, connected=True)

    def _set(self, device: bytes, **values: object) -> None:
        changes = ", ".join(f"{name} = ?" for name in values)
        self._db.execute(
            "INSERT OR IGNORE INTO peers(device) VALUES(?);"
            f"UPDATE peers SET {changes} WHERE device = ?",
            device,
            *values.values(),
            device,
        )
