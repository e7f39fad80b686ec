"""Joining through a storage: the handshake, left as objects that only an invite opens.

The inviter leaves its offer, the joiner its application, and the inviter its answer. Neither need
be running while the other is. The rules are the handshake's, as on a connection.
"""

from collections.abc import Collection
from functools import partial
from hashlib import sha256
from typing import cast

from lorelog import NotAllowedError
from lorelog.base.encoding import encode
from lorelog.engine.replica import Replica
from lorelog.engine.roster.admission import applicant
from lorelog_replication.archive import sealing
from lorelog_replication.archive.base import ArchiveBase
from lorelog_replication.archive.object_layout import INVITES, ObjectLayout, invite_prefix, readable
from lorelog_replication.protocol import departure, handshake
from lorelog_replication.protocol.invites import Code, Invites, fingerprint
from lorelog_replication.protocol.messages import Bye, Offer, Redeem, Welcome, printable

_OFFER = "offer"

Reply = Welcome | Bye
Answer = tuple[str, bytes]  # the prefix of its name on the storage, and the letter


class InviteGoneError(NotAllowedError):
    """The storage does not have the invite. Nobody has refused the application."""


class InviteResponder:
    """The inviter's side. It needs the archive's lock."""

    def __init__(self, archive: ArchiveBase) -> None:
        self._replica = archive.replica
        self._state = archive.state
        self._layout = archive.layout
        self._device_key = archive.device_key

    def invite(self, *, device: bool) -> Code:
        replica = self._replica
        with replica.db.write():
            replica.membership.require_active()
            secret = Invites(replica).issue("device" if device else "person", is_dialled=False)
        offer, invite = handshake.offer(replica, secret, device=b""), sha256(secret).digest()
        self._state.note(invites=tuple({*self._posted(), invite}), invited_us=replica.clock())
        self._layout.put(invite_prefix(invite, _OFFER), sealing.seal(_key(invite), offer))
        return Code(secret, fingerprint(encode(offer)), [], self._layout.storage.name)

    def answer(self) -> list[Answer]:
        """Decide on the applications that wait, and delete the objects of old invites.

        The caller puts the answers on the storage, once it has flushed.
        """
        invites = self._posted()
        if not invites:
            self._state.note(invites=())
            return []
        listed, answers = self._layout.list(INVITES), list[Answer]()
        with self._replica.db.read():
            records = Invites(self._replica)
            recent, unused = records.recent(), records.unused()
        kept = []
        for invite in invites:
            names = [name for name in listed if name.startswith(invite_prefix(invite))]
            if invite not in recent:
                self._layout.discard(names)
            elif names:
                kept.append(invite)
                answers += self._answers(invite, names)
        self._state.note(invites=tuple(kept))
        if unused.isdisjoint(kept):
            self._state.note(invited_us=0)
        return answers

    def _posted(self) -> Collection[bytes]:
        """The invites with objects on the storage. A new state must assume that any may have."""
        noted = self._state.notes.invites
        with self._replica.db.read():
            return Invites(self._replica).recent() if noted is None else noted

    def _answers(self, invite: bytes, names: list[str]) -> list[Answer]:
        answers = []
        asks = [name for name in names if name.startswith(invite_prefix(invite) + "ask-")]
        waiting = [name for name in asks if not any(n.startswith(_answer_to(name)) for n in names)]
        read = partial(sealing.unseal_with, _key(invite), shape=Redeem)
        for name, request in readable(self._layout.read_each(waiting, read)):
            reply = handshake.answer(self._replica, request)
            joiner, _ = applicant(request.application)
            letter = sealing.write_letter(self._device_key(), [joiner], reply)
            answers.append((_answer_to(name), letter))
        return answers


class InviteRedeemer:
    """The joiner's side."""

    def __init__(self, replica: Replica, layout: ObjectLayout, code: Code) -> None:
        self._replica = replica
        self._layout = layout
        self._code = code
        self._invite = sha256(code.secret).digest()

    def offer(self) -> Offer:
        names = self._layout.list(invite_prefix(self._invite, _OFFER))
        read = partial(sealing.unseal_with, _key(self._invite), shape=Offer)
        for _, offer in readable(self._layout.read_each(names, read)):
            if fingerprint(encode(offer)) == self._code.fingerprint:
                return offer
        raise InviteGoneError(
            f"that invite is not in {self._layout.storage.name}: it has been used, has expired or "
            "has not arrived yet; run `lorelog sync` if this computer has used it, or give the "
            "storage's name with --via if that differs here"
        )

    def ask(self, request: Redeem) -> Welcome | None:
        """Leave the application if it is not there, and look for the answer."""
        with self._replica.db.read():
            key = departure.applying_key(self._replica)
        ask, names = self._ask_of(request), self._layout.list(invite_prefix(self._invite))
        asked = [name for name in names if name.startswith(ask)]
        answers = [name for name in names if name.startswith(_answer_to(ask))]
        if not answers and not any(
            n.startswith(invite_prefix(self._invite, _OFFER)) for n in names
        ):
            self._layout.discard(asked)
            raise InviteGoneError("that invite has been used or has expired; ask for a new one")
        if not (asked or answers):
            self._layout.put(ask, sealing.seal(_key(self._invite), request))
        letters = self._layout.read_letters(answers, key, cast(type[Reply], Reply))
        for _, (_, reply) in readable(letters):
            if isinstance(reply, Welcome):
                return reply
            self._layout.discard([*asked, *answers])
            raise NotAllowedError(printable(reply.reason))
        return None

    def withdraw(self, request: Redeem) -> bool:
        """Take the application back. False if it has been answered already."""
        ask, names = self._ask_of(request), self._layout.list(invite_prefix(self._invite))
        for name in names:
            if name.startswith(ask):
                self._layout.storage.delete(name)
        return not any(name.startswith(_answer_to(ask)) for name in names)

    def clear_away(self) -> None:
        self._layout.discard(self._layout.list(invite_prefix(self._invite)))

    def _ask_of(self, request: Redeem) -> str:
        device, _ = applicant(request.application)
        return invite_prefix(self._invite, f"ask-{sha256(self._invite + device).hexdigest()[:16]}")


def _key(invite: bytes) -> bytes:
    return sha256(b"lorelog mail\0" + invite).digest()


def _answer_to(ask: str) -> str:
    return ask.rpartition(".")[0].replace(".ask-", ".answer-") + "."
