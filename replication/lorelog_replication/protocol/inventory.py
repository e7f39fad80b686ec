"""Who holds what: our own logs, a peer's as it has announced them, and what it has been told."""

from collections.abc import Iterable, Iterator, Mapping

from lorelog import limits
from lorelog.engine.log.difference import digest
from lorelog.engine.log.operation import LogName, Ref
from lorelog.engine.replica import Replica
from lorelog_replication.protocol.frames import ProtocolError
from lorelog_replication.protocol.messages import Digests, Have

Tips = Mapping[LogName, tuple[Ref, ...]]


class Holdings:
    """The tips of our own logs, read from the store once for all sessions."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._change_seq = -1
        self.by_scope: dict[bytes, Tips] = {}  # replaced on a change, never altered
        with replica.db.read():
            self.access = replica.access()
            self.refresh()

    def refresh(self) -> list[LogName]:
        """Needs an open transaction. Returns the logs that have moved."""
        access, change_seq = self._replica.access(), self._replica.runs.change_seq()
        if change_seq == self._change_seq and access is self.access:
            return []
        # Until the access state changes, logs only grow. So only those that changed are read again.
        since = self._change_seq if access is self.access and self._change_seq >= 0 else None
        self.access, self._change_seq, before = access, change_seq, self.by_scope
        read = {s: self._replica.runs.tips_in(s, since) for s in access.scopes.values()}
        grown = {s: {**before[s], **read[s]} for s in read if since is not None and read[s]}
        self.by_scope = {**read} if since is None else {**before, **grown}
        return [
            log
            for scope, logs in read.items()
            for log, tips in logs.items()
            if before.get(scope, {}).get(log) != tips
        ]

    def tips(self, log: LogName) -> tuple[Ref, ...]:
        return self.by_scope.get(log.scope, {}).get(log, ())

    def holds(self, log: LogName, ref: Ref) -> bool:
        tips = self.tips(log)
        below = any(ref.seq < tip.seq for tip in tips)
        return ref in tips or (below and self._replica.runs.holds(ref))


class Inventory:
    """One session's two views of the scopes that its sides share."""

    def __init__(self, holdings: Holdings, offered: Mapping[bytes, Tips], theirs: Digests) -> None:
        """`offered` is what our hello's digests were of, and `theirs` are from the peer's."""
        self._holdings = holdings
        digests = dict(theirs)
        self.scopes = [scope for scope in offered if scope in digests]
        equal = [s for s in self.scopes if digest(offered[s].values()) == digests[s]]
        self.theirs = {log: tips for scope in equal for log, tips in offered[scope].items()}
        self._told = dict(self.theirs)
        self._tip_count = sum(map(len, self.theirs.values()))
        self._names = {log.id: log for log in self._told}
        self.awaited = set(self.scopes) - set(equal)  # scopes whose summary has not all come
        self._owed = set(self.awaited)
        self._moved: dict[LogName, None] = {}
        self.lacking: dict[LogName, None] = {}  # logs of which the peer has more than we do
        self.moved(log for logs in holdings.by_scope.values() for log in logs)

    def told_name(self, log_id: bytes) -> LogName | None:
        """A log that the peer may ask about. Any other is as if it did not exist."""
        return self._names.get(log_id)

    def moved(self, logs: Iterable[LogName]) -> None:
        for log in logs:
            if log.scope in self.scopes and self._told.get(log) != self._holdings.tips(log):
                self._moved[log] = None

    @property
    def has_news(self) -> bool:
        return bool(self._moved or self._owed)

    def announce(self) -> Iterator[Have]:
        for scope in self.scopes if self.has_news else ():
            logs = [log for log in self._moved if log.scope == scope]
            self._told |= {log: self._holdings.tips(log) for log in logs}
            self._names |= {log.id: log for log in logs}
            step = limits.MAX_LOGS_PER_ANNOUNCEMENT
            for start in range(0, len(logs) or scope in self._owed, step):
                listed = [
                    (log.device, log.stream, [(tip.seq, tip.id) for tip in self._told[log]])
                    for log in logs[start : start + step]
                ]
                yield Have(scope, listed, complete=start + step >= len(logs))
        self._moved.clear()
        self._owed.clear()

    def hear(self, have: Have) -> None:
        if have.scope not in self.scopes:
            raise ProtocolError("it announced a scope that it does not share with us")
        for device, stream, points in have.logs:
            log = LogName(device, have.scope, stream)
            self._tip_count += len(points) - len(self.theirs.get(log, ()))
            if not points or self._tip_count > limits.MAX_TIPS_PER_PEER:
                raise ProtocolError("it announced too many logs, or an empty one")
            self.theirs[log] = tuple(Ref(log.id, *point) for point in points)
            self.lacking[log] = None
        if have.complete:
            self.awaited.discard(have.scope)

    def missing_tip(self, log: LogName) -> Ref | None:
        tips = self.theirs.get(log, ())
        return next((tip for tip in tips if not self._holdings.holds(log, tip)), None)

    def obtainable(self) -> list[LogName]:
        """The logs of which the peer has more. One whose author is unknown waits for the roster."""
        if not self.lacking:
            return []
        self.lacking = {log: None for log in self.lacking if self.missing_tip(log)}
        return [log for log in self.lacking if self._holdings.access.knows_author(log)]

    def told_digests(self) -> Digests:
        return self._digests(self._told)

    def check(self, digests: Digests) -> None:
        if sorted(digests) != sorted(self._digests(self.theirs)):
            raise ProtocolError("its digests differ from what it announced")

    def _digests(self, logs: Tips) -> Digests:
        return [
            (scope, digest(tips for log, tips in logs.items() if log.scope == scope))
            for scope in self.scopes
        ]
