"""Invites: the code that a person pastes, and the inviter's record of which ones are open."""

import base64
import re
from collections.abc import Callable
from hashlib import sha256
from typing import Self

from msgspec.structs import replace

from lorelog import limits
from lorelog.base.addresses import Address
from lorelog.base.encoding import Bytes16, MalformedError, Record, decode, encode
from lorelog.engine.replica import Replica
from lorelog.errors import InvalidInputError, NotAllowedError
from lorelog_replication.protocol.messages import AddressList, InviteKind

_PREFIX = "lorelog1"
_CHECK_BYTES = 2
_INVITES = "invites"
_EXPIRED_KEPT_SECONDS = 6 * 24 * 3600  # so that a late joiner hears why
_ANSWER_KEPT_SECONDS = 90 * 24 * 3600  # on a storage, for a joiner who is long away


def fingerprint(certificate: bytes) -> bytes:
    return sha256(certificate).digest()[:20]


class Code(Record, frozen=True, omit_defaults=True):
    secret: Bytes16
    fingerprint: bytes  # of the inviter's certificate, or of the offer that it left on a storage
    addresses: AddressList
    storage: str | None = None
    is_bare: bool = False  # whether the inviter is a bare replica, whose network no memory may join

    def __str__(self) -> str:
        data = encode(self)
        letters = base64.b32encode(data + sha256(data).digest()[:_CHECK_BYTES]).decode()
        return _PREFIX + letters.rstrip("=").lower()

    @classmethod
    def parse(cls, text: str) -> Self:
        """Line breaks, quotes and letter case that pasting has added do no harm."""
        letters = re.sub(r"[\s`'\"]", "", text).lower().rpartition(_PREFIX)[2].rstrip(".")
        try:
            data = base64.b32decode(letters.upper() + "=" * (-len(letters) % 8))
            data, check = data[:-_CHECK_BYTES], data[-_CHECK_BYTES:]
            if sha256(data).digest()[:_CHECK_BYTES] == check:
                return decode(data, cls)
        except ValueError, MalformedError:
            pass
        raise InvalidInputError(
            "that is not a whole invite code; paste all of it, or ask for another"
        )


class Invite(Record, frozen=True):
    secret_hash: bytes
    kind: InviteKind
    network: bytes
    made_us: int
    is_dialled: bool  # and not answered through a storage
    used_by: bytes | None = None

    @property
    def lifetime_us(self) -> int:
        if self.is_dialled:
            return limits.INVITE_LIFETIME_SECONDS * 10**6
        return limits.STORAGE_INVITE_LIFETIME_SECONDS * 10**6

    @property
    def kept_us(self) -> int:
        """For how long the inviter remembers it."""
        is_answered = self.used_by and not self.is_dialled
        longer = _ANSWER_KEPT_SECONDS if is_answered else _EXPIRED_KEPT_SECONDS
        return self.lifetime_us + longer * 10**6


class Invites:
    """Kept in the home, so that any of its processes can honour one. Calls need a transaction."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    def issue(self, kind: InviteKind, *, is_dialled: bool = True) -> bytes:
        """Returns the secret, of which only a hash is kept."""
        access = self._replica.access()
        if kind == "workspace":
            self._replica.membership.require_may_host()
        if kind == "device" and access.is_workspace(access.identity.device):
            raise NotAllowedError("a workspace is one computer; its members' own parts stay on it")
        secret, now = self._replica.random(16), self._replica.clock()
        network = access.identity.network
        recent = self.recent()
        kept = [invite for invite in self._all() if invite.secret_hash in recent]
        self._keep([*kept, Invite(sha256(secret).digest(), kind, network, now, is_dialled)])
        return secret

    def recent(self) -> set[bytes]:
        """By their secrets' hashes. Expired ones stay a while, so that a late joiner hears why."""
        now = self._replica.clock()
        return {one.secret_hash for one in self._all() if now - one.made_us < one.kept_us}

    def unused(self) -> set[bytes]:
        return {one.secret_hash for one in self._all() if not one.used_by and self._is_current(one)}

    def needs_port(self) -> bool:
        unused = self.unused()
        return any(one.is_dialled and one.secret_hash in unused for one in self._all())

    def find(self, secret: bytes) -> Invite:
        secret_hash = sha256(secret).digest()
        invite = next((one for one in self._all() if one.secret_hash == secret_hash), None)
        if invite is None:
            raise NotAllowedError("that invite is not known there; ask for a new one")
        return invite

    def usable(self, secret: bytes, device: bytes) -> Invite:
        """The device that used an invite may use it again, in case the answer was lost."""
        invite = self.find(secret)
        if invite.used_by not in (None, device):
            raise NotAllowedError("that invite has been used; ask for a new one")
        if not self._is_current(invite):
            raise NotAllowedError("that invite has expired; ask for a new one")
        return invite

    def use(self, invite: Invite, device: bytes) -> None:
        self._keep([replace(one, used_by=device) if one == invite else one for one in self._all()])

    def _is_current(self, invite: Invite) -> bool:
        fresh = abs(self._replica.clock() - invite.made_us) < invite.lifetime_us
        return fresh and invite.network == self._replica.access().identity.network

    def _all(self) -> list[Invite]:
        stored = self._replica.db.get_meta(_INVITES)
        return decode(stored, list[Invite]) if stored else []

    def _keep(self, invites: list[Invite]) -> None:
        self._replica.db.set_meta(_INVITES, encode(invites))


def kind_of(*, device: bool, workspace: bool) -> InviteKind:
    if device and workspace:
        raise InvalidInputError("an invite is for a device or for a workspace; choose one")
    return "device" if device else "workspace" if workspace else "person"


def make_code(
    replica: Replica, kind: InviteKind, address: str | None, listening_at: Callable[[], list[str]]
) -> str:
    """Issue an invite. `listening_at` is asked afterwards, since that may open a service's port."""
    given = Address.parse(address) if address else None
    if given and not given.is_dialable:
        raise InvalidInputError(f"nobody can dial {given}; give this computer's host and port")
    with replica.db.write():
        replica.membership.require_active()
        secret, access = Invites(replica).issue(kind), replica.access()
    addresses = dict.fromkeys([*([str(given)] if given else []), *listening_at()])
    own = access.roster.devices[access.identity.device]
    return str(Code(secret, fingerprint(own.certificate), list(addresses)))
