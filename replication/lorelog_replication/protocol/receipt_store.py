"""The latest receipt of each device, which members pass on so that `status` covers everyone.

Two devices whose hellos have the same digest of receipts exchange none. Otherwise each sends all
that it has, and from then on only those that change.
"""

from collections.abc import Collection, Iterable
from hashlib import sha256

from lorelog import limits
from lorelog.base.encoding import encode
from lorelog.engine.replica import Replica
from lorelog.engine.roster.receipt import Receipt
from lorelog_replication.protocol.inventory import Holdings, Tips

# Each device hears every other's receipts, so a larger team passes them on less often.
_PAUSE_SECONDS_PER_DEVICE = 0.25

Receipts = dict[tuple[bytes, bytes], Receipt]  # by device and scope


class ReceiptStore:
    """One for all the sessions of a process. Calls need an open transaction."""

    def __init__(self, replica: Replica, holdings: Holdings) -> None:
        self._replica = replica
        self._holdings = holdings
        self._latest: Receipts = {}
        self._unsaved: Receipts = {}
        self._signed_for: dict[bytes, Tips] = {}  # by scope
        self._serial = 0
        self.version = 0  # goes up with each receipt that is adopted

    @property
    def pause_seconds(self) -> float:
        return _PAUSE_SECONDS_PER_DEVICE * len(self._holdings.access.roster.active)

    def refresh(self) -> None:
        """Take in what other processes have stored, and sign for the logs that have grown."""
        for serial, receipt in self._replica.peers.receipts_after(self._serial).items():
            self._serial = serial
            self._adopt(receipt)
        for scope, logs in self._holdings.by_scope.items():
            if logs is not self._signed_for.get(scope):
                self._signed_for[scope] = logs
                key, access = self._replica.membership.key, self._holdings.access
                self._adopt(Receipt.sign(key, access, scope, logs))

    def of(self, scopes: Collection[bytes]) -> Receipts:
        """Those of the devices that may see these scopes now, this one's included."""
        access = self._holdings.access
        return {
            (device, scope): receipt
            for (device, scope), receipt in self._latest.items()
            if scope in scopes and scope in access.visible_to(device)
        }

    def hear(self, receipts: Iterable[Receipt]) -> None:
        """A receipt that is not valid here is dropped. The peer's roster may make it valid."""
        access = self._replica.access()
        for receipt in receipts:
            place = receipt.device, receipt.scope
            if receipt.is_later_than(self._latest.get(place)) and receipt.is_valid(access):
                self._unsaved[place] = receipt
                self._adopt(receipt)

    def take_unsaved(self) -> list[Receipt]:
        """This needs no transaction."""
        unsaved, self._unsaved = self._unsaved, {}
        return list(unsaved.values())

    def _adopt(self, receipt: Receipt) -> None:
        if receipt.is_later_than(self._latest.get(place := (receipt.device, receipt.scope))):
            self._latest[place] = receipt
            self.version += 1


class ReceiptReconciler:
    """What one session has told its peer. Calls need an open transaction."""

    def __init__(self, store: ReceiptStore, scopes: Collection[bytes]) -> None:
        self._store = store
        self._scopes = scopes
        store.refresh()
        self._told = store.of(scopes)
        self._told_version = -1  # of the store, when all of it had been told
        versions = sorted((receipt.count, receipt.signature) for receipt in self._told.values())
        self.digest = sha256(encode(versions)).digest()[:16]
        self._is_understood = self._is_paced = False
        self.paused_until: float | None = None

    def begin(self, their_digest: bytes, scopes: Collection[bytes], *, is_brief: bool) -> bool:
        """Returns whether the two have receipts to exchange. An older peer gives no digest."""
        self._scopes, self._is_understood, self._is_paced = scopes, bool(their_digest), not is_brief
        if differ := their_digest not in (b"", self.digest):
            self._told = {}
        return differ

    def hurry(self) -> None:
        self.paused_until = None

    def tick(self, now: float) -> None:
        if self.paused_until is not None and now >= self.paused_until:
            self.paused_until = None

    def hear(self, receipts: Collection[Receipt]) -> None:
        self._store.hear(receipt for receipt in receipts if receipt.scope in self._scopes)
        for receipt in receipts:
            place = receipt.device, receipt.scope
            if place in self._told and receipt.is_later_than(self._told[place]):
                self._told[place] = receipt

    def news(self, now: float) -> tuple[Receipt, ...]:
        """The receipts to send now, which then count as told."""
        if self.paused_until is not None or not self._is_understood:
            return ()
        self._store.refresh()
        if self._told_version == self._store.version:
            return ()
        news, room = [], limits.SEND_BATCH_BYTES
        for place, receipt in self._store.of(self._scopes).items():
            if room > 0 and receipt.is_later_than(self._told.get(place)):
                news.append(receipt)
                self._told[place] = receipt
                room -= len(receipt.encoded_tips)
        if room > 0:
            self._told_version = self._store.version
            if news and self._is_paced:
                self.paused_until = now + self._store.pause_seconds
        return tuple(news)
