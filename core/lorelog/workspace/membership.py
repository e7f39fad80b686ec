"""This computer's place in the workspace, as its roster has it."""

from dataclasses import dataclass

from lorelog.engine.roster.acts import Role, SignIn
from lorelog.engine.roster.hosting import Workspace
from lorelog.engine.roster.roster import Device
from lorelog.engine.roster.standing import Standing
from lorelog.errors import NotAllowedError, NotFoundError
from lorelog.memory.memory import Memory
from lorelog.workspace import suggestions
from lorelog.workspace.sending import Mode, Sending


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


class Membership:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._store = memory.store
        self.sending = Sending(memory.store)

    def status(self) -> WorkspaceStatus:
        standing = self._store.replica.read_standing()
        workspace, roster, device = (
            workspace_in(standing),
            standing.roster,
            standing.identity.device,
        )
        members = [
            WorkspaceMember(
                roster.handles[person],
                role,
                [
                    roster.handles[d.key]
                    for d in roster.devices_of(person)
                    if standing.is_signed_in(d.key)
                ],
            )
            for person, role in workspace.roles.items()
        ]
        return WorkspaceStatus(
            name=roster.handles[workspace.key],
            is_here=standing.is_workspace(device),
            signed_in=standing.is_signed_in(device),
            upload=self.sending.mode or "off",
            members=members,
        )

    def person(self, who: str | None) -> tuple[bytes, str]:
        """The key and name of the person whom a name or a device stands for, or else our own."""
        standing = self._store.replica.read_standing()
        key = standing.identity.person
        if who is not None:
            found = standing.roster.find(who)
            key = found.person if isinstance(found, Device) else found.key
        return key, standing.roster.handles.get(key, key.hex()[:8])

    def sign_in(self) -> None:
        self._sign(is_in=True)

    def sign_out(self) -> None:
        """Uploads and the workspace's entries stop at once. The entries that are here stay."""
        self._sign(is_in=False)
        suggestions.follow(self._memory, (), ())

    def _sign(self, *, is_in: bool) -> None:
        with self._store.writing():
            self._store.replica.membership.require_active()
            standing = self._store.standing()
            workspace, identity = workspace_in(standing), standing.identity
            if identity.person == workspace.key:
                raise NotAllowedError("this home is the workspace; run that on a person's computer")
            if is_in and identity.person not in workspace.roles:
                name = standing.roster.handles[identity.person]
                raise NotAllowedError(
                    "you are not a member of the workspace; ask one of its admins to run "
                    f"`lorelog workspace add {name}`"
                )
            if standing.is_signed_in(identity.device) != is_in:
                self.sending.withdraw()
                self._store.replica.membership.sign(SignIn(workspace.key, is_in))


def workspace_in(standing: Standing) -> Workspace:
    if standing.roster.workspace is None:
        raise NotFoundError(
            "this network has no workspace that is known here; run `lorelog sync`, "
            "or have an admin run `lorelog invite --workspace`"
        )
    return standing.roster.workspace
