"""What this computer has learned about each other device. None of it is replicated."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from lorelog import limits
from lorelog.base.encoding import decode, encode
from lorelog.engine.log.operation import Ref
from lorelog.engine.roster.receipt import Receipt
from lorelog.engine.store.database import Database

SCHEMA = """
CREATE TABLE peers(
    device BLOB PRIMARY KEY, addresses TEXT NOT NULL DEFAULT '', tips BLOB, success_us INTEGER,
    error TEXT, error_us INTEGER, upgrade TEXT, connected INTEGER NOT NULL DEFAULT false
);
"""
VERSION_2 = """
CREATE TABLE receipts(
    device BLOB NOT NULL, scope BLOB NOT NULL, receipt BLOB NOT NULL, received_us INTEGER NOT NULL,
    serial INTEGER NOT NULL UNIQUE, PRIMARY KEY(device, scope)
);
"""

_ADDRESSES_VERSION = "addresses version"
_REMOVAL_NOTICE = "removal notice"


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

    def connected(self) -> list[bytes]:
        return self._db.column("SELECT device FROM peers WHERE connected")

    def addresses(self) -> dict[bytes, list[str]]:
        rows = self._db.execute("SELECT device, addresses FROM peers")
        return {device: addresses.split() for device, addresses in rows}

    def addresses_version(self) -> int:
        """Goes up whenever an address changes."""
        return self._db.get_meta(_ADDRESSES_VERSION) or 0

    def add_addresses(self, device: bytes, addresses: list[str], *, first_hand: bool) -> None:
        """One that a third device told of ranks second. It may be news of a move, so it is kept."""
        old = (self._db.value("SELECT addresses FROM peers WHERE device = ?", device) or "").split()
        if first_hand:
            ordered = [*addresses, *old]
        else:
            ordered = [*old[:1], *(address for address in addresses if address not in old), *old]
        kept = list(dict.fromkeys(ordered))[: limits.MAX_ADDRESSES_PER_DEVICE]
        if kept != old:
            self._set(device, addresses=" ".join(kept))
            self._db.set_meta(_ADDRESSES_VERSION, self.addresses_version() + 1)

    def note_tips(self, device: bytes, tips: list[Ref]) -> None:
        self._set(device, tips=encode(tips))

    def note_success(self, device: bytes, now_us: int) -> None:
        self._set(device, success_us=now_us, error=None, error_us=None, upgrade=None)

    def note_error(self, device: bytes, now_us: int, error: str) -> None:
        self._set(device, error=error, error_us=now_us)

    def note_upgrade(self, device: bytes, who: str) -> None:
        self._set(device, upgrade=who)

    def note_connected(self, devices: Collection[bytes]) -> None:
        for device in sorted({*devices} ^ {*self.connected()}):
            self._set(device, connected=device in devices)

    def receipts_of(self, device: bytes) -> list[tuple[Receipt, int]]:
        """A device's latest receipt for each scope, with the time at which it came."""
        rows = self._db.execute(
            "SELECT receipt, received_us FROM receipts WHERE device = ?", device
        )
        return [(decode(receipt, Receipt), received_us) for receipt, received_us in rows]

    def receipts_after(self, serial: int) -> dict[int, Receipt]:
        """By their serial numbers, which rise with each receipt that is kept."""
        rows = self._db.execute(
            "SELECT serial, receipt FROM receipts WHERE serial > ? ORDER BY serial", serial
        )
        return {serial: decode(receipt, Receipt) for serial, receipt in rows}

    def keep_receipts(self, receipts: Iterable[Receipt], now_us: int) -> None:
        """Keep each that is later than the one held. They must have been found valid."""
        for receipt in receipts:
            place = receipt.device, receipt.scope
            held = self._db.value(
                "SELECT receipt FROM receipts WHERE device = ? AND scope = ?", *place
            )
            if receipt.is_later_than(held and decode(held, Receipt)):
                self._db.execute(
                    "REPLACE INTO receipts "
                    "VALUES(?, ?, ?, ?, (SELECT coalesce(max(serial), 0) + 1 FROM receipts))",
                    *place,
                    encode(receipt),
                    now_us,
                )

    def removal_notice(self) -> bytes:
        """What a member has shown this computer as proof of its removal, if anything."""
        return self._db.get_meta(_REMOVAL_NOTICE) or b""

    def keep_removal_notice(self, notice: bytes) -> None:
        self._db.set_meta(_REMOVAL_NOTICE, notice)

    def _set(self, device: bytes, **values: object) -> None:
        changes = ", ".join(f"{name} = ?" for name in values)
        self._db.execute(
            "INSERT OR IGNORE INTO peers(device) VALUES(?);"
            f"UPDATE peers SET {changes} WHERE device = ?",
            device,
            *values.values(),
            device,
        )
