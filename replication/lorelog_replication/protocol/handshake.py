"""What passes between devices that do not know each other yet: one request, one answer.

A stranger may only look at an invite, redeem it, or show that it has been admitted. A member
may also make a signed call to the workspace.
"""

from collections.abc import Callable, Iterable

from lorelog.engine.log.keys import Key
from lorelog.engine.log.run import Run
from lorelog.engine.replica import Replica
from lorelog.engine.roster.admission import Application, Enrol, applicant
from lorelog.errors import InvalidInputError, LorelogError, NotAllowedError, StoreError
from lorelog_replication.protocol import departure
from lorelog_replication.protocol.frames import ProtocolError
from lorelog_replication.protocol.invites import Invites
from lorelog_replication.protocol.messages import (
    Bye,
    Introduce,
    InviteQuery,
    Message,
    Offer,
    Redeem,
    Welcome,
    WorkspaceCall,
    goodbye,
    printable,
)

RequestHandler = Callable[[WorkspaceCall], Message]


def answer(replica: Replica, request: Message, handler: RequestHandler | None = None) -> Message:
    """A `Bye` with a reason is a refusal, and then nothing was stored."""
    try:
        match request:
            case InviteQuery(secret, device):
                return offer(replica, secret, device)
            case Redeem():
                return _redeem(replica, request)
            case Introduce(runs):
                take_introduction(replica, runs)
                return Bye("")
            case WorkspaceCall():
                return (
                    handler(request)
                    if handler
                    else Bye("`lorelog workspace serve` is not running there")
                )
        return Bye("this device is not a member; join with an invite")
    except StoreError:
        return Bye("that computer cannot store anything now; try again later")
    except LorelogError as error:
        return goodbye(str(error))


def introduction(replica: Replica) -> Introduce:
    with replica.db.read():
        return Introduce([run.encode() for run in replica.admission.roster_runs()])


def take_introduction(replica: Replica, encoded: Iterable[bytes]) -> None:
    """Learn from a roster that a stranger shows. What a removed device signed is left out."""
    network = replica.read_access().identity.network
    runs = []
    for run in map(Run.decode, encoded):  # An outsider gets one signature checked, not thousands.
        if run.log.scope != network:
            raise NotAllowedError("we are in different networks")
        runs.append(run)
    if not runs:
        raise NotAllowedError("an introduction must show the roster")
    with replica.db.write():
        while authors := set(
            filter(replica.access().roster.is_heard, {run.log.device for run in runs})
        ):
            replica.receive_all((run, None) for run in runs if run.log.device in authors)
            runs = [run for run in runs if run.log.device not in authors]


def query_invite(replica: Replica, secret: bytes) -> InviteQuery:
    with replica.db.read():
        return InviteQuery(secret, departure.applying_key(replica).public)


def apply(
    replica: Replica, offer: Offer, recovery: Key | None, confirm: Callable[[str], bool] | None
) -> Application:
    """The joiner's answer to an offer. Becoming another person's device needs `confirm`'s yes."""
    person = replica.read_access().identity.person
    if recovery and offer.kind == "device":
        raise InvalidInputError("an invite for a device needs no recovery key; join without it")
    name = printable(offer.name)
    if offer.kind == "device" and offer.person != person and not (confirm and confirm(name)):
        raise NotAllowedError(
            f"this invite makes this computer one of {name}'s own, with personal entries shared "
            "both ways; confirm that if it is you, or ask for a teammate's invite"
        )
    with replica.observer.writing():
        if offer.kind == "workspace" and (recovery or not _is_fit_to_host(replica)):
            raise NotAllowedError(
                "this invite is for a workspace, which needs a new home of its own; "
                "set LORELOG_HOME to an empty folder"
            )
        if offer.kind == "device":
            key = departure.choose_key(replica, offer.network, offer.person)
            return replica.admission.apply_as_device(key, offer.person)
        key = departure.choose_key(replica, offer.network, recovery.public if recovery else person)
        if recovery:
            return replica.admission.apply_by_recovery(offer.network, recovery, key)
        return replica.admission.apply_as_person(key, offer.network)


def redemption(replica: Replica, secret: bytes, offer: Offer, application: Application) -> Redeem:
    """A computer that left while no peer could be reached brings the news of that itself."""
    with replica.db.read():
        has_left = offer.network in replica.access().identity.networks[:-1]
        runs = replica.admission.roster_runs(offer.network) if has_left else []
    return Redeem(secret, application, tuple(run.encode() for run in runs))


def check_welcome(
    replica: Replica, offer: Offer, application: Application, welcome: Welcome
) -> list[Run]:
    """Raise unless the welcome lets this computer in. Returns its roster, and stores nothing."""
    if welcome.network != offer.network:
        raise ProtocolError("the inviter's welcome is to another network than its offer")
    runs = list(map(Run.decode, welcome.runs))
    with replica.db.read():
        replica.admission.check_welcome(offer.network, application, runs)
    return runs


def enter(replica: Replica, offer: Offer, application: Application, welcome: Welcome) -> None:
    """A computer that applied under a new key leaves its old network in the same transaction."""
    runs = check_welcome(replica, offer, application, welcome)
    device, person = applicant(application)
    with replica.observer.writing():
        before = replica.access().identity
        if not isinstance(application, Enrol):
            # The time is a good guess at a count that the person's other devices have not reached.
            network_epoch = max(before.network_epoch + 1, replica.clock() // 10**6)
        elif (device, person) == (before.device, before.person):
            # A copy of this home that stays behind must follow it, and not call it back.
            network_epoch = max(before.network_epoch + 1, welcome.network_epoch)
        else:
            network_epoch = welcome.network_epoch
        if device != before.device:
            replica.membership.resign()
            replica.admission.set_out_alone(departure.applying_key(replica))
            departure.discard_key(replica)
        replica.enter(offer.network, person, network_epoch, runs)
    if device != before.device:
        replica.keyring.discard_device_key(before.device)


def _is_fit_to_host(replica: Replica) -> bool:
    """A workspace keeps its members' own parts where a person keeps personal entries."""
    access = replica.access()
    return access.is_workspace(access.identity.device) or (
        access.alone and replica.observer.is_empty
    )


def offer(replica: Replica, secret: bytes, device: bytes) -> Offer:
    with replica.db.read():
        invite, access = Invites(replica).usable(secret, device), replica.access()
    if device == access.identity.device:
        raise NotAllowedError("that invite is this computer's own; use it on the other one")
    person = access.roster.people[access.identity.person]
    return Offer(invite.kind, invite.network, person.key, person.name)


def _redeem(replica: Replica, request: Redeem) -> Welcome:
    secret, application = request.secret, request.application
    invites, (device, person) = Invites(replica), applicant(application)
    with replica.db.write():
        invite = invites.usable(secret, device)
        if isinstance(application, Enrol) != (invite.kind == "device"):
            raise NotAllowedError("that invite is of another kind; ask for a new one")
        if request.roster:
            take_introduction(replica, request.roster)
        replica.admission.admit(application)
        if invite.kind == "workspace":
            replica.membership.host(person)
        invites.use(invite, device)
        network_epoch = replica.access().identity.network_epoch if invite.kind == "device" else 0
        return Welcome(invite.network, network_epoch, introduction(replica).runs)
