"""From the events held to the roster: a pure function of the set, whatever order it came in.

Revocations apply one at a time, the highest rank first, which settles two devices removing each
other. A revocation that has been applied may still turn out to lie beyond the cutoff of a junior's
removal, as when a stolen laptop removes a teammate. It is then struck out, and the rest are applied
afresh.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from lorelog.engine.roster.credentials import Removal
from lorelog.engine.roster.events import Demote, Remove, Review, SignedEvent
from lorelog.engine.roster.replay import Replay
from lorelog.engine.roster.replay_state import Revocation, Vertex
from lorelog.engine.roster.roster import Device, Person, Roster

_UNRANKED = (2**63, b"", 0)


def resolve(
    network: bytes, founding: SignedEvent | None, events: Collection[SignedEvent]
) -> Roster:
    vertices = _history(founding, events) if founding else []
    proposed = [
        vertex for vertex in vertices if isinstance(vertex.signed.event, Remove | Demote | Review)
    ]
    while True:
        replay, applied = _apply_by_rank(network, vertices, proposed)
        void = [
            revocation.vertex
            for revocation in applied
            if replay.revocation(revocation.vertex) is None
        ]
        if not void:
            return _roster(network, vertices, replay, [founding, *events] if founding else [])
        proposed.remove(void[-1])


def _history(founding: SignedEvent, events: Collection[SignedEvent]) -> list[Vertex]:
    """The events whose whole past is held, by causal depth and then by id."""
    followers = defaultdict[bytes, list[SignedEvent]](list)
    for event in events:
        for head in set(event.heads):
            followers[head].append(event)
    vertices: dict[bytes, Vertex] = {}
    level, depth = [founding], 0
    while level:
        for event in sorted(level, key=lambda event: event.id):
            past = bit = 1 << len(vertices)
            for head in event.heads if depth else ():
                past |= vertices[head].past
            vertices[event.id] = Vertex(event, depth, bit, past)
        candidates = {event.id: event for earlier in level for event in followers[earlier.id]}
        level = [
            event for event in candidates.values() if all(head in vertices for head in event.heads)
        ]
        depth += 1
    return list(vertices.values())


def _apply_by_rank(
    network: bytes, vertices: Sequence[Vertex], proposed: Sequence[Vertex]
) -> tuple[Replay, list[Revocation]]:
    applied: list[Revocation] = []
    waiting = list(proposed)
    while True:
        replay = Replay(network, vertices, applied)
        valid = [revocation for vertex in waiting if (revocation := replay.revocation(vertex))]
        if not valid:
            return replay, applied
        applied.append(min(valid, key=replay.precedence))
        waiting.remove(applied[-1].vertex)


def _roster(
    network: bytes, vertices: Sequence[Vertex], replay: Replay, events: Collection[SignedEvent]
) -> Roster:
    named = {head for vertex in vertices for head in vertex.signed.heads}
    removals = {vertex for vertices in replay.removals.values() for vertex in vertices}
    devices = {}
    for key, state in replay.devices.items():
        own = sorted(replay.removals[key], key=Vertex.rank)
        devices[key] = Device(
            state.grant,
            state.rank,
            removals=tuple(Removal(vertex.signed.id, vertex.signed.author) for vertex in own),
            cutoffs=tuple(e.signed.event.tips for e in own if isinstance(e.signed.event, Remove)),
            seen_removals=frozenset(e.signed.id for e in removals if state.admissions[0].saw(e)),
        )
    for key, former in replay.former.items():
        devices.setdefault(
            key, Device(former.grant, _UNRANKED, former.removals, former=True, void=former.void)
        )
    history = frozenset(vertex.signed.id for vertex in vertices)
    waiting = {grant.device for e in events if e.id not in history for grant in e.grants}
    for event in sorted(events, key=lambda event: event.id):
        # A device that is its own person is a decoy; see `readers.py`.
        for grant in (grant for grant in event.grants if grant.device != grant.person):
            void = Device(grant, _UNRANKED, void=True, pending=grant.device in waiting)
            devices.setdefault(grant.device, void)
    return Roster(
        network,
        heads=tuple(
            sorted(vertex.signed.id for vertex in vertices if vertex.signed.id not in named)
        ),
        history=history,
        people={
            key: Person(key, member.name, member.admission.rank(), replay.is_admin(member))
            for key, member in replay.members.items()
        },
        devices=devices,
        readers=tuple(replay.readers.values()),
        workspaces=tuple(one.result(replay.members) for one in replay.workspaces.values()),
        reviewed=replay.reviewed,
        void_admissions=tuple(replay.void_admissions),
        events=tuple(events),
    )
