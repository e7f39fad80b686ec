"""What a replay of the roster keeps track of while it runs."""

from dataclasses import dataclass, field

from lorelog.engine.roster.credentials import Grant
from lorelog.engine.roster.events import SignedEvent

Rank = tuple[int, bytes, int]  # lower is more senior


@dataclass(frozen=True, eq=False)
class Vertex:
    """An event in its place in history. Sets of events are bit masks."""

    signed: SignedEvent
    depth: int
    bit: int
    past: int  # includes the event itself

    def saw(self, other: Vertex) -> bool:
        return bool(self.past & other.bit)

    def rank(self, place: int = 0) -> Rank:
        return (self.depth, self.signed.id, place)


@dataclass(frozen=True)
class Revocation:
    vertex: Vertex
    devices: tuple[bytes, ...]  # for a removal: those that were there to be removed


@dataclass
class MemberState:
    """A person, from one admission on."""

    key: bytes
    name: str
    admission: Vertex
    promotions: list[Vertex] = field(default_factory=list)


@dataclass
class DeviceState:
    """A device's place in the network."""

    grant: Grant
    member: MemberState
    rank: Rank
    admissions: list[Vertex]
