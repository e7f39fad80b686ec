"""The engine alone: a replica that holds an application's own bytes, and no memory.

This is the public `Replica`. It is a front over the one in `replica.py`, as `Memory` is.
"""

import os
import struct
from collections.abc import Generator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Literal, Self, get_args

from lorelog import limits
from lorelog.base.home import BareHome
from lorelog.engine import replica
from lorelog.engine.log.ledger import too_large
from lorelog.engine.log.operation import SALT_BYTES, Header, Kind, NewOperation, Ref
from lorelog.engine.log.run import Run
from lorelog.engine.network import Network
from lorelog.engine.operations import Operation, Operations, Scope, Subscription, id_of
from lorelog.engine.roster.access import ME, TEAM
from lorelog.errors import InvalidInputError, NotFoundError

_MAX_DATA_BYTES = limits.MAX_BODY_BYTES - SALT_BYTES


class Replica:
    """One device's copy of a set of signed operations. Threads and processes may share it."""

    def __init__(self, opened: replica.Replica) -> None:
        self._replica = opened
        opened.observer = _Observer(opened)

    @classmethod
    def open(
        cls,
        folder: str | os.PathLike[str],
        *,
        name: str | None = None,
        device_name: str | None = None,
    ) -> Self:
        """Open a folder, creating it if need be. The names are a new one's person and device."""
        home = BareHome.open(folder)
        return cls(replica.Replica(home, _SizePolicy(), name=name, device_name=device_name))

    def close(self) -> None:
        """Close the database. Stop the replica's node first."""
        self._replica.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def network(self) -> Network:
        """The members, their removal, and the recovery key."""
        return Network(self._replica)

    @property
    def erasure_pending(self) -> bool:
        """Whether erased bytes may still be on disk, as while another process is reading."""
        return self._replica.db.erasure_pending

    def transaction(self) -> AbstractContextManager[None]:
        """A `with` block whose calls are all stored, or none. A peer may get them in parts."""
        return self._replica.db.write()

    def append(self, data: bytes, *, scope: Literal["me", "team"]) -> Operation:
        """Sign and store bytes, for this person's own devices or for every member's."""
        if not isinstance(data, bytes) or not 0 < len(data) <= _MAX_DATA_BYTES:
            raise InvalidInputError(f"an operation holds 1 to {_MAX_DATA_BYTES:,} bytes")
        if scope not in (ME, TEAM):
            raise InvalidInputError("the scope must be `me` or `team`")
        with self.transaction():
            access = self._replica.access()
            [ref] = self._replica.append(access.scopes[scope], [NewOperation(Kind.DATA, data)])
        names = access.display_names(access.identity.device)
        return Operation(id_of(ref), data, scope, *names)

    def read(self, scope: Scope | None = None) -> list[Operation]:
        """The operations that have not been erased, in the same order on every device."""
        with self._replica.db.read():
            return Operations(self._replica, _checked(scope)).all()

    def subscribe(self, scope: Scope | None = None) -> Subscription:
        """What `read` gives, and then every change to it, by any process or peer."""
        return Subscription(self._replica, _checked(scope))

    def erase(self, *ids: str) -> None:
        """Erase operations' bytes, here at once and on other devices as they sync.

        Any member may erase any operation that they can read. Doing so again changes nothing.
        """
        with self.transaction():
            for id in ids:
                header = self._find(id)
                if not self._replica.ledger.is_forgotten(header.log.scope, header.ref):
                    forget = NewOperation(Kind.FORGET, target=header.ref)
                    self._replica.append(header.log.scope, [forget])

    def _find(self, id: str) -> Header:
        refs = []
        with suppress(TypeError, ValueError, struct.error):
            refs.append(Ref.decode(bytes.fromhex(id)))
        for header, _ in self._replica.runs.read(refs):
            if header.kind == Kind.DATA:
                return header
        raise NotFoundError("no operation here has that id; give all of one that `read` returned")


def inner(front: Replica) -> replica.Replica:
    """For `SyncNode`, which works on what is behind the front."""
    return front._replica


class _SizePolicy:
    """The bytes mean nothing to the engine, so it does not screen them for secrets."""

    version = 1

    def refusals(self, run: Run) -> dict[int, str]:
        return too_large(run)


class _Observer:
    """There are no views to keep."""

    def __init__(self, opened: replica.Replica) -> None:
        self._replica = opened

    @property
    def is_empty(self) -> bool:
        return not Operations(self._replica, None).all()

    def writing(self) -> AbstractContextManager[None]:
        return self._replica.db.write()

    @contextmanager
    def entering(self, network: bytes, person: bytes) -> Generator[None]:
        """If this device becomes another person's, its own operations come along, with new ids."""
        before = self._replica.access()
        is_same = person == before.identity.person
        own = [] if is_same else Operations(self._replica, "me").all()
        yield
        if not is_same:
            carried = [NewOperation(Kind.DATA, operation.data) for operation in own]
            self._replica.append(self._replica.access().scopes[ME], carried)
            self._replica.ledger.drop(before.scopes[ME])

    def on_erase(self, erased: list[tuple[Header, bytes]]) -> None:
        pass

    def after_sync(self) -> None:
        pass


def _checked(scope: Scope | None) -> Scope | None:
    if scope not in (None, *get_args(Scope.__value__)):
        raise InvalidInputError("the scope must be `me`, `team` or `earlier`")
    return scope
