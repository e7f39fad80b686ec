"""What a bare replica's logs add up to: the operations that count, and have not been erased.

No view is stored. They are read from the logs, and a subscription follows the logs' journal.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from lorelog.base.feed import Feed
from lorelog.engine.log.operation import Header, Kind, Ref
from lorelog.engine.log.run import Run
from lorelog.engine.replica import Replica
from lorelog.engine.roster.access import ME, TEAM, AccessState, Identity

type Scope = Literal["me", "team", "earlier"]

_ALL = -1  # as a limit in SQL


@dataclass(frozen=True)
class Operation:
    """Some bytes that a device has signed. Its `id` is the same on every device.

    The scope `earlier` has what was the team's in a network that this device has since left.
    """

    id: str
    data: bytes
    scope: Scope
    author: str
    device: str


@dataclass(frozen=True)
class Change:
    """An operation has arrived, or has gone. One that has gone leaves only its `id`."""

    kind: Literal["added", "removed"]
    id: str
    operation: Operation | None = None


class Operations:
    """Those in one scope, or in all. Every call needs an open transaction."""

    def __init__(self, replica: Replica, scope: Scope | None) -> None:
        self._replica, self._scope = replica, scope

    def all(self) -> list[Operation]:
        """Each log's in the order in which they were written, and the logs by their ids."""
        runs = self._replica.runs
        held = (run for log in sorted(runs.log_ids()) for run in runs.after(log))
        each = ((run.header(i), run.payload(i)) for run in held for i in range(len(run)))
        return [operation for one in each if (operation := self._shown(*one))]

    def concerned_by(self, runs: Iterable[Run]) -> Iterator[tuple[str, Operation | None]]:
        """The id of each operation that the runs hold or forget, with it if it shows."""
        for run in runs:
            for index in range(len(run)):
                header = run.header(index)
                yield id_of(header.ref), self._shown(header, run.payload(index))
                for target, data in self._replica.runs.read(filter(None, [header.target])):
                    yield id_of(target.ref), self._shown(target, data)

    def _shown(self, header: Header, data: bytes) -> Operation | None:
        access = self._replica.access()
        scope = _name_of(header.log.scope, access)
        if scope is None or self._scope not in (None, scope) or header.kind != Kind.DATA:
            return None
        if not (data and self._replica.authority.is_authorized(header)):
            return None
        return Operation(id_of(header.ref), data, scope, *access.display_names(header.log.device))


class Subscription(Feed[Change]):
    """First an `added` for each operation that is held, and then each change. Close it when done.

    It keeps the ids in memory, since the journal also lists runs that were only stored again.
    """

    def __init__(self, replica: Replica, scope: Scope | None) -> None:
        super().__init__(replica.feed_notifier())
        self._replica, self._operations = replica, Operations(replica, scope)
        self._told: dict[str, Scope] = {}
        self._change_seq = 0
        self._identity: Identity | None = None
        self._logs: set[bytes] = set()

    def _look(self) -> bool:
        runs = self._replica.runs
        with self._replica.db.read():
            identity, logs = self._replica.access().identity, set(runs.log_ids())
            if identity == self._identity and logs >= self._logs:
                changed = [runs.get(n) for _, n in runs.changed_after(self._change_seq, _ALL)]
                changed.sort(key=lambda run: (run.log_id, run.first_seq))
                found = dict(self._operations.concerned_by(changed))
            else:  # The journal does not show a move to another network, or a dropped log.
                found = dict.fromkeys(self._told) | {one.id: one for one in self._operations.all()}
            self._identity, self._logs, self._change_seq = identity, logs, runs.change_seq()
        for id, operation in found.items():
            if id in self._told and not (operation and operation.scope == self._told[id]):
                del self._told[id]
                self._ready.append(Change("removed", id))
            if operation and id not in self._told:
                self._told[id] = operation.scope
                self._ready.append(Change("added", id, operation))
        return bool(self._ready)


def id_of(ref: Ref) -> str:
    """It says where the operation is, so that finding one needs no index."""
    return ref.encode().hex()


def _name_of(scope: bytes, access: AccessState) -> Scope | None:
    if scope == access.scopes[ME]:
        return "me"
    if scope == access.scopes[TEAM]:
        return "team"
    return "earlier" if scope in access.entry_scopes else None
