"""From the acts held to the roster: a pure function of the set, whatever order it came in.

Rulings apply one at a time, the highest rank first, which settles two devices removing each other.
A ruling that has been applied may still turn out to lie beyond the cut of a junior's removal, as
when a stolen laptop removes a teammate. It is then struck out, and the rest are applied afresh.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence

from lorelog.engine.roster.acts import Demote, Remove, Review, SignedAct
from lorelog.engine.roster.credentials import Removal
from lorelog.engine.roster.replay import Event, Replay, Ruling
from lorelog.engine.roster.roster import Device, Person, Roster

_UNRANKED = (2**63, b"", 0)


def resolve(network: bytes, founding: SignedAct | None, acts: Collection[SignedAct]) -> Roster:
    events = _history(founding, acts) if founding else []
    proposed = [event for event in events if isinstance(event.signed.act, Remove | Demote | Review)]
    while True:
        replay, applied = _apply_by_rank(network, events, proposed)
        void = [ruling.event for ruling in applied if replay.ruling(ruling.event) is None]
        if not void:
            return _roster(network, events, replay, [founding, *acts] if founding else [])
        proposed.remove(void[-1])


def _history(founding: SignedAct, acts: Collection[SignedAct]) -> list[Event]:
    """The acts whose whole past is held, by causal depth and then by id."""
    followers = defaultdict[bytes, list[SignedAct]](list)
    for act in acts:
        for head in set(act.heads):
            followers[head].append(act)
    events: dict[bytes, Event] = {}
    level, depth = [founding], 0
    while level:
        for act in sorted(level, key=lambda act: act.id):
            past = bit = 1 << len(events)
            for head in act.heads if depth else ():
                past |= events[head].past
            events[act.id] = Event(act, depth, bit, past)
        candidates = {act.id: act for earlier in level for act in followers[earlier.id]}
        level = [act for act in candidates.values() if all(head in events for head in act.heads)]
        depth += 1
    return list(events.values())


def _apply_by_rank(
    network: bytes, events: Sequence[Event], proposed: Sequence[Event]
) -> tuple[Replay, list[Ruling]]:
    applied: list[Ruling] = []
    waiting = list(proposed)
    while True:
        replay = Replay(network, events, applied)
        valid = [ruling for event in waiting if (ruling := replay.ruling(event))]
        if not valid:
            return replay, applied
        applied.append(min(valid, key=replay.precedence))
        waiting.remove(applied[-1].event)


def _roster(
    network: bytes, events: Sequence[Event], replay: Replay, acts: Collection[SignedAct]
) -> Roster:
    named = {head for event in events for head in event.signed.heads}
    removals = {event for events in replay.removals.values() for event in events}
    devices = {}
    for key, seat in replay.seats.items():
        own = sorted(replay.removals[key], key=Event.rank)
        devices[key] = Device(
            seat.grant,
            seat.rank,
            removals=tuple(Removal(event.signed.id, event.signed.author) for event in own),
            cuts=tuple(e.signed.act.tips for e in own if isinstance(e.signed.act, Remove)),
            seen_removals=frozenset(e.signed.id for e in removals if seat.admissions[0].saw(e)),
        )
    for key, former in replay.former.items():
        devices.setdefault(
            key, Device(former.grant, _UNRANKED, former.removals, former=True, void=former.void)
        )
    for act in sorted(acts, key=lambda act: act.id):
        for grant in act.grants:
            devices.setdefault(grant.device, Device(grant, _UNRANKED, void=True))
    return Roster(
        network,
        heads=tuple(sorted(event.signed.id for event in events if event.signed.id not in named)),
        history=frozenset(event.signed.id for event in events),
        people={
            key: Person(key, member.name, member.admission.rank(), replay.is_admin(member))
            for key, member in replay.members.items()
        },
        devices=devices,
        workspaces=tuple(one.result(replay.members) for one in replay.hostings.values()),
        reviewed=replay.reviewed,
        void_admissions=tuple(replay.void_admissions),
        acts=tuple(acts),
    )
