"""One pass over a roster's history, given the revocations that are taken to count.

A revocation is an event that bears on other events: a removal, a demotion or a review. An event's
causal past is what its author had seen, so a revocation's past is also its cutoff: an event of a
removed device counts only if every removal of that device had seen it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from lorelog.engine.log.keys import is_signed
from lorelog.engine.roster.credentials import FormerDevice, Grant, PersonCredential
from lorelog.engine.roster.events import (
    AddDevice,
    AddReader,
    Admit,
    Demote,
    HostWorkspace,
    Promote,
    Recover,
    Remove,
    Rename,
    Review,
    RevokeReader,
    SetWorkspaceRole,
    SignedEvent,
    SignIn,
)
from lorelog.engine.roster.replay_state import DeviceState, MemberState, Rank, Revocation, Vertex
from lorelog.engine.roster.roster import Reader
from lorelog.engine.roster.workspace_members import WorkspaceMembers


class Replay:
    def __init__(
        self, network: bytes, vertices: Sequence[Vertex], revocations: Iterable[Revocation]
    ) -> None:
        self._network = network
        self.members: dict[bytes, MemberState] = {}
        self.devices: dict[bytes, DeviceState] = {}
        self.readers: dict[bytes, Reader] = {}
        self.former: dict[bytes, FormerDevice] = {}
        self.workspaces: dict[bytes, WorkspaceMembers] = {}
        self.removals = defaultdict[bytes, list[Vertex]](list)  # by device or person
        self.reviewed: dict[tuple[bytes, bytes], bool] = {}
        self.void_admissions: list[SignedEvent] = []
        self._demotions = defaultdict[bytes, list[Vertex]](list)
        for revocation in revocations:
            self._note(revocation)
        if vertices and isinstance(founding := vertices[0].signed.event, Admit):
            self._admit(vertices[0], founding.credential)
            self.members[founding.credential.person].promotions.append(vertices[0])
        for vertex in vertices[1:]:
            self._apply(vertex)

    def is_admin(self, member: MemberState, at: Vertex | None = None) -> bool:
        """Whether a person held the office at an event, or holds it now."""
        return any(
            (at is None or at.saw(promotion))
            and not any(
                demotion.saw(promotion) and (at is None or not demotion.saw(at))
                for demotion in self._demotions[member.key]
            )
            for promotion in member.promotions
        )

    def revocation(self, vertex: Vertex) -> Revocation | None:
        """The event as a revocation, if it is one that its author had the power to make."""
        state = self._author_of(vertex)
        if state is None or not self._within_cutoff(vertex):
            return None
        author = state.member

        def governs(other: MemberState) -> bool:
            senior = author.admission.rank() < other.admission.rank()
            return other.key == author.key or (senior and self.is_admin(author, vertex))

        match vertex.signed.event:
            case Remove(devices, _, person):
                removed = [self.devices[device] for device in devices if device in self.devices]
                owners = [state.member for state in removed]
                if all(map(governs, owners)) and person in (None, *(one.key for one in owners)):
                    return Revocation(vertex, tuple(state.grant.device for state in removed))
            case Demote(person) if person in self.members and governs(self.members[person]):
                return Revocation(vertex, ())
            case Review(device):
                own = device in self.devices and self.devices[device].member.key == author.key
                if own or self.is_admin(author, vertex):
                    return Revocation(vertex, ())
        return None

    def precedence(self, revocation: Revocation) -> tuple[Rank, bool, Rank, Rank]:
        """Lower goes first: the senior person, their recovery key, then their senior device."""
        signed = revocation.vertex.signed
        state, event = self.devices[signed.author], signed.event
        by_recovery_key = (
            isinstance(event, Remove)
            and event.recovery_signature is not None
            and is_signed(
                state.member.key,
                "removal",
                Remove.statement(self._network, signed.author, event.devices),
                event.recovery_signature,
            )
        )
        return (
            state.member.admission.rank(),
            not by_recovery_key,
            state.rank,
            revocation.vertex.rank(),
        )

    def _note(self, revocation: Revocation) -> None:
        match revocation.vertex.signed.event:
            case Remove(_, _, person):
                for key in (*revocation.devices, *([person] if person else [])):
                    self.removals[key].append(revocation.vertex)
            case Demote(person):
                self._demotions[person].append(revocation.vertex)
            case Review() as review:
                review.add_to(self.reviewed)

    def _apply(self, vertex: Vertex) -> None:
        signed, state = vertex.signed, self._author_of(vertex)
        if isinstance(signed.event, Recover) and signed.event.grant.person == signed.author:
            if self._has_a_device(signed.author, vertex):
                self._recover(vertex, signed.event.grant)
            return
        if state is None:
            return
        if isinstance(signed.event, RevokeReader):
            self._revoke_reader(vertex, signed.event.key, state.member)
        if not self._within_cutoff(vertex):
            verdict = self.reviewed.get((signed.author, signed.id))
            if signed.grants and verdict is None:
                self.void_admissions.append(signed)
            if not (signed.grants and verdict):
                return
        match signed.event:
            case Admit(credential):
                self._admit(vertex, credential)
            case AddDevice(grant) if (grant.person, grant.granter) == (
                state.member.key,
                signed.author,
            ):
                self._add_device(vertex, grant, state.member)
            case Recover(grant):
                self._recover(vertex, grant)
            case Promote(person) if person in self.members and self.is_admin(state.member, vertex):
                self.members[person].promotions.append(vertex)
            case HostWorkspace(person) if member := self.members.get(person):
                is_inviter = member.admission.signed.author == signed.author
                if (
                    is_inviter
                    and member is not state.member
                    and self.is_admin(state.member, vertex)
                ):
                    self.workspaces.setdefault(person, WorkspaceMembers(member)).set_role(
                        state.member, "admin"
                    )
            case SetWorkspaceRole(person, role) if state.member.key in self.workspaces:
                if person in self.members:
                    self.workspaces[state.member.key].set_role(self.members[person], role)
            case SignIn(workspace, is_in) if workspace in self.workspaces:
                self.workspaces[workspace].sign(signed.author, state.member, is_in=is_in)
            case AddReader(key, name):
                is_active = not self.removals[signed.author]  # Its maker may have kept a copy.
                self.readers.setdefault(key, Reader(key, name, signed.author, is_active))
            case Rename(person_name, device_name):
                state.member.name = person_name or state.member.name
                state.grant = state.grant.named(device_name or state.grant.consent.name)

    def _revoke_reader(self, vertex: Vertex, key: bytes, author: MemberState) -> None:
        """No removal or demotion of its author undoes this, since the key may have been leaked."""
        if reader := self.readers.get(key):
            is_own = self.devices[reader.maker].member is author
            if is_own or any(map(vertex.saw, author.promotions)):
                self.readers[key] = replace(reader, active=False)

    def _admit(self, vertex: Vertex, credential: PersonCredential) -> None:
        member = self.members.get(credential.person)
        if member and any(
            state.member is member and not any(map(vertex.saw, self.removals[device]))
            for device, state in self.devices.items()
        ):
            # Only the person adds to their devices. Otherwise a removed one could talk its way
            # back in through a teammate. Those that joined twice at once keep both admissions.
            for grant in credential.devices:
                if grant.device in self.devices:
                    self._add_device(vertex, grant, member)
            return
        self.members.pop(credential.person, None)
        member = self.members[credential.person] = MemberState(
            credential.person, credential.name, vertex
        )
        for place, grant in enumerate(credential.devices):
            self._add_device(vertex, grant, member, place)
        self.former |= {former.grant.device: former for former in credential.former}

    def _recover(self, vertex: Vertex, grant: Grant) -> None:
        if member := self.members.get(grant.person):
            removals = (r for r in self.removals[member.key] if not member.admission.saw(r))
            if all(removal.saw(vertex) for removal in removals):
                self._add_device(vertex, grant, member)

    def _has_a_device(self, person: bytes, at: Vertex) -> bool:
        """Someone who has left, or lost their last device to a removal, needs an invite."""
        return any(
            state.member is self.members.get(person)
            and any(map(at.saw, state.admissions))
            and all(removal.saw(at) for removal in self.removals[device])
            for device, state in self.devices.items()
        )

    def _add_device(
        self, vertex: Vertex, grant: Grant, member: MemberState, place: int = 0
    ) -> None:
        state = self.devices.setdefault(
            grant.device, DeviceState(grant, member, vertex.rank(place), [])
        )
        if state.member is member:
            state.admissions.append(vertex)

    def _author_of(self, vertex: Vertex) -> DeviceState | None:
        state = self.devices.get(vertex.signed.author)
        return state if state and any(map(vertex.saw, state.admissions)) else None

    def _within_cutoff(self, vertex: Vertex) -> bool:
        return all(removal.saw(vertex) for removal in self.removals[vertex.signed.author])
