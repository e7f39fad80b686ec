"""Work that grows with the team on every node, and that a simulation need not do again and again.

Each shortcut skips a computation whose answer is known. Every message is still sent, at the same
moment, so a case has the same outcome with and without them.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from random import Random
from unittest import mock

from lorelog.engine.log.operation import Ref
from lorelog.engine.roster.authority import RosterAuthority
from lorelog.engine.roster.roster import Roster
from lorelog_replication.protocol.known_addresses import KnownAddresses
from lorelog_replication.protocol.neighbours import Neighbours
from lorelog_replication.protocol.swarm import Swarm

Addresses = list[tuple[bytes, list[str]]]


class SeededNeighbours(Neighbours):
    """Its dice depend on the time alone, so that a look left out changes no later choice."""

    def __init__(self, swarm: Swarm, seed: int, now: float) -> None:
        super().__init__(swarm, Random(), now)
        self._seed = seed
        self._idle_in: object = None  # the state in which the last look found nothing to do

    def to_dial(self, now: float) -> Addresses:
        self._rng.seed(f"{self._seed} {now}")
        return super().to_dial(now)

    def finished(self, device: bytes, now: float, *, worked: bool) -> None:
        self._rng.seed(f"{self._seed} {now} {device.hex()}")
        self._idle_in = None
        super().finished(device, now, worked=worked)


@contextmanager
def shortcuts() -> Iterator[None]:
    with _shared_rosters(), _no_needless_looks(), _no_known_hearsay():
        yield


@contextmanager
def _shared_rosters() -> Iterator[None]:
    """A roster is a pure function of the operations held, which their tips name."""
    resolve = RosterAuthority._roster
    rosters: dict[frozenset[tuple[Ref, ...]], Roster] = {}

    def shared(authority: RosterAuthority, network: bytes) -> Roster:
        tips = frozenset(authority._runs.tips_in(network).values())
        if tips not in rosters:
            rosters[tips] = resolve(authority, network)
        return rosters[tips]

    with mock.patch.object(RosterAuthority, "_roster", shared):
        yield


@contextmanager
def _no_needless_looks() -> Iterator[None]:
    """Whom to dial stays nobody until a session, an address or the roster changes, or it is due."""
    look = SeededNeighbours.to_dial

    def to_dial(neighbours: SeededNeighbours, now: float) -> Addresses:
        swarm = neighbours._swarm
        sessions = [(s, s.ending is None, s.reconciler, s.is_brief) for s in swarm.sessions]
        state = (sessions, swarm.known_addresses.version, swarm.holdings.access)
        if state == neighbours._idle_in and now < (neighbours.next_look_at or 0):
            return []
        chosen = look(neighbours, now)
        neighbours._idle_in = None if chosen else state
        return chosen

    with mock.patch.object(SeededNeighbours, "to_dial", to_dial):
        yield


@contextmanager
def _no_known_hearsay() -> Iterator[None]:
    """To be told the very addresses that are known changes nothing."""
    hear = KnownAddresses.hear_about

    def hear_about(known: KnownAddresses, devices: Iterable[tuple[bytes, list[str]]]) -> None:
        hear(known, [(device, told) for device, told in devices if told != known.known.get(device)])

    with mock.patch.object(KnownAddresses, "hear_about", hear_about):
        yield
