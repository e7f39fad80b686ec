"""What a `GOVERN` operation can say. Each also names the roster heads that its author had seen."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import msgspec

from lorelog.base.encoding import Bytes32, Bytes64, MalformedError, Record, decode, encode, prepared
from lorelog.engine.log.keys import Key, is_signed
from lorelog.engine.log.operation import Ref
from lorelog.engine.roster.credentials import Grant, Name, PersonCredential

FOUNDING = b""  # stands for the network in its founder's credential, from which its id is derived

Role = Literal["admin", "member"]


class Admit(Record, frozen=True, tag="admit"):
    """Any member lets a person in. A network's first event admits its founder."""

    credential: PersonCredential


class AddDevice(Record, frozen=True, tag="add"):
    """A device adds another of the same person's."""

    grant: Grant


class Recover(Record, frozen=True, tag="recover"):
    """A recovery key's word that a new device is its person's.

    Any member passes it on. In a restore there is no member at hand, and the key is the author.
    """

    grant: Grant
    signature: Bytes64

    @classmethod
    def sign(cls, recovery: Key, network: bytes, grant: Grant) -> Recover:
        return cls(grant, recovery.sign("recovery", network + grant.device))


class Remove(Record, frozen=True, tag="remove"):
    """Remove devices. Their roster logs are cut off at the heads, their team logs at `tips`."""

    devices: tuple[Bytes32, ...]
    tips: tuple[Ref, ...]
    person: Bytes32 | None  # set when the whole person goes, so that their recovery key does too
    recovery_signature: Bytes64 | None  # by the author's recovery key, which lends it its rank

    @staticmethod
    def statement(network: bytes, author: bytes, devices: tuple[bytes, ...]) -> bytes:
        return network + author + b"".join(devices)


class Promote(Record, frozen=True, tag="promote"):
    person: Bytes32


class Demote(Record, frozen=True, tag="demote"):
    person: Bytes32


class Rename(Record, frozen=True, tag="rename"):
    """Rename the author's person, or the author itself."""

    person_name: Name | None
    device_name: Name | None


class Review(Record, frozen=True, tag="review"):
    """Decide on operations beyond a device's cutoff. It goes in the roster, or in `me` for `me`."""

    device: Bytes32
    accepted: tuple[Bytes32, ...]
    rejected: tuple[Bytes32, ...]

    def add_to(self, reviewed: dict[tuple[bytes, bytes], bool]) -> None:
        """Accepting wins, since an accepted forget has already erased its target somewhere."""
        for id in self.rejected:
            reviewed.setdefault((self.device, id), False)
        for id in self.accepted:
            reviewed[self.device, id] = True


class Cutoff(Record, frozen=True, tag="cut"):
    """In a private scope: where the logs of the devices in a removal end."""

    removal: Bytes32
    tips: tuple[Ref, ...]


class HostWorkspace(Record, frozen=True, tag="host"):
    """An admin says that someone whom they admitted is the workspace, and becomes its admin."""

    person: Bytes32


class SetWorkspaceRole(Record, frozen=True, tag="enlist"):
    """The workspace gives a person a role in it, or none."""

    person: Bytes32
    role: Role | None


class SignIn(Record, frozen=True, tag="sign in"):
    """A member's device signs in to the workspace, or out."""

    workspace: Bytes32
    is_in: bool


class WipeWorkspace(Record, frozen=True, tag="wipe"):
    """In a workspace's scope: it has erased the entries up to these tips, and so do archives."""

    tips: tuple[Ref, ...]


class AddReader(Record, frozen=True, tag="reader"):
    """Any member lets a key read the team's entries in the archive."""

    key: Bytes32
    name: Name


class RevokeReader(Record, frozen=True, tag="revoke"):
    key: Bytes32


RosterEvent = (
    Admit | AddDevice | Recover | Remove | Promote | Demote | Rename | Review | Cutoff
) | (HostWorkspace | SetWorkspaceRole | SignIn | WipeWorkspace | AddReader | RevokeReader)


@dataclass(frozen=True)
class SignedEvent:
    id: bytes
    author: bytes
    heads: tuple[bytes, ...]
    # None for one that is from a later version, or whose credentials are false
    event: RosterEvent | None

    @property
    def grants(self) -> tuple[Grant, ...]:
        match self.event:
            case Admit(credential):
                return credential.grants
            case AddDevice(grant) | Recover(grant):
                return (grant,)
        return ()


def write(heads: tuple[bytes, ...], event: RosterEvent) -> bytes:
    return encode((heads, event))


@lru_cache(maxsize=8192)  # It checks signatures, and every change to a roster reads all of it.
def read(network: bytes, id: bytes, author: bytes, payload: bytes) -> SignedEvent:
    heads: tuple[bytes, ...] = ()
    try:
        heads, plain = decode(payload, tuple[tuple[Bytes32, ...], Any])
        event: RosterEvent = msgspec.convert(plain, prepared(RosterEvent), builtin_types=(bytes,))
    except MalformedError, msgspec.ValidationError:
        return SignedEvent(id, author, heads, None)
    return SignedEvent(id, author, heads, event if is_genuine(event, network) else None)


def is_genuine(event: RosterEvent, network: bytes) -> bool:
    """Whether the credentials that an event carries are what they claim to be."""
    match event:
        case Admit(credential):
            return credential.is_genuine(network)
        case AddDevice(grant):
            return grant.is_genuine()
        case Recover(grant, signature):
            return (
                grant.granter == grant.person
                and grant.is_genuine()
                and is_signed(grant.person, "recovery", network + grant.device, signature)
            )
    return True
