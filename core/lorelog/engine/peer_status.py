"""How far each peer has come, going only by what it has said itself: directly, or in a receipt."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from lorelog.base.times import to_datetime_or_none
from lorelog.engine.log.difference import Coverage
from lorelog.engine.log.operation import Kind, LogName, Ref
from lorelog.engine.replica import Replica
from lorelog.engine.roster.access import ME, SHARED
from lorelog.engine.roster.peer_table import Peer


@dataclass(frozen=True)
class PeerStatus:
    """Another device, and how far it is known to have come."""

    device: str
    author: str
    addresses: list[str]
    connected: bool  # to the service, now
    behind: int  # operations held here that it has not said that it holds
    ahead: int  # operations that it has said that it holds, and that have not come
    unapplied_forgets: int  # among those that it is behind by
    # False if it may have gone on unheard: it is not connected and no receipt of it has come, or
    # this computer has been removed.
    progress_known: bool
    last_success: datetime | None  # of a direct sync
    last_receipt: datetime | None  # when its latest came, by any way
    last_error: str | None  # since the last success
    last_error_at: datetime | None
    must_upgrade: bool


class PeerView:
    """One peer's last word on what it holds, set against the logs here."""

    def __init__(self, replica: Replica, known: Peer, events: Mapping[bytes, Ref]) -> None:
        """`events` are the roster's operations, by id."""
        self.known = known
        self._replica = replica
        access = replica.access()
        receipts = [
            one for one in replica.peers.receipts_of(known.device) if one[0].is_valid(access)
        ]
        self._receipt_us = max((received_us for _, received_us in receipts), default=None)
        self._receipted = [tip for receipt, _ in receipts for tip in receipt.tips]
        self._scopes = [
            scope
            for scope in access.visible_to(known.device)
            if scope != access.scopes[ME] or all(receipt.syncs_personal for receipt, _ in receipts)
        ]
        heads = {head for receipt, _ in receipts for head in receipt.heads}
        self._unknown_heads = len(heads - events.keys())
        implied = (events[id] for id in access.roster.past_of(heads))
        self._theirs: dict[bytes, list[Ref]] = {}
        for tip in {*known.tips, *self._receipted, *implied}:
            self._theirs.setdefault(tip.log, []).append(tip)
        self._coverage = {
            log.id: Coverage(replica.runs, log.id, self._held_of(log, ours))
            for scope in self._scopes
            for log, ours in replica.runs.tips_in(scope).items()
        }

    def holds(self, ref: Ref) -> bool:
        return ref.log in self._coverage and self._coverage[ref.log].covers(ref)

    def status(self) -> PeerStatus:
        replica, known = self._replica, self.known
        author, device = replica.access().display_names(known.device)
        forgets = (h for s in self._scopes for h in replica.ledger.headers.of_kind(s, Kind.FORGET))
        connected = bool(known.connected) and replica.home.is_served
        behind = sum(coverage.missing_count() for coverage in self._coverage.values())
        is_reported = connected or not behind or self._receipt_us is not None
        return PeerStatus(
            device=device,
            author=author,
            addresses=list(known.addresses),
            connected=connected,
            behind=behind,
            ahead=max(
                self._ahead_by(known.tips), self._ahead_by(self._receipted) + self._unknown_heads
            ),
            unapplied_forgets=sum(not self.holds(forget.ref) for forget in forgets),
            progress_known=is_reported and not replica.membership.is_removed,
            last_success=to_datetime_or_none(known.success_us),
            last_receipt=to_datetime_or_none(self._receipt_us),
            last_error=known.error,
            last_error_at=to_datetime_or_none(known.error_us),
            must_upgrade=known.upgrade == "them",
        )

    def _held_of(self, log: LogName, ours: tuple[Ref, ...]) -> list[Ref]:
        theirs = self._theirs.get(log.id, [])
        if log.device == self.known.device:
            return list(ours)  # It signed these itself.
        passed = (tip for tip in ours if len(ours) == 1 and any(t.seq > tip.seq for t in theirs))
        return [*theirs, *passed]

    def _ahead_by(self, tips: Iterable[Ref]) -> int:
        runs = self._replica.runs
        return sum(
            max(1, tip.seq - max((ours.seq for ours in runs.tips(tip.log)), default=0))
            for tip in tips
            if not runs.holds(tip)
        )


def peer_views(replica: Replica) -> list[PeerView]:
    """Every other active device, or none for a reader. It and the views need a transaction."""
    access, known = replica.access(), replica.peers.all()
    governing = replica.ledger.headers.of_kind(access.identity.network, Kind.GOVERN)
    events = {header.ref.id: header.ref for header in governing}
    return [
        PeerView(replica, known.get(device.key) or Peer(device.key), events)
        for device in access.roster.active
        if device.key != access.identity.device and not access.identity.is_reader
    ]


def has_undelivered(replica: Replica) -> bool:
    """Whether this device wrote anything for the team that none of its peers is known to hold."""
    with replica.db.read():
        access, views = replica.access(), peer_views(replica)
        own = (
            tip
            for name in SHARED
            if name in access.scopes
            for log, tips in replica.runs.tips_in(access.scopes[name]).items()
            if log.device == access.identity.device
            for tip in tips
        )
        lacking = any(not any(view.holds(tip) for view in views) for tip in own)
        return lacking and bool(views) and not replica.membership.is_removed
