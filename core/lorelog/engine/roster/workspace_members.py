"""A network's workspace, and who belongs to it. Being in the network does not make one a member.

The workspace alone says who is a member, so there is nothing to merge, and no former admin can
back-date a friend in. Each member's devices then sign themselves in and out.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lorelog.engine.roster.events import Role
from lorelog.engine.roster.replay_state import MemberState


@dataclass(frozen=True)
class Workspace:
    key: bytes  # It is in the network as a person of its own.
    roles: Mapping[bytes, Role]  # by person
    signed_in: frozenset[bytes]  # devices
    departures: int  # how often a device has stopped being signed in


@dataclass
class WorkspaceMembers:
    """A workspace in the course of a replay."""

    member: MemberState
    roles: dict[bytes, tuple[MemberState, Role]] = field(default_factory=dict)
    signed_in: dict[bytes, MemberState] = field(default_factory=dict)  # by device
    departures: int = 0

    def set_role(self, member: MemberState, role: Role | None) -> None:
        if role and member is not self.member:
            self.roles[member.key] = member, role
            return
        self.roles.pop(member.key, None)
        for device in [device for device, whose in self.signed_in.items() if whose is member]:
            self.sign(device, member, is_in=False)

    def sign(self, device: bytes, member: MemberState, *, is_in: bool) -> None:
        if not is_in:
            self.departures += self.signed_in.pop(device, None) is not None
        elif member.key in self.roles and self.roles[member.key][0] is member:
            self.signed_in[device] = member

    def result(self, members: Mapping[bytes, MemberState]) -> Workspace:
        """Someone who left the network and came back must be added again."""
        roles = {key: role for key, (one, role) in self.roles.items() if members[key] is one}
        signed_in = (d for d, one in self.signed_in.items() if members[one.key] is one)
        return Workspace(self.member.key, roles, frozenset(signed_in), self.departures)
