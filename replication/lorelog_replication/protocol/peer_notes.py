"""Recording what sessions learn of their peers, for `status`. It is written in batches."""

from collections.abc import Sequence
from contextlib import suppress

from lorelog import limits
from lorelog.engine.replica import Replica
from lorelog.errors import StoreError
from lorelog_replication.protocol.known_addresses import KnownAddresses
from lorelog_replication.protocol.receipt_store import ReceiptStore
from lorelog_replication.protocol.session import SyncSession


class PeerNotes:
    def __init__(
        self,
        replica: Replica,
        known_addresses: KnownAddresses,
        receipt_store: ReceiptStore,
        *,
        service: bool,
    ) -> None:
        self._replica = replica
        self._known_addresses = known_addresses
        self._receipt_store = receipt_store
        self._service = service
        self._changed: dict[SyncSession, None] = {}
        self._failures: dict[bytes, str] = {}
        self._saved_at = float("-inf")
        self._urgent = service  # A service that was killed has left its connections noted.

    @property
    def next_save_at(self) -> float | None:
        # Once a peer's sync has ended, calls to it must find its new address in the store.
        if self._urgent or self._known_addresses.has_unsaved_move:
            return 0.0
        pending = self._changed or self._known_addresses.has_unsaved
        return self._saved_at + limits.PEER_NOTES_SECONDS if pending else None

    def heard(self, session: SyncSession) -> None:
        self._changed[session] = None

    def ended(self, session: SyncSession) -> None:
        self._changed[session], self._urgent = None, True

    def unreachable(self, device: bytes, error: str) -> None:
        self._failures[device], self._urgent = error, True

    def save_if_due(self, sessions: Sequence[SyncSession], now: float) -> None:
        due_at = self.next_save_at
        if due_at is not None and now >= due_at:
            self._saved_at = now
            self.save(sessions)

    def save(self, sessions: Sequence[SyncSession]) -> None:
        if self.next_save_at is None:
            return
        changed, failures = self._changed, self._failures
        self._changed, self._failures, self._urgent = {}, {}, False
        replica, peers = self._replica, self._replica.peers
        addresses = self._known_addresses.take_unsaved()
        receipts = self._receipt_store.take_unsaved()
        live = {s.device for s in sessions if s.reconciler and not (s.ending or s.is_brief)}
        # Sync goes on without these notes, if the disk will not take them.
        # New addresses are written durably, which also wakes the service.
        with suppress(StoreError), replica.db.write(durable=bool(addresses)):
            self._known_addresses.save(addresses)
            peers.keep_receipts(receipts, replica.clock())
            for device in failures.keys() - live:
                peers.note_error(device, replica.clock(), failures[device])
            for session in changed:
                self._note(session, is_replaced=session.device in live)
            if self._service:
                peers.note_connected(live)

    def _note(self, session: SyncSession, *, is_replaced: bool) -> None:
        peers, now_us = self._replica.peers, self._replica.clock()
        reconciler, ending = session.reconciler, session.ending
        if reconciler and not reconciler.inventory.awaited:
            tips = [tip for tips in reconciler.inventory.theirs.values() for tip in tips]
            peers.note_tips(session.device, tips)
        if reconciler and reconciler.has_caught_up:
            peers.note_success(session.device, now_us)
        if ending and ending.error and not is_replaced:
            peers.note_error(session.device, now_us, ending.error)
        if ending and ending.upgrade:
            peers.note_upgrade(session.device, ending.upgrade)
