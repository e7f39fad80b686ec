"""Which peer each log is taken from, so that an operation seldom arrives twice.

This is Plumtree, with one tree for each log. The first peer to announce something new in a log
becomes its eager peer, and pushes that log from then on. The others are lazy, and only announce.
When one of them announces what the eager peer then fails to bring in time, it takes over.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from lorelog import limits
from lorelog.engine.log.operation import LogName, Ref
from lorelog_replication.protocol.inventory import Holdings
from lorelog_replication.protocol.reconciler import Reconciler
from lorelog_replication.protocol.session import SyncSession


@dataclass(frozen=True)
class _Source:
    session: SyncSession
    reconciler: Reconciler


class BroadcastTree:
    def __init__(self, holdings: Holdings) -> None:
        self._holdings = holdings
        self._eager_peers: dict[LogName, _Source] = {}
        self._awaited: dict[LogName, tuple[Ref, float]] = {}  # an announced tip, and since when
        # Devices that announced a log and did not send it in time. We do not wait for them.
        self._slow: set[bytes] = set()
        self.next_look_at: float | None = None
        self.is_catching_up = False

    def plan(self, sessions: Sequence[SyncSession], now: float) -> None:
        """Needs an open transaction."""
        network = self._holdings.access.identity.network
        offers: dict[LogName, list[_Source]] = {}
        for source in (
            _Source(one, one.reconciler)
            for one in sessions
            if one.reconciler and not one.ending
            if one.reconciler.inventory.lacking or one.device in self._slow
        ):
            logs = [log for log in source.reconciler.inventory.obtainable() if log.scope != network]
            if source.session.device in self._slow:
                self._take_from_slow(source, logs)
            else:
                for log in logs:
                    offers.setdefault(log, []).append(source)
        self.is_catching_up = bool(offers)
        self._awaited = {
            log: awaited
            for log, awaited in self._awaited.items()
            if log in offers and not self._holdings.holds(log, awaited[0])
        }
        deadlines = [self._plan_log(log, sources, now) for log, sources in offers.items()]
        self.next_look_at = min(filter(None, deadlines), default=None)

    def forget(self, session: SyncSession) -> None:
        self._eager_peers = {
            log: s for log, s in self._eager_peers.items() if s.session is not session
        }

    def _plan_log(self, log: LogName, sources: list[_Source], now: float) -> float | None:
        """Returns when the eager peer will be overdue, if another peer could then take over."""
        eager_peer = self._eager_peers.get(log)
        if (
            eager_peer
            and eager_peer.session.device not in self._slow
            and not eager_peer.session.ending
        ):
            rivals = [source for source in sources if source != eager_peer]
            tip = rivals[0].reconciler.inventory.missing_tip(log) if rivals else None
            if tip is None:
                return None
            _, since = self._awaited.setdefault(log, (tip, now))
            if eager_peer in sources:
                quiet_since = max(since, eager_peer.session.fed_at)
                overdue_at = min(
                    quiet_since + limits.EAGER_PEER_PATIENCE_SECONDS,
                    since + limits.EAGER_PEER_LIMIT_SECONDS,
                )
            else:
                overdue_at = since + limits.EAGER_PEER_GRACE_SECONDS
            if now < overdue_at:
                return overdue_at
            if eager_peer in sources:
                self._slow.add(eager_peer.session.device)
            else:
                eager_peer.reconciler.subscribe(log, False)
            sources = rivals
        self._eager_peers[log] = min(
            sources, key=lambda source: source.session.device != log.device
        )
        self._eager_peers[log].reconciler.subscribe(log, True)
        self._awaited.pop(log, None)
        return now + limits.EAGER_PEER_GRACE_SECONDS if len(sources) > 1 else None

    def _take_from_slow(self, source: _Source, logs: list[LogName]) -> None:
        for log in logs:
            source.reconciler.subscribe(log, True)
        if not logs and source.reconciler.in_step:  # It has nothing left that it has not sent.
            self._slow.discard(source.session.device)
            for log in sorted(source.reconciler.subscribed):
                source.reconciler.subscribe(log, self._eager_peers.get(log) == source)
