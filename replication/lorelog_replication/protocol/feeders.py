"""Which peer each log is taken from, so that an operation seldom arrives twice.

The first peer to announce something new in a log becomes its feeder, and pushes that log from then
on. The others only announce. When one of them announces what the feeder then fails to bring in
time, it takes over. So each log spreads along a tree, and the tree mends itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from lorelog import limits
from lorelog.engine.log.operation import LogName, Ref
from lorelog_replication.protocol.exchange import Exchange
from lorelog_replication.protocol.inventory import Holdings
from lorelog_replication.protocol.session import Session


@dataclass(frozen=True)
class _Source:
    session: Session
    exchange: Exchange


class Feeders:
    def __init__(self, holdings: Holdings) -> None:
        self._holdings = holdings
        self._feeders: dict[LogName, _Source] = {}
        self._awaited: dict[LogName, tuple[Ref, float]] = {}  # an announced tip, and since when
        # Devices that sat on a log. They may still send, but nobody waits for them.
        self._slow: set[bytes] = set()
        self.next_look_at: float | None = None
        self.is_catching_up = False

    def plan(self, sessions: Sequence[Session], now: float) -> None:
        """Needs an open transaction."""
        network = self._holdings.standing.identity.network
        offers: dict[LogName, list[_Source]] = {}
        for source in (
            _Source(one, one.exchange)
            for one in sessions
            if one.exchange and not one.ending
            if one.exchange.inventory.lacking or one.device in self._slow
        ):
            logs = [log for log in source.exchange.inventory.obtainable() if log.scope != network]
            if source.session.device in self._slow:
                self._indulge(source, logs)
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

    def forget(self, session: Session) -> None:
        self._feeders = {log: s for log, s in self._feeders.items() if s.session is not session}

    def _plan_log(self, log: LogName, sources: list[_Source], now: float) -> float | None:
        """Returns when the feeder will be overdue, if another peer could then take over."""
        feeder = self._feeders.get(log)
        if feeder and feeder.session.device not in self._slow and not feeder.session.ending:
            rivals = [source for source in sources if source != feeder]
            tip = rivals[0].exchange.inventory.missing_tip(log) if rivals else None
            if tip is None:
                return None
            _, since = self._awaited.setdefault(log, (tip, now))
            if feeder in sources:
                quiet_since = max(since, feeder.session.fed_at)
                overdue_at = min(
                    quiet_since + limits.FEEDER_PATIENCE_SECONDS,
                    since + limits.FEEDER_LIMIT_SECONDS,
                )
            else:
                overdue_at = since + limits.FEEDER_GRACE_SECONDS
            if now < overdue_at:
                return overdue_at
            if feeder in sources:
                self._slow.add(feeder.session.device)
            else:
                feeder.exchange.subscribe(log, False)
            sources = rivals
        self._feeders[log] = min(sources, key=lambda source: source.session.device != log.device)
        self._feeders[log].exchange.subscribe(log, True)
        self._awaited.pop(log, None)
        return now + limits.FEEDER_GRACE_SECONDS if len(sources) > 1 else None

    def _indulge(self, source: _Source, logs: list[LogName]) -> None:
        for log in logs:
            source.exchange.subscribe(log, True)
        if not logs and source.exchange.in_step:  # It has nothing left that it has not sent.
            self._slow.discard(source.session.device)
            for log in sorted(source.exchange.subscribed):
                source.exchange.subscribe(log, self._feeders.get(log) == source)
