"""A network's people and devices at one moment, as resolved from its events."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from lorelog.engine.log.operation import Ref
from lorelog.engine.roster.credentials import Grant, Removal
from lorelog.engine.roster.events import SignedEvent
from lorelog.engine.roster.replay_state import Rank
from lorelog.engine.roster.workspace_members import Workspace
from lorelog.errors import AmbiguousError, NotFoundError
from lorelog.limits import MIN_ID_PREFIX_CHARS


@dataclass(frozen=True)
class Person:
    key: bytes
    name: str
    rank: Rank
    admin: bool


@dataclass(frozen=True)
class Device:
    grant: Grant
    rank: Rank
    removals: tuple[Removal, ...] = ()
    cutoffs: tuple[tuple[Ref, ...], ...] = ()  # in the team scope, one for each removal
    seen_removals: frozenset[bytes] = frozenset()  # those that came before its own admission
    former: bool = False  # left behind when its person came to this network
    void: bool = False  # its admission does not count
    # Its admission follows events that have not arrived. The device itself holds them, so it must
    # be asked for an introduction like any stranger, and not turned away as if it were removed.
    pending: bool = False

    @property
    def key(self) -> bytes:
        return self.grant.device

    @property
    def person(self) -> bytes:
        return self.grant.person

    @property
    def name(self) -> str:
        return self.grant.consent.name

    @property
    def certificate(self) -> bytes:
        return self.grant.consent.certificate

    @property
    def active(self) -> bool:
        return not (self.removals or self.former or self.void)


@dataclass(frozen=True)
class Reader:
    key: bytes
    name: str
    maker: bytes  # a device
    active: bool  # until it is revoked or its maker is removed


@dataclass(frozen=True)
class Roster:
    network: bytes
    heads: tuple[bytes, ...]
    history: frozenset[bytes]  # the ids of the heads and of all events before them
    people: Mapping[bytes, Person]  # most senior first
    devices: Mapping[bytes, Device]  # all that any event names, whether or not it counts
    readers: tuple[Reader, ...]  # all that there have been
    workspaces: tuple[Workspace, ...]  # all that there have been
    reviewed: Mapping[tuple[bytes, bytes], bool]  # accepted or not, by device and operation id
    void_admissions: tuple[SignedEvent, ...]  # beyond a cutoff, and not yet reviewed
    events: tuple[SignedEvent, ...] = field(compare=False)  # all that are held, the founding first

    def is_active(self, device: bytes) -> bool:
        return device in self.devices and self.devices[device].active

    def knows(self, device: bytes) -> bool:
        """Whether it can be told if a device belongs. A device that is not known is a stranger."""
        return device in self.devices and not self.devices[device].pending

    def is_heard(self, author: bytes) -> bool:
        """Whether a key is an active device's, or the recovery key of someone who has one."""
        return any(author in (device.key, device.person) for device in self.active)

    def past_of(self, heads: Iterable[bytes]) -> set[bytes]:
        """The ids of those of these events that are in the history, and of all before them."""
        past, waiting = set[bytes](), [head for head in heads if head in self.history]
        while waiting:
            if (id := waiting.pop()) not in past:
                past.add(id)
                waiting += self._parents.get(id, ())
        return past

    @cached_property
    def _parents(self) -> dict[bytes, tuple[bytes, ...]]:
        return {event.id: event.heads for event in self.events[1:]}

    def devices_of(self, person: bytes) -> list[Device]:
        return [device for device in self.devices.values() if device.person == person]

    @cached_property
    def active(self) -> list[Device]:
        return [device for device in self.devices.values() if device.active]

    @cached_property
    def active_readers(self) -> list[Reader]:
        return [reader for reader in self.readers if reader.active]

    @cached_property
    def members(self) -> list[Person]:
        """The people who have an active device."""
        present = {device.person for device in self.active}
        return [person for person in self.people.values() if person.key in present]

    @cached_property
    def workspace(self) -> Workspace | None:
        """The first that is still in the network, with those of its members who are."""
        present = {person.key for person in self.members}
        for one in self.workspaces:
            if one.key in present:
                roles = {person: role for person, role in one.roles.items() if person in present}
                return replace(one, roles=roles)
        return None

    @cached_property
    def by_certificate(self) -> dict[bytes, Device]:
        return {one.certificate: one for one in self.devices.values() if self.knows(one.key)}

    @cached_property
    def handles(self) -> dict[bytes, str]:
        """What each person and device is shown as: its name, with its key if others share it.

        A computer gets a new key when it leaves a network, and its former self is no such other.
        """
        names = {one.key: one.name for one in self._everyone}
        former = {device.key for device in self.devices.values() if device.former}
        uses = Counter(name.casefold() for key, name in names.items() if key not in former)
        others = {key: uses[name.casefold()] - (key not in former) for key, name in names.items()}
        return {
            key: f"{name}#{key.hex()[:8]}" if others[key] else name for key, name in names.items()
        }

    @property
    def _everyone(self) -> list[Person | Device]:
        return [*self.people.values(), *self.devices.values()]

    def matching(self, who: str) -> list[Person | Device]:
        """The people and devices that go by a name, a handle, or the start of a key."""
        who = who.strip().casefold()
        prefix = who.rpartition("#")[2]
        return [one for one in self._everyone if one.name.casefold() == who] or [
            one
            for one in self._everyone
            if len(prefix) >= MIN_ID_PREFIX_CHARS and one.key.hex().startswith(prefix)
        ]

    def find(self, who: str) -> Person | Device:
        found = self.matching(who)
        found = [one for one in found if one in self.members or one in self.active] or found
        if not found:
            raise NotFoundError(f"nobody here is called {who!r}; see `lorelog members`")
        if len(found) > 1:
            choices = ", ".join(self.handles[one.key] for one in found)
            raise AmbiguousError(f"{who!r} could be any of {choices}; give one of those")
        return found[0]
