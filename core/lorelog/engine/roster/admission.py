"""Getting into a network: founding one, applying to another, admitting, and entering.

    joiner                                   inviter
    apply_as_*() ------- application ------> admit()
    enter()      <------ roster runs ------- roster_runs()

All calls need an open transaction, and one that raises must be rolled back.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from lorelog.base.encoding import Record
from lorelog.engine.log.difference import runs_beyond
from lorelog.engine.log.keys import SEED_BYTES, Key
from lorelog.engine.log.ledger import Ledger, Randomness
from lorelog.engine.log.operation import SALT_BYTES, STREAM_BYTES, Kind, LogName
from lorelog.engine.log.run import Columns, Run, id_at
from lorelog.engine.roster import events
from lorelog.engine.roster.access import Identity, shared_scopes
from lorelog.engine.roster.authority import RosterAuthority
from lorelog.engine.roster.credentials import (
    DeviceConsent,
    FormerDevice,
    Grant,
    PersonCredential,
    Removal,
    vouched_for,
)
from lorelog.engine.roster.events import FOUNDING, AddDevice, Admit, Recover
from lorelog.engine.roster.keyring import Keyring
from lorelog.engine.roster.membership import Membership
from lorelog.engine.roster.removal_notice import notice_for
from lorelog.engine.roster.resolution import resolve
from lorelog.engine.roster.roster import Device, Roster
from lorelog.errors import InvalidOperationError, NotAllowedError


class Enrol(Record, frozen=True, tag="enrol"):
    """A device asks to become one of the inviter's own."""

    consent: DeviceConsent


Application = Admit | Enrol | Recover


class Admission:
    def __init__(
        self,
        ledger: Ledger,
        authority: RosterAuthority,
        membership: Membership,
        keyring: Keyring,
        random: Randomness,
    ) -> None:
        self._ledger = ledger
        self._authority = authority
        self._membership = membership
        self._keyring = keyring
        self._random = random
        self._access = authority.access

    def begin(self, person_name: str, device_name: str, recovery: Key | None = None) -> None:
        """Found a home's network of one, as a new person or as the person of a recovery key."""
        recovery, key = recovery or Key(self._random(SEED_BYTES)), Key(self._random(SEED_BYTES))
        self._keyring.keep_recovery_key(recovery)
        grant = Grant.give(recovery, DeviceConsent.give(key, recovery.public, device_name))
        network = self._found(
            key, PersonCredential(recovery.public, person_name, (grant,), (), key.public)
        )
        self._authority.become(self._ledger, Identity(key.public, recovery.public, (network,), 0))

    def begin_reading(self, key: Key, network: bytes) -> None:
        """Make a new home a reader's. It keeps no key, and accepts only that network's founding."""
        self._authority.become(self._ledger, Identity(key.public, key.public, (network,), 0))

    def set_out_alone(self, key: Key | None = None) -> None:
        """Found a network of one. The key is new, since the network left may have removed it."""
        identity, key = self._access().identity, key or Key(self._random(SEED_BYTES))
        network = self._found(key, self._successors_credential(key))
        moved = identity.entering(
            network, device=key.public, person=identity.person, network_epoch=0
        )
        self._move(moved)
        self._membership.cut_off_private_logs()

    def apply_as_person(self, key: Key, network: bytes) -> Application:
        """`key` is this device's, or the one that it will take on leaving its present network."""
        access = self._access()
        if key.public != access.identity.device:
            return Admit(self._credential_before_resigning(key).signed(key, network))
        own = access.roster.devices_of(access.identity.person)
        grants = [device.grant for device in own if device.active or device.key == key.public]
        return Admit(self._credential(grants, key).signed(key, network))

    def apply_as_device(self, key: Key, person: bytes) -> Application:
        return Enrol(self._consent(key, person))

    def apply_by_recovery(self, network: bytes, recovery: Key, key: Key | None = None) -> Recover:
        consent = self._consent(key or self._membership.key, recovery.public)
        return Recover.sign(recovery, network, Grant.give(recovery, consent))

    def self_admission(self, recovery: Key, application: Recover) -> Run:
        """The recovery key's own event of admission, after all of the roster that is held."""
        roster = self._access().roster
        body = self._random(SALT_BYTES) + events.write(roster.heads, application)
        log = LogName(recovery.public, roster.network, self._random(STREAM_BYTES))
        return Run.sign(recovery, log, None, Columns(bytes([Kind.GOVERN]), [b""], [body], [b""]))

    def admit(self, application: Application) -> bytes:
        """Let an applicant in, or say why not. Returns its device."""
        access = self._access()
        if self._membership.is_removed:
            raise NotAllowedError(
                "the inviter has been removed from that network; ask another member for an invite"
            )
        roster = access.roster
        event: Admit | AddDevice | Recover
        if isinstance(application, Enrol):
            event = AddDevice(Grant.give(self._membership.key, application.consent))
        else:
            event = application
        device, person = applicant(application)
        foreign = isinstance(event, AddDevice) and person != access.identity.person
        if foreign or not events.is_genuine(event, roster.network):
            raise InvalidOperationError("the application's credentials are false")
        if known := roster.devices.get(device):
            if known.active and known.person == person:
                return device
            if not known.void:
                raise NotAllowedError(
                    "this computer has been in that network before; "
                    "run `lorelog leave`, then join again"
                )
        self._membership.sign(event)
        if not self._access().roster.is_active(device):
            raise NotAllowedError(
                "that recovery key is not a member's; join without it"
                if isinstance(event, Recover)
                else "you are in that network already; use `lorelog invite --device` on one of "
                "your computers there, or join with --recovery-key"
            )
        return device

    def roster_runs(self, network: bytes | None = None) -> list[Run]:
        """The whole roster, in an order in which each author is known before its log."""
        runs = self._ledger.runs
        logs = runs.tips_in(network or self._access().identity.network)
        return [run for log in logs for run in runs_beyond(runs, log.id, (), 2**62)]

    def removal_notice(self, device: bytes) -> bytes:
        """What proves to a removed device that it has been removed."""
        return notice_for(device, self._access().roster, self.roster_runs())

    def check_welcome(self, network: bytes, application: Application, runs: list[Run]) -> None:
        """Raise what `enter` would about the roster that was sent. Nothing is stored."""
        known = self._access().rosters.get(network)
        founding, others = None, {event.id: event for event in known.events[1:]} if known else {}
        for run in runs:
            _check_is_of_roster(run, network)
            for index in (i for i, kind in enumerate(run.columns.kinds) if kind == Kind.GOVERN):
                operation = id_at(run.ids, index), run.log.device, run.payload(index)
                if index == 0 and run.founds_its_scope:
                    founding = events.read(FOUNDING, *operation)
                else:
                    others[operation[0]] = events.read(network, *operation)
        _check_admitted(resolve(network, founding, others.values()), *applicant(application))

    def enter(self, network: bytes, person: bytes, network_epoch: int, runs: Iterable[Run]) -> None:
        """Move to a network whose roster has this device in it as that person's."""
        identity = self._access().identity
        moved = identity.entering(
            network, device=identity.device, person=person, network_epoch=network_epoch
        )
        self._move(moved)
        for run in runs:
            _check_is_of_roster(run, network)
            self._ledger.receive(run)
        _check_admitted(self._access().roster, identity.device, person)
        self._membership.cut_off_private_logs()

    def _move(self, moved: Identity) -> None:
        """What is edited or forgotten among a team's entries while away stays on this computer."""
        access = self._access()
        if moved.network != access.identity.network:
            for scope in shared_scopes(access.roster):
                self._ledger.runs.disown(scope)
            earlier = access.rosters.get(moved.network)
            for scope in shared_scopes(earlier) if earlier else ():
                self._ledger.retract_own(scope)
        self._authority.become(self._ledger, moved)

    def _found(self, key: Key, credential: PersonCredential) -> bytes:
        self._keyring.keep_device_key(key)
        return self._ledger.found(key, events.write((), Admit(credential.signed(key, FOUNDING))))

    def _credential(self, bringing: list[Grant], signer: Key) -> PersonCredential:
        access = self._access()
        person = access.identity.person
        # One whose admission turned out to be void is not among the people.
        name = (access.roster.people.get(person) or self._this_device()).name
        own = access.roster.devices_of(person)
        vouched = vouched_for(person, [device.grant for device in own])
        left = vouched - {grant.device for grant in bringing}
        former = (FormerDevice(d.grant, d.removals, d.void) for d in own if d.key in left)
        return PersonCredential(person, name, tuple(bringing), tuple(former), signer.public)

    def _successors_credential(self, key: Key) -> PersonCredential:
        """A credential for this computer under a new key, without its person's other devices."""
        consent = self._consent(key, self._access().identity.person)
        return self._credential([Grant.give(self._membership.key, consent)], key)

    def _credential_before_resigning(self, key: Key) -> PersonCredential:
        """The resignation has no id yet, so the new key stands for it.

        In another network that id only names the cutoff of the old key's personal logs, which this
        computer writes as it enters.
        """
        credential, old = self._successors_credential(key), self._access().identity.device
        resignation = (Removal(key.public, old),)
        former = (
            replace(one, removals=one.removals or resignation) if one.grant.device == old else one
            for one in credential.former
        )
        return replace(credential, former=tuple(former))

    def _consent(self, key: Key, person: bytes) -> DeviceConsent:
        return DeviceConsent.give(key, person, self._this_device().name)

    def _this_device(self) -> Device:
        self._membership.require_member()
        access = self._access()
        return access.roster.devices[access.identity.device]


def _check_is_of_roster(run: Run, network: bytes) -> None:
    if run.log.scope != network:
        raise InvalidOperationError("a welcome holds more than the roster")


def _check_admitted(roster: Roster, device: bytes, person: bytes) -> None:
    if device not in roster.devices or roster.devices[device].person != person:
        raise InvalidOperationError("the roster that was sent does not have this computer")
    if not roster.is_active(device):  # We know of a removal that the sender does not.
        raise NotAllowedError(
            "this computer, or the one that let it in, has been removed from that network; "
            "ask another member for an invite"
        )


def applicant(application: Application) -> tuple[bytes, bytes]:
    """The device that applies, and the person whose it is to be."""
    match application:
        case Admit(credential):
            return credential.signer, credential.person
        case Enrol(consent):
            return consent.device, consent.person
        case Recover(grant):
            return grant.device, grant.person
