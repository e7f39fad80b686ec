"""Signed proof that a device belongs to a person.

A person is a recovery key. A device is theirs when it consents to that and the recovery key, or a
device that is already theirs, grants it. So nobody can claim another's device, or another's name.
"""

from collections.abc import Collection
from typing import Annotated, Self

from msgspec import Meta
from msgspec.structs import replace

from lorelog import limits
from lorelog.base.encoding import Bytes32, Bytes64, Record, encode
from lorelog.engine.log.keys import Key, is_signed

Name = Annotated[str, Meta(min_length=1, max_length=limits.MAX_NAME_CHARS)]

# How X.509 introduces an Ed25519 public key.
_KEY_IN_CERTIFICATE = bytes.fromhex("302a300506032b6570032100")


class DeviceConsent(Record, frozen=True):
    """A device's word that it is this person's, and that this is its certificate."""

    person: Bytes32
    device: Bytes32
    certificate: Annotated[bytes, Meta(max_length=1024)]
    signature: Bytes64
    name: Name  # not signed, since it can change

    @classmethod
    def give(cls, key: Key, person: bytes, name: str) -> Self:
        # slow to import, and seldom needed
        from lorelog.engine.roster.certificate import certificate_of

        certificate = certificate_of(key)
        return cls(person, key.public, certificate, key.sign("consent", person + certificate), name)

    def is_genuine(self) -> bool:
        return _KEY_IN_CERTIFICATE + self.device in self.certificate and is_signed(
            self.device, "consent", self.person + self.certificate, self.signature
        )


class Grant(Record, frozen=True):
    consent: DeviceConsent
    granter: Bytes32
    signature: Bytes64

    @classmethod
    def give(cls, granter: Key, consent: DeviceConsent) -> Self:
        return cls(consent, granter.public, granter.sign("grant", consent.person + consent.device))

    @property
    def device(self) -> bytes:
        return self.consent.device

    @property
    def person(self) -> bytes:
        return self.consent.person

    def named(self, name: str) -> Self:
        return replace(self, consent=replace(self.consent, name=name))

    def is_genuine(self) -> bool:
        return self.consent.is_genuine() and is_signed(
            self.granter, "grant", self.person + self.device, self.signature
        )


class Removal(Record, frozen=True):
    """Which roster operation removed a device, and who signed it."""

    id: Bytes32
    remover: Bytes32


class FormerDevice(Record, frozen=True):
    """A device that a person does not bring along. Its personal entries stay authentic."""

    grant: Grant
    removals: tuple[Removal, ...]
    void: bool


class PersonCredential(Record, frozen=True):
    """A person as they enter one network, signed by one of the devices that they bring."""

    person: Bytes32
    name: Name
    devices: tuple[Grant, ...]  # most senior first
    former: tuple[FormerDevice, ...]
    signer: Bytes32
    signature: Bytes64 = bytes(64)

    def signed(self, key: Key, network: bytes) -> Self:
        return replace(self, signature=key.sign("passport", self._statement(network)))

    @property
    def grants(self) -> tuple[Grant, ...]:
        return (*self.devices, *(former.grant for former in self.former))

    def is_genuine(self, network: bytes) -> bool:
        return (
            vouched_for(self.person, self.grants) == {grant.device for grant in self.grants}
            and any(grant.device == self.signer for grant in self.devices)
            and is_signed(self.signer, "passport", self._statement(network), self.signature)
            and all(grant.person == self.person and grant.is_genuine() for grant in self.grants)
        )

    def _statement(self, network: bytes) -> bytes:
        return encode((network, self.person, self.name, self.devices, self.former))


def vouched_for(person: bytes, grants: Collection[Grant]) -> set[bytes]:
    """The devices that a chain of grants leads to from the person's recovery key."""
    vouched = {person}
    while new := {grant.device for grant in grants if grant.granter in vouched} - vouched:
        vouched |= new
    return vouched - {person}
