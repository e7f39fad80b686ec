"""Seeing and changing who is in the network."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from lorelog.engine.peer_status import PeerStatus, peer_views
from lorelog.engine.replica import Replica
from lorelog.engine.roster import readers
from lorelog.engine.roster import recovery_key as spelling
from lorelog.engine.roster.access import shared_scopes
from lorelog.engine.roster.roster import Device, Person, Reader, Roster
from lorelog.errors import InvalidInputError, NotFoundError


@dataclass(frozen=True)
class MemberDevice:
    """One of a member's computers."""

    name: str
    id: str
    removed: bool
    this: bool  # whether it is this computer


@dataclass(frozen=True)
class Member:
    """A person in the network, with their devices."""

    name: str
    id: str
    admin: bool
    workspace: bool  # whether it is the workspace, and no person
    you: bool
    removed: bool
    devices: list[MemberDevice]
    reader: bool = False  # whether it stands for a reader key, and no person


@dataclass(frozen=True)
class ReaderInfo:
    """A reader key, without its secret."""

    name: str
    id: str
    made_by: str
    made_on: str  # the device, with whose removal the key ends
    revoked: bool


class Network:
    """The members. `who` is a person or a device: a name as `members` has it, or an id's start."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._membership = replica.membership

    def members(self, *, removed: bool = False) -> list[Member]:
        """Most senior first. With `removed`, also the people and devices that have gone."""
        access = self._replica.read_access()
        roster, identity = access.roster, access.identity
        return [
            Member(
                name=roster.handles[person.key],
                id=person.key.hex(),
                admin=person.admin,
                workspace=any(one.key == person.key for one in roster.workspaces),
                you=person.key == identity.person,
                removed=person not in roster.members,
                devices=[
                    MemberDevice(
                        roster.handles[d.key], d.key.hex(), not d.active, d.key == identity.device
                    )
                    for d in roster.devices_of(person.key)
                    if d.active or (removed and not d.former)
                ],
            )
            for person in (roster.people.values() if removed else roster.members)
        ]

    def readers(self, *, revoked: bool = False) -> list[ReaderInfo]:
        """The reader keys, oldest first. With `revoked`, also those that have ended."""
        roster = self._replica.read_access().roster
        return [self._info(one) for one in (roster.readers if revoked else roster.active_readers)]

    def revoke_reader(self, who: str) -> ReaderInfo:
        """The person who made a reader key may revoke it, and so may any admin."""
        with self._replica.observer.writing():
            reader = readers.revoke(self._membership, who, self._replica.random)
        return self._info(replace(reader, active=False))

    def own_names(self) -> tuple[str, str]:
        """What this computer's person and the computer itself are called."""
        access = self._replica.read_access()
        roster, identity = access.roster, access.identity
        if identity.is_reader:
            return access.display_names(identity.device)
        return roster.people[identity.person].name, roster.devices[identity.device].name

    def peers(self) -> list[PeerStatus]:
        """The other devices, and how far each is known to have come."""
        with self._replica.db.read():
            return [peer.status() for peer in peer_views(self._replica)]

    def is_alone(self) -> bool:
        """Whether this computer is the only one in its network."""
        return self._replica.read_access().alone

    def is_removed(self) -> bool:
        """Whether this computer knows that it has been removed from its network."""
        with self._replica.db.read():
            return self._membership.is_removed

    def describe(self, who: str) -> str:
        """Whom `who` stands for, in words."""
        roster = self._replica.read_access().roster
        found = roster.find(who)
        if isinstance(found, Person):
            return f"{roster.handles[found.key]} and all their devices"
        return f"the device {roster.handles[found.key]} of {roster.handles.get(found.person)}"

    def remove(self, who: str, *, recovery_key: str | None = None) -> None:
        """The recovery key makes the removal prevail over any that the removed device signs."""
        recovery = None if recovery_key is None else spelling.read(recovery_key)
        with self._changing():
            self._membership.require_member()
            self._membership.remove(self._replica.access().roster.find(who), recovery)

    def set_admin(self, who: str, admin: bool) -> None:
        """Make a person an admin, or a plain member again. Only an admin may."""
        with self._changing():
            roster = self._replica.access().roster
            found = roster.find(who)
            person = roster.people.get(found.person) if isinstance(found, Device) else found
            if person is None or person not in roster.members:
                raise NotFoundError(f"{who!r} is not in the network any more")
            self._membership.set_admin(person, admin)

    def rename(self, *, person: str | None = None, device: str | None = None) -> None:
        """Give this computer's person, or the computer itself, a new name."""
        if person is None and device is None:
            raise InvalidInputError("give a new name for the person or the device")
        with self._changing():
            self._membership.rename(person, device)

    def resign(self) -> None:
        """Sign this computer's own removal. A node's `leave` does so, and passes it on, first."""
        with self._changing():
            self._membership.resign()

    def leave(self, *, erase: bool = False) -> None:
        """Become a network of one. `erase` deletes this computer's copy of the team's logs."""
        replica = self._replica
        with self._changing():
            self._membership.require_member()
            before = replica.access()
            old_key = before.identity.device
            if _has_had_company(before.roster):
                self._membership.resign()
                replica.admission.set_out_alone()
            elif not erase:
                raise InvalidInputError("this computer is not in a network with others")
            if erase:
                # What was written in a network of one has no other copy, so it stays.
                for roster in filter(_has_had_company, before.rosters.values()):
                    for scope in shared_scopes(roster):
                        replica.ledger.drop(scope)
                self._after_erasing()
            rotated = replica.access().identity.device != old_key
        if rotated:
            replica.keyring.discard_device_key(old_key)

    def recovery_key(self) -> str | None:
        """The key, for as long as it waits in the home to be written down."""
        key = self._replica.keyring.recovery_key(self._person())
        return spelling.spell(key) if key else None

    def discard_recovery_key(self) -> None:
        """Delete the key from the home, once it is safe elsewhere."""
        self._replica.keyring.discard_recovery_key(self._person())

    def _changing(self) -> AbstractContextManager[None]:
        """The transaction for a change of the roster, which may change which operations count."""
        return self._replica.observer.writing()

    def _after_erasing(self) -> None:
        """The team's logs have been dropped in this transaction, and so must their views be."""

    def _info(self, reader: Reader) -> ReaderInfo:
        maker = self._replica.read_access().display_names(reader.maker)
        return ReaderInfo(reader.name, reader.key.hex(), *maker, revoked=not reader.active)

    def _person(self) -> bytes:
        return self._replica.read_access().identity.person


def _has_had_company(roster: Roster) -> bool:
    return sum(not device.former for device in roster.devices.values()) > 1
