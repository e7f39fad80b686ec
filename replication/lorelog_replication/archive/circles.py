"""Which scopes are archived, and who may read each."""

from dataclasses import dataclass
from hashlib import sha256

from lorelog.base.encoding import encode
from lorelog.engine.roster.standing import (
    ME,
    ROSTER,
    WORKSPACE,
    Standing,
    personal_scope,
    team_scope,
)

EARLIER = "earlier"


@dataclass(frozen=True)
class Circle:
    name: str
    scope: bytes
    readers: tuple[bytes, ...]  # devices and recovery keys
    epoch: bytes  # changes when anyone stops being a reader, and a content key with it
    is_open: bool  # whether new text goes in; forgets reach what is there in any case


def circles(standing: Standing, *, include_me: bool) -> list[Circle]:
    """The roster first, since the other scopes' authors must be known before their operations."""
    roster = standing.roster
    gone = sorted(key for key in roster.devices if not roster.is_active(key))

    def circle(name: str, scope: bytes, is_open: bool) -> Circle:
        audience = standing.scopes[ME] if name == EARLIER else scope
        devices = (d for d in roster.active if audience in standing.visible_to(d.key))
        readers = {key for device in devices for key in (device.key, device.person)}
        departures = roster.workspace.departures if roster.workspace and name == WORKSPACE else 0
        epoch = sha256(encode((roster.network, gone, departures))).digest()
        return Circle(name, scope, tuple(sorted(readers)), epoch, is_open)

    present = [
        circle(name, scope, include_me or name != ME) for name, scope in standing.scopes.items()
    ]
    # What a person archived before they joined a team is theirs alone to forget.
    earlier = [
        circle(EARLIER, team_scope(network), is_open=False)
        for network, other in standing.rosters.items()
        if network != standing.scopes[ROSTER] and len(other.people) == 1
        if other.is_active(standing.identity.device) or len(other.devices) == 1  # none left behind
    ]
    return present + earlier


def outgrown(standing: Standing) -> list[bytes]:
    """The personal scopes that this computer had to itself before it became another person's."""
    device, person = standing.identity.device, standing.identity.person
    return [
        personal_scope(former.person)
        for roster in standing.rosters.values()
        if (former := roster.devices.get(device)) and former.person != person
        if len(roster.devices_of(former.person)) == 1
    ]


def has_parted(standing: Standing) -> bool:
    """Whether a computer of this person may have gone its own way, with their personal scope."""
    return not all(device.active for device in standing.roster.devices_of(standing.identity.person))
