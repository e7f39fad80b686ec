"""This device's place in a network, and the acts that it signs about others.

Each act is checked here first, so that a person hears why it would not count. All calls need an
open write transaction.
"""

from collections.abc import Collection, Iterable, Sequence

from lorelog import limits
from lorelog.engine.log.difference import landmarks
from lorelog.engine.log.keys import Key
from lorelog.engine.log.ledger import Ledger
from lorelog.engine.log.operation import Kind, NewOperation, Ref
from lorelog.engine.roster import acts
from lorelog.engine.roster.acts import Act, Cut, Demote, Host, Promote, Remove, Rename, Review
from lorelog.engine.roster.authority import RosterAuthority
from lorelog.engine.roster.names import checked_name
from lorelog.engine.roster.peer_table import PeerTable
from lorelog.engine.roster.removal_notice import REMOVED, proves_removal
from lorelog.engine.roster.roster import Device, Person, Roster
from lorelog.engine.roster.standing import ME, ROSTER, TEAM, WORKSPACE
from lorelog.engine.store.keyring import Keyring
from lorelog.errors import InvalidInputError, NotAllowedError


class Membership:
    def __init__(
        self, ledger: Ledger, authority: RosterAuthority, keyring: Keyring, peers: PeerTable
    ) -> None:
        self._peers = peers
        self._ledger = ledger
        self._keyring = keyring
        self.standing = authority.standing
        self._last_reading: tuple[Roster, bytes, bool] | None = None

    @property
    def key(self) -> Key:
        return self._keyring.device_key(self.standing().identity.device)

    @property
    def is_removed(self) -> bool:
        """Whether this device's roster, or a notice from a member, shows that it is out."""
        standing, notice = self.standing(), self._peers.removal_notice()
        if not (notice and standing.is_active):
            return not standing.is_active
        roster, last = standing.roster, self._last_reading
        if not (last and last[0] is roster and last[1] == notice):
            is_proved = proves_removal(notice, standing.identity.device, roster)
            last = self._last_reading = roster, notice, is_proved
        return last[2]

    def hear_of_removal(self, notice: bytes) -> None:
        """Keep a notice, if it proves that this device has been removed."""
        standing = self.standing()
        if not self.is_removed and proves_removal(
            notice, standing.identity.device, standing.roster
        ):
            self._peers.keep_removal_notice(notice)

    def require_active(self) -> None:
        if self.is_removed:
            raise NotAllowedError(REMOVED)

    def require_may_write(self, scope: bytes) -> None:
        """A notice leaves personal writes alone, since they still count on this computer."""
        if scope != self.standing().scopes[ME] or not self.standing().is_active:
            self.require_active()

    def sign(self, act: Act, scope: str = ROSTER) -> Ref:
        standing = self.standing()
        payload = acts.write(standing.roster.heads if scope == ROSTER else (), act)
        if len(payload) >= limits.MAX_RUN_BYTES - limits.KIB:
            raise InvalidInputError("this change to the roster is too large")
        operation = NewOperation(Kind.GOVERN, payload)
        return self._ledger.append(self.key, standing.scopes[scope], [operation])[0]

    def remove(self, who: Person | Device, recovery: Key | None = None) -> None:
        standing = self.standing()
        # With the recovery key, this may overturn the very removal that a notice has told of.
        if not (recovery and standing.is_active):
            self.require_active()
        identity, roster = standing.identity, standing.roster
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
        standing = self.standing()
        if standing.alone or not standing.is_active:
            return
        self.hand_over(self.others())
        self._remove([standing.identity.device], None, None)

    def others(self) -> set[bytes]:
        """The people who stay if this device goes."""
        standing = self.standing()
        return {d.person for d in standing.roster.active if d.key != standing.identity.device}

    def hand_over(self, staying: Collection[bytes]) -> None:
        """See that the people who stay have an admin."""
        if successor := self.successor(staying):
            self.sign(Promote(successor.key))

    def successor(self, staying: Collection[bytes]) -> Person | None:
        """The most senior of them, if they would have no admin."""
        standing = self.standing()
        hosts = {workspace.key for workspace in standing.roster.workspaces}
        others = [p for p in standing.roster.members if p.key in staying and p.key not in hosts]
        is_needed = standing.is_admin and not any(person.admin for person in others)
        return others[0] if others and is_needed else None

    def set_admin(self, person: Person, admin: bool) -> None:
        self.require_active()
        standing = self.standing()
        if not standing.is_admin:
            raise NotAllowedError("only an admin can change who is one; see `lorelog members`")
        if admin and not person.admin:
            self.sign(Promote(person.key))
        elif person.admin and not admin:
            self._require_power_over(person, "demote")
            if not any(other.admin and other != person for other in standing.roster.members):
                raise NotAllowedError("a network needs an admin; add another one first")
            self.sign(Demote(person.key))

    def rename(self, person: str | None, device: str | None) -> None:
        self.require_active()
        self.sign(
            Rename(*(name if name is None else checked_name(name) for name in (person, device)))
        )

    def review(self, scope: str, device: bytes, ids: Sequence[bytes], *, accept: bool) -> None:
        self.require_active()
        standing = self.standing()
        if not (standing.is_admin or standing.is_mine(device)):
            raise NotAllowedError("only an admin can review another person's device; ask one")
        for start in range(0, len(ids), limits.MAX_REVIEWED_PER_OPERATION):
            some = tuple(ids[start : start + limits.MAX_REVIEWED_PER_OPERATION])
            act = Review(device, some, ()) if accept else Review(device, (), some)
            self.sign(act, ME if scope == ME else ROSTER)

    def host(self, person: bytes) -> None:
        """Make someone whom this device has just admitted the network's workspace."""
        if not any(workspace.key == person for workspace in self.standing().roster.workspaces):
            self.require_may_host()
            self.sign(Host(person))

    def require_may_host(self) -> None:
        if not self.standing().is_admin:
            raise NotAllowedError("only an admin can invite a workspace; see `lorelog members`")
        if self.standing().roster.workspace:
            raise NotAllowedError("this network has a workspace; `lorelog remove` that one first")

    def cut_private_logs(self) -> None:
        """Write each cut that is ours to write and is not there yet, in a scope that few see."""
        self._cut_personal_logs()
        standing = self.standing()
        if standing.is_active and standing.is_workspace(standing.identity.device):
            devices = standing.roster.devices.values()
            for removal in dict.fromkeys(r for device in devices for r in device.removals):
                if not standing.workspace_cuts(removal):
                    removed = [device.key for device in devices if removal in device.removals]
                    self.sign(Cut(removal.id, self._tips(WORKSPACE, removed)), WORKSPACE)

    def _cut_personal_logs(self) -> None:
        standing = self.standing()
        identity, roster = standing.identity, standing.roster
        if identity.device not in roster.devices:
            return
        me, runs = standing.scopes[ME], self._ledger.runs
        before_us = roster.devices[identity.device].seen_removals
        ours = [device for device in roster.devices_of(identity.person) if device.removals]
        for removal in dict.fromkeys(r for device in ours for r in device.removals):
            removed = [device for device in ours if removal in device.removals]
            # A device that came after a removal has not seen what came before it, unless it is
            # the removed computer itself, under a new key.
            came_after = removal.id in before_us or all(device.former for device in removed)
            has_seen = not came_after or any(runs.own_log(device.key, me) for device in removed)
            able = standing.is_active or removal.remover == identity.device
            if able and has_seen and not standing.personal_cuts(removal):
                self.sign(Cut(removal.id, self._tips(ME, [d.key for d in removed])), ME)

    def _remove(self, devices: list[bytes], person: bytes | None, recovery: Key | None) -> None:
        identity = self.standing().identity
        recovery = recovery or self._keyring.recovery_key(identity.person)
        statement = Remove.statement(identity.network, identity.device, tuple(devices))
        signature = recovery.sign("removal", statement) if recovery else None
        self.sign(Remove(tuple(devices), self._tips(TEAM, devices), person, signature))
        self.cut_private_logs()

    def _tips(self, scope: str, devices: Iterable[bytes]) -> tuple[Ref, ...]:
        """A cut. Only an operation that it names proves the ones before it to be within the cut.

        So it also names earlier ones, for the peers that the very last may never reach.
        """
        runs, wanted = self._ledger.runs, set(devices)
        logs = [
            log.id for log in runs.tips_in(self.standing().scopes[scope]) if log.device in wanted
        ]
        theirs = {
            tip for peer in self._peers.all().values() for tip in peer.tips if tip.log in logs
        }
        ours = [ref for log in logs for ref in landmarks(runs, log, spacing=2)]
        return (*ours, *sorted(filter(runs.holds, theirs - set(ours))))

    def _require_power_over(self, person: Person, verb: str) -> None:
        standing = self.standing()
        me = standing.roster.people[standing.identity.person]
        if person != me and not me.admin:
            raise NotAllowedError(f"only an admin can {verb} someone else; see `lorelog members`")
        if person.rank < me.rank:
            raise NotAllowedError(
                f"an admin can only {verb} those who joined after them; ask a more senior admin"
            )
