"""What the rosters mean for each scope: who may see it, who may write, and where it is cut off."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

from lorelog.base.encoding import Record
from lorelog.engine.log.operation import LogName, Ref
from lorelog.engine.roster.credentials import Removal
from lorelog.engine.roster.events import Cutoff, SignedEvent
from lorelog.engine.roster.roster import Device, Roster

ROSTER, TEAM, WORKSPACE, ME = "roster", "team", "workspace", "me"
SHARED = (TEAM, WORKSPACE)  # both show as the team's

# an operation counts if it is at or before a tip of every one
Cutoffs = tuple[tuple[Ref, ...], ...]
_NOTHING: tuple[Ref, ...] = ()


def team_scope(network: bytes) -> bytes:
    return sha256(b"lorelog team\0" + network).digest()


def workspace_scope(network: bytes, workspace: bytes) -> bytes:
    return sha256(b"lorelog workspace\0" + network + workspace).digest()


def shared_scopes(roster: Roster) -> dict[bytes, str]:
    """By id, the name of each scope that a network's people have shared."""
    hosted = {workspace_scope(roster.network, one.key): WORKSPACE for one in roster.workspaces}
    return {team_scope(roster.network): TEAM} | hosted


def personal_scope(person: bytes) -> bytes:
    return sha256(b"lorelog me\0" + person).digest()


class Identity(Record, frozen=True):
    """Who this home is."""

    device: bytes
    person: bytes
    networks: tuple[bytes, ...]  # every one that it has been in, the present one last
    # how often the person has joined a network; their devices follow the highest
    network_epoch: int

    @property
    def network(self) -> bytes:
        return self.networks[-1]

    @property
    def is_reader(self) -> bool:
        """A reader's home has no person, and its reader key stands in both places."""
        return self.device == self.person

    def entering(
        self, network: bytes, *, device: bytes, person: bytes, network_epoch: int
    ) -> Identity:
        earlier = (other for other in self.networks if other != network)
        return Identity(device, person, (*earlier, network), network_epoch)


@dataclass(frozen=True)
class AccessState:
    identity: Identity
    rosters: Mapping[bytes, Roster]  # by network
    personal_events: Sequence[SignedEvent]
    workspace_events: Sequence[SignedEvent]  # those that a workspace wrote in its own scope
    syncs_personal: bool = True  # A second team's home does not: a person has one personal memory.

    @cached_property
    def roster(self) -> Roster:
        return self.rosters[self.identity.network]

    @cached_property
    def scopes(self) -> dict[str, bytes]:
        """The ids of the scopes that this device syncs, by name, in the order in which it does."""
        network, person = self.identity.network, self.identity.person
        scopes = {ROSTER: network, TEAM: team_scope(network), ME: personal_scope(person)}
        if self.roster.workspace and self.is_signed_in(self.identity.device):
            scopes[WORKSPACE] = workspace_scope(network, self.roster.workspace.key)
        return scopes

    @cached_property
    def entry_scopes(self) -> dict[bytes, str]:
        """The name of each scope whose entries show here, earlier networks' included."""
        shared = (
            item for roster in self.rosters.values() for item in shared_scopes(roster).items()
        )
        return dict(shared) | {self.scopes[ME]: ME}

    @property
    def alone(self) -> bool:
        return len(self.roster.active) <= 1 and not self.identity.is_reader

    @property
    def is_active(self) -> bool:
        """False once this device knows of its own removal."""
        return self.roster.is_active(self.identity.device)

    @property
    def is_admin(self) -> bool:
        person = self.roster.people.get(self.identity.person)
        return person is not None and person.admin

    def is_workspace(self, device: bytes) -> bool:
        workspace, known = self.roster.workspace, self.roster.devices.get(device)
        return bool(workspace and known and known.person == workspace.key)

    def is_signed_in(self, device: bytes) -> bool:
        """Whether a device is signed in to the workspace. The workspace's own always is."""
        workspace = self.roster.workspace
        is_in = workspace is not None and device in workspace.signed_in
        return (is_in or self.is_workspace(device)) and self.roster.is_active(device)

    def visible_to(self, device: bytes) -> tuple[bytes, ...]:
        """The scopes of which a peer may learn anything at all. Nothing else decides this."""
        return self._visible.get(device, ())

    @cached_property
    def _visible(self) -> dict[bytes, tuple[bytes, ...]]:
        return {device.key: self._visible_to_active(device.key) for device in self.roster.active}

    def _visible_to_active(self, device: bytes) -> tuple[bytes, ...]:
        own = self.roster.devices[device].person == self.identity.person
        own &= self.syncs_personal or device == self.identity.device
        private = {ME: own, WORKSPACE: self.is_signed_in(device)}
        return tuple(scope for name, scope in self.scopes.items() if private.get(name, True))

    def knows_author(self, log: LogName) -> bool:
        """Whether a log is stored and relayed. A removed device's is, though it may not count."""
        if log.scope == self.scopes[ROSTER] and log.device in self.roster.people:
            return True  # a recovery key, admitting a device in a restore
        device = self.roster.devices.get(log.device)
        if log.scope == self.scopes[ME]:
            return device is not None and device.person == self.identity.person
        return device is not None and log.scope in self.scopes.values()

    def author_of(self, device: bytes) -> tuple[Roster, Device] | None:
        """A device as the latest roster that names it has it."""
        for network in reversed(self.identity.networks):
            if device in (roster := self.rosters[network]).devices:
                return roster, roster.devices[device]
        return None

    def display_names(self, device: bytes) -> tuple[str, str]:
        """What a device's person and the device itself are shown as."""
        found = self.author_of(device)
        if found is None:
            names = (("reader", one.name) for one in self.roster.readers if one.key == device)
            return next(names, ("unknown", device.hex()[:8]))
        roster, known = found
        return roster.handles.get(known.person, known.person.hex()[:8]), roster.handles[device]

    def devices_called(self, who: str) -> tuple[bytes, ...]:
        """The devices that a name may stand for, itself or through their person."""
        return tuple(
            device.key
            for roster in self.rosters.values()
            for keys in [{one.key for one in roster.matching(who)}]
            for device in roster.devices.values()
            if keys & {device.key, device.person}
        )

    def is_mine(self, device: bytes) -> bool:
        found = self.author_of(device)
        return found is not None and found[1].person == self.identity.person

    @cached_property
    def close_devices(self) -> frozenset[bytes]:
        """The active devices with which this one may share a scope that few others see."""
        active = (device.key for device in self.roster.active)
        return frozenset(key for key in active if self.is_mine(key) or self.is_workspace(key))

    @cached_property
    def cutoffs(self) -> dict[tuple[bytes, bytes], Cutoffs]:
        """By scope and device. Every operation of a device that is not listed counts."""
        cutoffs: dict[tuple[bytes, bytes], Cutoffs] = {}
        for network, roster in self.rosters.items():
            for device in roster.devices.values():
                if not device.active:
                    cutoffs[team_scope(network), device.key] = device.cutoffs or (_NOTHING,)
            cutoffs |= self._workspace_cutoffs(roster)
        for device in self.roster.devices_of(self.identity.person):
            if device.void or device.removals:
                found = (
                    self.personal_cutoffs(removal) or (_NOTHING,) for removal in device.removals
                )
                cutoffs[self.scopes[ME], device.key] = sum(found, ()) or (_NOTHING,)
        return cutoffs

    def personal_cutoffs(self, removal: Removal) -> Cutoffs:
        """The remover's own cutoff, if it could see the scope, or else those of the other devices.

        They write theirs on hearing of the removal, when they may be far behind the remover.
        """
        cutoffs = [
            (signed.author, signed.event.tips)
            for signed in self.personal_events
            if isinstance(signed.event, Cutoff) and signed.event.removal == removal.id
        ]
        first_hand = [tips for author, tips in cutoffs if author == removal.remover]
        others = [tips for author, tips in cutoffs if removal not in self._removals_of(author)]
        return tuple(sorted(first_hand or others))

    def workspace_cutoffs(self, removal: Removal) -> Cutoffs:
        events = (signed.event for signed in self.workspace_events)
        return tuple(
            event.tips
            for event in events
            if isinstance(event, Cutoff) and event.removal == removal.id
        )

    def _workspace_cutoffs(self, roster: Roster) -> dict[tuple[bytes, bytes], Cutoffs]:
        """Only the workspace writes these, so none is awaited from one that has gone."""
        cutoffs = {}
        for one in roster.workspaces:
            is_awaited = (
                roster is self.roster and roster.workspace and roster.workspace.key == one.key
            )
            for device in (device for device in roster.devices.values() if not device.active):
                found = sum(map(self.workspace_cutoffs, device.removals), ())
                if found or (is_awaited and device.person != one.key):
                    cutoffs[workspace_scope(roster.network, one.key), device.key] = found or (
                        _NOTHING,
                    )
        return cutoffs

    def _removals_of(self, device: bytes) -> tuple[Removal, ...]:
        return self.roster.devices[device].removals if device in self.roster.devices else ()
