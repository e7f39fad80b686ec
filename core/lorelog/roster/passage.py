"""Getting into a network: founding one, applying to another, admitting, and entering.

    joiner                                   inviter
    apply_as_*() ------- application ------> admit()
    enter()      <------ roster runs ------- roster_runs()

All calls need an open transaction, and one that raises must be rolled back.
"""

from collections.abc import Iterable

from lorelog.encoding import Record
from lorelog.errors import InvalidOperationError, NotAllowedError
from lorelog.log.difference import runs_beyond
from lorelog.log.keys import SEED_BYTES, Key
from lorelog.log.ledger import Ledger, Randomness
from lorelog.log.operation import SALT_BYTES, STREAM_BYTES, Kind, LogName
from lorelog.log.run import Columns, Run
from lorelog.roster import acts
from lorelog.roster.acts import FOUNDING, AddDevice, Admit, Recover
from lorelog.roster.authority import RosterAuthority
from lorelog.roster.credentials import Consent, FormerDevice, Grant, Passport, vouched_for
from lorelog.roster.membership import Membership
from lorelog.roster.roster import Device
from lorelog.roster.standing import Identity, shared_scopes
from lorelog.store.keyring import Keyring


class Enrol(Record, frozen=True, tag="enrol"):
    """A device asks to become one of the inviter's own."""

    consent: Consent


Application = Admit | Enrol | Recover


class Passage:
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
        self._standing = authority.standing

    def begin(self, person_name: str, device_name: str) -> None:
        """Make a new home a new person with one device, in a network of one."""
        recovery, key = Key(self._random(SEED_BYTES)), Key(self._random(SEED_BYTES))
        self._keyring.keep_recovery_key(recovery)
        grant = Grant.give(recovery, Consent.give(key, recovery.public, device_name))
        network = self._found(key, Passport(recovery.public, person_name, (grant,), (), key.public))
        self._authority.become(self._ledger, Identity(key.public, recovery.public, (network,), 0))

    def set_out_alone(self) -> None:
        """Found a network of one. The key is new, since the network left may have removed it."""
        identity, old = self._standing().identity, self._membership.key
        key = Key(self._random(SEED_BYTES))
        grant = Grant.give(old, Consent.give(key, identity.person, self._this_device().name))
        network = self._found(key, self._passport([grant], key))
        moved = identity.entering(network, device=key.public, person=identity.person, moves=0)
        self._move(moved)
        self._membership.cut_private_logs()

    def apply_as_person(self, network: bytes) -> Application:
        standing, key = self._standing(), self._membership.key
        own = standing.roster.devices_of(standing.identity.person)
        grants = [device.grant for device in own if device.active or device.key == key.public]
        return Admit(self._passport(grants, key).signed(key, network))

    def apply_as_device(self, person: bytes) -> Application:
        return Enrol(self._consent(person))

    def apply_by_recovery(self, network: bytes, recovery: Key) -> Recover:
        return Recover.sign(recovery, network, Grant.give(recovery, self._consent(recovery.public)))

    def self_admission(self, recovery: Key, application: Recover) -> Run:
        """The recovery key's own act of admission, after all of the roster that is held."""
        roster = self._standing().roster
        body = self._random(SALT_BYTES) + acts.write(roster.heads, application)
        log = LogName(recovery.public, roster.network, self._random(STREAM_BYTES))
        return Run.sign(recovery, log, None, Columns(bytes([Kind.GOVERN]), [b""], [body], [b""]))

    def admit(self, application: Application) -> bytes:
        """Let an applicant in, or say why not. Returns its device."""
        standing = self._standing()
        if not standing.is_active:
            raise NotAllowedError(
                "the inviter has been removed from that network; ask another member for an invite"
            )
        roster = standing.roster
        act: Admit | AddDevice | Recover
        if isinstance(application, Enrol):
            act = AddDevice(Grant.give(self._membership.key, application.consent))
        else:
            act = application
        device, person = applicant(application)
        foreign = isinstance(act, AddDevice) and person != standing.identity.person
        if foreign or not acts.is_genuine(act, roster.network):
            raise InvalidOperationError("the application's credentials are false")
        if known := roster.devices.get(device):
            if known.active and known.person == person:
                return device
            if not known.void:
                raise NotAllowedError(
                    "this computer has been in that network before; "
                    "run `lorelog leave`, then join again"
                )
        self._membership.sign(act)
        if not self._standing().roster.is_active(device):
            raise NotAllowedError(
                "that recovery key is not a member's; join without it"
                if isinstance(act, Recover)
                else "you are in that network already; use `lorelog invite --device` on one of "
                "your computers there, or join with --recovery-key"
            )
        return device

    def roster_runs(self, network: bytes | None = None) -> list[Run]:
        """The whole roster, in an order in which each author is known before its log."""
        runs = self._ledger.runs
        logs = runs.tips_in(network or self._standing().identity.network)
        return [run for log in logs for run in runs_beyond(runs, log.id, (), 2**62)]

    def enter(self, network: bytes, person: bytes, moves: int, runs: Iterable[Run]) -> None:
        """Move to a network whose roster has this device in it as that person's."""
        identity = self._standing().identity
        moved = identity.entering(network, device=identity.device, person=person, moves=moves)
        self._move(moved)
        for run in runs:
            if run.log.scope != network:
                raise InvalidOperationError("a welcome holds more than the roster")
            self._ledger.receive(run)
        roster = self._standing().roster
        if identity.device not in roster.devices or self._this_device().person != person:
            raise InvalidOperationError("the roster that was sent does not have this computer")
        if not roster.is_active(identity.device):  # We know of a removal that the sender does not.
            raise NotAllowedError(
                "this computer, or the one that let it in, has been removed from that network; "
                "ask another member for an invite"
            )
        self._membership.cut_private_logs()

    def _move(self, moved: Identity) -> None:
        """What is edited or forgotten among a team's entries while away stays on this computer."""
        standing = self._standing()
        if moved.network != standing.identity.network:
            for scope in shared_scopes(standing.roster):
                self._ledger.runs.disown(scope)
            earlier = standing.rosters.get(moved.network)
            for scope in shared_scopes(earlier) if earlier else ():
                self._ledger.retract_own(scope)
        self._authority.become(self._ledger, moved)

    def _found(self, key: Key, passport: Passport) -> bytes:
        self._keyring.keep_device_key(key)
        return self._ledger.found(key, acts.write((), Admit(passport.signed(key, FOUNDING))))

    def _passport(self, bringing: list[Grant], signer: Key) -> Passport:
        standing = self._standing()
        person = standing.identity.person
        # One whose admission turned out to be void is not among the people.
        name = (standing.roster.people.get(person) or self._this_device()).name
        own = standing.roster.devices_of(person)
        vouched = vouched_for(person, [device.grant for device in own])
        left = vouched - {grant.device for grant in bringing}
        former = (FormerDevice(d.grant, d.removals, d.void) for d in own if d.key in left)
        return Passport(person, name, tuple(bringing), tuple(former), signer.public)

    def _consent(self, person: bytes) -> Consent:
        return Consent.give(self._membership.key, person, self._this_device().name)

    def _this_device(self) -> Device:
        standing = self._standing()
        return standing.roster.devices[standing.identity.device]


def applicant(application: Application) -> tuple[bytes, bytes]:
    """The device that applies, and the person whose it is to be."""
    match application:
        case Admit(passport):
            return passport.signer, passport.person
        case Enrol(consent):
            return consent.device, consent.person
        case Recover(grant):
            return grant.device, grant.person
