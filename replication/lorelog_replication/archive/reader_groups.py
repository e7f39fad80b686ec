"""Which scopes are archived, and who may read each."""

from dataclasses import dataclass
from hashlib import sha256

from lorelog.base.encoding import encode
from lorelog.engine.roster.access import (
    ME,
    ROSTER,
    TEAM,
    WORKSPACE,
    AccessState,
    personal_scope,
    team_scope,
)

EARLIER = "earlier"


@dataclass(frozen=True)
class ReaderGroup:
    name: str
    scope: bytes
    readers: tuple[bytes, ...]  # devices, recovery keys and reader keys
    epoch: bytes  # changes when anyone stops being a reader, and a content key with it
    is_open: bool  # whether new text goes in; forgets reach what is there in any case


def groups(access: AccessState, *, include_me: bool) -> list[ReaderGroup]:
    """The roster first, since the other scopes' authors must be known before their operations."""
    roster = access.roster
    gone = sorted(key for key in roster.devices if not roster.is_active(key))
    gone += sorted(reader.key for reader in roster.readers if not reader.active)

    def group(name: str, scope: bytes, is_open: bool) -> ReaderGroup:
        audience = access.scopes[ME] if name == EARLIER else scope
        devices = (d for d in roster.active if audience in access.visible_to(d.key))
        readers = {key for device in devices for key in (device.key, device.person)}
        if name in (ROSTER, TEAM):
            readers |= {reader.key for reader in roster.active_readers}
        departures = roster.workspace.departures if roster.workspace and name == WORKSPACE else 0
        epoch = sha256(encode((roster.network, gone, departures))).digest()
        return ReaderGroup(name, scope, tuple(sorted(readers)), epoch, is_open)

    present = [
        group(name, scope, include_me or name != ME) for name, scope in access.scopes.items()
    ]
    # What a person archived before they joined a team is theirs alone to forget.
    earlier = [
        group(EARLIER, team_scope(network), is_open=False)
        for network, other in access.rosters.items()
        if network != access.scopes[ROSTER] and len(other.people) == 1
        if other.is_active(access.identity.device) or len(other.devices) == 1  # none left behind
    ]
    return present + earlier


def outgrown(access: AccessState) -> list[bytes]:
    """The personal scopes that this computer had to itself before it became another person's."""
    device, person = access.identity.device, access.identity.person
    return [
        personal_scope(former.person)
        for roster in access.rosters.values()
        if (former := roster.devices.get(device)) and former.person != person
        if len(roster.devices_of(former.person)) == 1
    ]


def left_behind(access: AccessState) -> tuple[bytes, ...]:
    """The person's other devices that stayed in a network when this computer left it."""
    own = access.roster.devices_of(access.identity.person)
    return tuple(device.key for device in own if device.former and not device.removals)


def has_parted(access: AccessState) -> bool:
    """Whether a computer of this person may have left the others, keeping their personal scope."""
    return not all(device.active for device in access.roster.devices_of(access.identity.person))
