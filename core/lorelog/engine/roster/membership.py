"""This device's place in a network, and the events that it signs about others.

Each event is checked here first, so that a person hears why it would not count. All calls need an
open write transaction.
"""

from collections.abc import Collection, Iterable, Sequence
from itertools import batched

from lorelog import limits
from lorelog.engine.log.difference import landmarks
from lorelog.engine.log.keys import Key
from lorelog.engine.log.ledger import Ledger
from lorelog.engine.log.operation import Kind, NewOperation, Ref
from lorelog.engine.roster import events
from lorelog.engine.roster.access import ME, ROSTER, TEAM, WORKSPACE
from lorelog.engine.roster.authority import RosterAuthority
from lorelog.engine.roster.events import (
    Cutoff,
    Demote,
    HostWorkspace,
    Promote,
    Remove,
    Rename,
    Review,
    RosterEvent,
)
from lorelog.engine.roster.keyring import Keyring
from lorelog.engine.roster.names import checked_name
from lorelog.engine.roster.peer_table import PeerTable
from lorelog.engine.roster.removal_notice import REMOVED, proves_removal
from lorelog.engine.roster.roster import Device, Person, Roster
from lorelog.errors import InvalidInputError, NotAllowedError

READ_ONLY = (
    "a reader key can only read the team's memory; ask a member to make this change, "
    "or unset LORELOG_READER_KEY to act as one"
)


class Membership:
    def __init__(
        self, ledger: Ledger, authority: RosterAuthority, keyring: Keyring, peers: PeerTable
    ) -> None:
        self._peers = peers
        self._ledger = ledger
        self._keyring = keyring
        self.access = authority.access
        self._last_reading: tuple[Roster, bytes, bool] | None = None

    @property
    def key(self) -> Key:
        self.require_member()
        return self._keyring.device_key(self.access().identity.device)

    @property
    def is_removed(self) -> bool:
        """Whether this device's roster, or a notice from a member, shows that it is out."""
        access, notice = self.access(), self._peers.removal_notice()
        if access.identity.is_reader:
            return False
        if not (notice and access.is_active):
            return not access.is_active
        roster, last = access.roster, self._last_reading
        if not (last and last[0] is roster and last[1] == notice):
            is_proved = proves_removal(notice, access.identity.device, roster)
            last = self._last_reading = roster, notice, is_proved
        return last[2]

    def hear_of_removal(self, notice: bytes) -> None:
        """Keep a notice, if it proves that this device has been removed."""
        access = self.access()
        if not self.is_removed and proves_removal(notice, access.identity.device, access.roster):
            self._peers.keep_removal_notice(notice)

    def require_member(self) -> None:
        if self.access().identity.is_reader:
            raise NotAllowedError(READ_ONLY)

    def require_active(self) -> None:
        self.require_member()
        if self.is_removed:
            raise NotAllowedError(REMOVED)

    def require_may_write(self, scope: bytes) -> None:
        """After a mere notice of removal personal writes still count here, so they go on."""
        if scope != self.access().scopes[ME] or not self.access().is_active:
            self.require_active()

    def sign(self, event: RosterEvent, scope: str = ROSTER) -> Ref:
        access = self.access()
        payload = events.write(access.roster.heads if scope == ROSTER else (), event)
        if len(payload) >= limits.MAX_RUN_BYTES - limits.KIB:
            raise InvalidInputError("this change to the roster is too large")
        operation = NewOperation(Kind.GOVERN, payload)
        return self._ledger.append(self.key, access.scopes[scope], [operation])[0]

    def remove(self, who: Person | Device, recovery: Key | None = None) -> None:
        access = self.access()
        # With the recovery key, this may overturn the very removal that a notice has told of.
        if not (recovery and access.is_active):
            self.require_active()
        identity, roster = access.identity, access.roster
        whole = isinstance(who, Person)
        person = who if isinstance(who, Person) else roster.people.get(who.person)
        devices = [d for d in roster.active if who.key in (d.key, d.person)]
        if person is None or not devices:
            raise NotAllowedError(f"{roster.handles[who.key]} is not in the network any more")
        if any(device.key == identity.device for device in devices):
            raise NotAllowedError("that would remove this computer; use `lorelog leave` instead")
        self._require_power_over(person, "remove")
        if recovery and recovery.public != identity.person:
            raise InvalidInputError("that recovery key is not yours; check which one you gave")
        self._remove([device.key for device in devices], person.key if whole else None, recovery)

    def resign(self) -> None:
        """Remove this device."""
        self.require_member()
        access = self.access()
        if access.alone or not access.is_active:
            return
        self.hand_over(self.others())
        self._remove([access.identity.device], None, None)

    def others(self) -> set[bytes]:
        """The people who stay if this device goes."""
        access = self.access()
        return {d.person for d in access.roster.active if d.key != access.identity.device}

    def hand_over(self, staying: Collection[bytes]) -> None:
        """See that the people who stay have an admin."""
        if successor := self.successor(staying):
            self.sign(Promote(successor.key))

    def successor(self, staying: Collection[bytes]) -> Person | None:
        """The most senior of them, if they would have no admin."""
        access = self.access()
        hosts = {workspace.key for workspace in access.roster.workspaces}
        others = [p for p in access.roster.members if p.key in staying and p.key not in hosts]
        is_needed = access.is_admin and not any(person.admin for person in others)
        return others[0] if others and is_needed else None

    def set_admin(self, person: Person, admin: bool) -> None:
        self.require_active()
        access = self.access()
        if not access.is_admin:
            raise NotAllowedError("only an admin can change who is one; see `lorelog members`")
        if admin and not person.admin:
            self.sign(Promote(person.key))
        elif person.admin and not admin:
            self._require_power_over(person, "demote")
            if not any(other.admin and other != person for other in access.roster.members):
                raise NotAllowedError("a network needs an admin; add another one first")
            self.sign(Demote(person.key))

    def rename(self, person: str | None, device: str | None) -> None:
        self.require_active()
        self.sign(
            Rename(*(name if name is None else checked_name(name) for name in (person, device)))
        )

    def review(self, scope: str, device: bytes, ids: Sequence[bytes], *, accept: bool) -> None:
        self.require_active()
        access = self.access()
        if not (access.is_admin or access.is_mine(device)):
            raise NotAllowedError("only an admin can review another person's device; ask one")
        for some in batched(ids, limits.MAX_REVIEWED_PER_OPERATION, strict=False):
            event = Review(device, some, ()) if accept else Review(device, (), some)
            self.sign(event, ME if scope == ME else ROSTER)

    def host(self, person: bytes) -> None:
        """Make someone whom this device has just admitted the network's workspace."""
        if not any(workspace.key == person for workspace in self.access().roster.workspaces):
            self.require_may_host()
            self.sign(HostWorkspace(person))

    def require_may_host(self) -> None:
        if not self.access().is_admin:
            raise NotAllowedError("only an admin can invite a workspace; see `lorelog members`")
        if self.access().roster.workspace:
            raise NotAllowedError("this network has a workspace; `lorelog remove` that one first")

    def cut_off_private_logs(self) -> None:
        """Write each cutoff that is ours to write and is not there yet, in a scope that few see."""
        self._cut_off_personal_logs()
        access = self.access()
        if access.is_active and access.is_workspace(access.identity.device):
            devices = access.roster.devices.values()
            for removal in dict.fromkeys(r for device in devices for r in device.removals):
                if not access.workspace_cutoffs(removal):
                    removed = [device.key for device in devices if removal in device.removals]
                    self.sign(Cutoff(removal.id, self._tips(WORKSPACE, removed)), WORKSPACE)

    def _cut_off_personal_logs(self) -> None:
        access = self.access()
        identity, roster = access.identity, access.roster
        if identity.device not in roster.devices:
            return
        me, runs = access.scopes[ME], self._ledger.runs
        before_us = roster.devices[identity.device].seen_removals
        ours = [device for device in roster.devices_of(identity.person) if device.removals]
        for removal in dict.fromkeys(r for device in ours for r in device.removals):
            removed = [device for device in ours if removal in device.removals]
            # A device that came after a removal has not seen what came before it, unless it is
            # the removed computer itself, under a new key.
            came_after = removal.id in before_us or all(device.former for device in removed)
            has_seen = not came_after or any(runs.own_log(device.key, me) for device in removed)
            able = access.is_active or removal.remover == identity.device
            if able and has_seen and not access.personal_cutoffs(removal):
                self.sign(Cutoff(removal.id, self._tips(ME, [d.key for d in removed])), ME)

    def _remove(self, devices: list[bytes], person: bytes | None, recovery: Key | None) -> None:
        identity = self.access().identity
        recovery = recovery or self._keyring.recovery_key(identity.person)
        statement = Remove.statement(identity.network, identity.device, tuple(devices))
        signature = recovery.sign("removal", statement) if recovery else None
        self.sign(Remove(tuple(devices), self._tips(TEAM, devices), person, signature))
        self.cut_off_private_logs()

    def _tips(self, scope: str, devices: Iterable[bytes]) -> tuple[Ref, ...]:
        """A cutoff. Only an operation that it names proves the ones before it to be within it.

        So it also names earlier ones, for the peers that the very last may never reach.
        """
        runs, wanted = self._ledger.runs, set(devices)
        logs = [log.id for log in runs.tips_in(self.access().scopes[scope]) if log.device in wanted]
        theirs = {
            tip for peer in self._peers.all().values() for tip in peer.tips if tip.log in logs
        }
        ours = [ref for log in logs for ref in landmarks(runs, log, spacing=2)]
        return (*ours, *sorted(filter(runs.holds, theirs - set(ours))))

    def _require_power_over(self, person: Person, verb: str) -> None:
        access = self.access()
        me = access.roster.people[access.identity.person]
        if person != me and not me.admin:
            raise NotAllowedError(f"only an admin can {verb} someone else; see `lorelog members`")
        if person.rank < me.rank:
            raise NotAllowedError(
                f"an admin can only {verb} those who joined after them; ask a more senior admin"
            )
