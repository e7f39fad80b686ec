"""This computer's place in the workspace, as its roster has it."""

from dataclasses import dataclass

from lorelog.engine.roster.access import AccessState
from lorelog.engine.roster.events import Role, SignIn
from lorelog.engine.roster.roster import Device
from lorelog.engine.roster.workspace_members import Workspace
from lorelog.errors import NotAllowedError, NotFoundError
from lorelog.memory.internals import parts_of, store_of
from lorelog.memory.memory import Memory
from lorelog.workspace import suggestions
from lorelog.workspace.uploads import Mode, Uploads


@dataclass(frozen=True)
class WorkspaceMember:
    name: str
    role: Role
    signed_in: list[str]  # devices


@dataclass(frozen=True)
class WorkspaceStatus:
    name: str
    is_here: bool  # whether this home is the workspace itself
    signed_in: bool
    upload: Mode
    members: list[WorkspaceMember]


class WorkspaceMembership:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._store = store_of(memory)
        self.uploads = Uploads(parts_of(memory))

    def status(self) -> WorkspaceStatus:
        access = self._store.replica.read_access()
        workspace, roster = workspace_in(access), access.roster
        device, members = access.identity.device, []
        for person, role in workspace.roles.items():
            keys = (one.key for one in roster.devices_of(person))
            signed_in = [roster.handles[key] for key in keys if access.is_signed_in(key)]
            members.append(WorkspaceMember(roster.handles[person], role, signed_in))
        return WorkspaceStatus(
            name=roster.handles[workspace.key],
            is_here=access.is_workspace(device),
            signed_in=access.is_signed_in(device),
            upload=self.uploads.mode or "off",
            members=members,
        )

    def person(self, who: str | None) -> tuple[bytes, str]:
        """The key and name of the person whom a name or a device stands for, or else our own."""
        access = self._store.replica.read_access()
        key = access.identity.person
        if who is not None:
            found = access.roster.find(who)
            key = found.person if isinstance(found, Device) else found.key
        return key, access.roster.handles.get(key, key.hex()[:8])

    def is_admin(self, person: bytes) -> bool:
        return workspace_in(self._store.replica.read_access()).roles.get(person) == "admin"

    def must_sign_in(self) -> bool:
        """Whether this computer's person is a member, and the computer is not signed in."""
        access = self._store.replica.read_access()
        workspace, identity = access.roster.workspace, access.identity
        is_member = workspace is not None and identity.person in workspace.roles
        return is_member and not access.is_signed_in(identity.device)

    def sign_in(self) -> None:
        self._sign(is_in=True)

    def sign_out(self) -> None:
        """Uploads and the workspace's entries stop at once. The entries that are here stay."""
        self._sign(is_in=False)
        suggestions.follow(self._memory, (), ())

    def _sign(self, *, is_in: bool) -> None:
        with self._store.writing():
            self._store.replica.membership.require_active()
            access = self._store.access()
            workspace, identity = workspace_in(access), access.identity
            if identity.person == workspace.key:
                raise NotAllowedError("this home is the workspace; run that on a person's computer")
            if is_in and identity.person not in workspace.roles:
                name = access.roster.handles[identity.person]
                raise NotAllowedError(
                    "you are not a member of the workspace; ask one of its admins to run "
                    f"`lorelog workspace add {name}`"
                )
            if access.is_signed_in(identity.device) != is_in:
                self.uploads.withdraw()
                self._store.replica.membership.sign(SignIn(workspace.key, is_in))


def workspace_in(access: AccessState) -> Workspace:
    if access.roster.workspace is None:
        raise NotFoundError(
            "this network has no workspace that is known here; run `lorelog sync`, "
            "or have an admin run `lorelog invite --workspace`"
        )
    return access.roster.workspace
