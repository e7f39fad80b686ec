"""One pass over a roster's history, given the rulings that are taken to count.

A ruling is an act that bears on other acts: a removal, a demotion or a review. An act's causal past
is what its author had seen, so a ruling's past is also its cut: an act of a removed device counts
only if every removal of that device had seen it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from lorelog.engine.log.keys import is_signed
from lorelog.engine.roster.acts import (
    AddDevice,
    Admit,
    Demote,
    Enlist,
    Host,
    Promote,
    Recover,
    Remove,
    Rename,
    Review,
    SignedAct,
    SignIn,
)
from lorelog.engine.roster.credentials import FormerDevice, Grant, Passport
from lorelog.engine.roster.hosting import Hosting
from lorelog.engine.roster.roster import Rank


@dataclass(frozen=True, eq=False)
class Event:
    """An act in its place in history. Sets of events are bit masks."""

    signed: SignedAct
    depth: int
    bit: int
    past: int  # includes the event itself

    def saw(self, other: "Event") -> bool:
        return bool(self.past & other.bit)

    def rank(self, place: int = 0) -> Rank:
        return (self.depth, self.signed.id, place)


@dataclass(frozen=True)
class Ruling:
    event: Event
    devices: tuple[bytes, ...]  # for a removal: those that were there to be removed


@dataclass
class Member:
    """A person, from one admission on."""

    key: bytes
    name: str
    admission: Event
    promotions: list[Event] = field(default_factory=list)


@dataclass
class Seat:
    """A device's place in the network."""

    grant: Grant
    member: Member
    rank: Rank
    admissions: list[Event]


class Replay:
    def __init__(self, network: bytes, events: Sequence[Event], rulings: Iterable[Ruling]) -> None:
        self._network = network
        self.members: dict[bytes, Member] = {}
        self.seats: dict[bytes, Seat] = {}
        self.former: dict[bytes, FormerDevice] = {}
        self.hostings: dict[bytes, Hosting] = {}
        self.removals = defaultdict[bytes, list[Event]](list)  # by device or person
        self.reviewed: dict[tuple[bytes, bytes], bool] = {}
        self.void_admissions: list[SignedAct] = []
        self._demotions = defaultdict[bytes, list[Event]](list)
        for ruling in rulings:
            self._note(ruling)
        if events and isinstance(founding := events[0].signed.act, Admit):
            self._admit(events[0], founding.passport)
            self.members[founding.passport.person].promotions.append(events[0])
        for event in events[1:]:
            self._apply(event)

    def is_admin(self, member: Member, at: Event | None = None) -> bool:
        """Whether a person held the office at an event, or holds it now."""
        return any(
            (at is None or at.saw(promotion))
            and not any(
                demotion.saw(promotion) and (at is None or not demotion.saw(at))
                for demotion in self._demotions[member.key]
            )
            for promotion in member.promotions
        )

    def ruling(self, event: Event) -> Ruling | None:
        """The event as a ruling, if it is one that its author had the power to make."""
        seat = self._seat_at(event)
        if seat is None or not self._within_cut(event):
            return None
        author = seat.member

        def governs(other: Member) -> bool:
            senior = author.admission.rank() < other.admission.rank()
            return other.key == author.key or (senior and self.is_admin(author, event))

        match event.signed.act:
            case Remove(devices, _, person):
                seats = [self.seats[device] for device in devices if device in self.seats]
                owners = [seat.member for seat in seats]
                if all(map(governs, owners)) and person in (None, *(one.key for one in owners)):
                    return Ruling(event, tuple(seat.grant.device for seat in seats))
            case Demote(person) if person in self.members and governs(self.members[person]):
                return Ruling(event, ())
            case Review(device):
                own = device in self.seats and self.seats[device].member.key == author.key
                if own or self.is_admin(author, event):
                    return Ruling(event, ())
        return None

    def precedence(self, ruling: Ruling) -> tuple[Rank, bool, Rank, Rank]:
        """Lower goes first: the senior person, their recovery key, then their senior device."""
        signed = ruling.event.signed
        seat, act = self.seats[signed.author], signed.act
        by_recovery_key = (
            isinstance(act, Remove)
            and act.recovery_signature is not None
            and is_signed(
                seat.member.key,
                "removal",
                Remove.statement(self._network, signed.author, act.devices),
                act.recovery_signature,
            )
        )
        return (seat.member.admission.rank(), not by_recovery_key, seat.rank, ruling.event.rank())

    def _note(self, ruling: Ruling) -> None:
        match ruling.event.signed.act:
            case Remove(_, _, person):
                for key in (*ruling.devices, *([person] if person else [])):
                    self.removals[key].append(ruling.event)
            case Demote(person):
                self._demotions[person].append(ruling.event)
            case Review() as review:
                review.add_to(self.reviewed)

    def _apply(self, event: Event) -> None:
        signed, seat = event.signed, self._seat_at(event)
        if isinstance(signed.act, Recover) and signed.act.grant.person == signed.author:
            if self._has_a_device(signed.author, event):
                self._recover(event, signed.act.grant)
            return
        if seat is None:
            return
        if not self._within_cut(event):
            verdict = self.reviewed.get((signed.author, signed.id))
            if signed.grants and verdict is None:
                self.void_admissions.append(signed)
            if not (signed.grants and verdict):
                return
        match signed.act:
            case Admit(passport):
                self._admit(event, passport)
            case AddDevice(grant) if (grant.person, grant.granter) == (
                seat.member.key,
                signed.author,
            ):
                self._seat(event, grant, seat.member)
            case Recover(grant):
                self._recover(event, grant)
            case Promote(person) if person in self.members and self.is_admin(seat.member, event):
                self.members[person].promotions.append(event)
            case Host(person) if member := self.members.get(person):
                is_inviter = member.admission.signed.author == signed.author
                if is_inviter and member is not seat.member and self.is_admin(seat.member, event):
                    self.hostings.setdefault(person, Hosting(member)).enlist(seat.member, "admin")
            case Enlist(person, role) if seat.member.key in self.hostings:
                if person in self.members:
                    self.hostings[seat.member.key].enlist(self.members[person], role)
            case SignIn(workspace, is_in) if workspace in self.hostings:
                self.hostings[workspace].sign(signed.author, seat.member, is_in=is_in)
            case Rename(person_name, device_name):
                seat.member.name = person_name or seat.member.name
                seat.grant = seat.grant.named(device_name or seat.grant.consent.name)

    def _admit(self, event: Event, passport: Passport) -> None:
        member = self.members.get(passport.person)
        if member and any(
            seat.member is member and not any(map(event.saw, self.removals[device]))
            for device, seat in self.seats.items()
        ):
            # Only the person adds to their devices. Otherwise a removed one could talk its way
            # back in through a teammate. Those that joined twice at once keep both admissions.
            for grant in passport.devices:
                if grant.device in self.seats:
                    self._seat(event, grant, member)
            return
        self.members.pop(passport.person, None)
        member = self.members[passport.person] = Member(passport.person, passport.name, event)
        for place, grant in enumerate(passport.devices):
            self._seat(event, grant, member, place)
        self.former |= {former.grant.device: former for former in passport.former}

    def _recover(self, event: Event, grant: Grant) -> None:
        if member := self.members.get(grant.person):
            removals = (r for r in self.removals[member.key] if not member.admission.saw(r))
            if all(removal.saw(event) for removal in removals):
                self._seat(event, grant, member)

    def _has_a_device(self, person: bytes, at: Event) -> bool:
        """Someone who has left, or lost their last device to a removal, needs an invite."""
        return any(
            seat.member is self.members.get(person)
            and any(map(at.saw, seat.admissions))
            and all(removal.saw(at) for removal in self.removals[device])
            for device, seat in self.seats.items()
        )

    def _seat(self, event: Event, grant: Grant, member: Member, place: int = 0) -> None:
        seat = self.seats.setdefault(grant.device, Seat(grant, member, event.rank(place), []))
        if seat.member is member:
            seat.admissions.append(event)

    def _seat_at(self, event: Event) -> Seat | None:
        seat = self.seats.get(event.signed.author)
        return seat if seat and any(map(event.saw, seat.admissions)) else None

    def _within_cut(self, event: Event) -> bool:
        return all(removal.saw(event) for removal in self.removals[event.signed.author])
