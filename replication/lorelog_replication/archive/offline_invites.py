"""Joining through a storage: the handshake, left as objects that only an invite opens.

The inviter leaves its offer, the joiner its application, and the inviter its answer. Neither need
be running while the other is. The rules are the handshake's, as on a connection.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from typing import cast

from lorelog import NotAllowedError
from lorelog.base.encoding import encode
from lorelog.engine.replica import Replica
from lorelog.engine.roster.admission import applicant
from lorelog_replication.archive import sealing
from lorelog_replication.archive.object_layout import INVITES, ObjectLayout, invite_prefix
from lorelog_replication.archive.sealing import UnreadableError
from lorelog_replication.archive.state import ArchiveState
from lorelog_replication.protocol import departure, handshake
from lorelog_replication.protocol.invites import Code, Invites, fingerprint
from lorelog_replication.protocol.messages import Bye, Offer, Redeem, Welcome, printable

_OFFER = "offer"

Reply = Welcome | Bye


@dataclass(frozen=True)
class InviteAnswer:
    prefix: str
    device: bytes
    message: Reply


class InviteResponder:
    """The inviter's side. It needs the archive's lock."""

    def __init__(self, replica: Replica, state: ArchiveState, layout: ObjectLayout) -> None:
        self._replica = replica
        self._state = state
        self._layout = layout

    def invite(self, *, device: bool) -> Code:
        replica = self._replica
        with replica.db.write():
            replica.membership.require_active()
            secret = Invites(replica).issue("device" if device else "person", is_dialled=False)
        offer, invite = handshake.offer(replica, secret, device=b""), sha256(secret).digest()
        self._state.note(invites=tuple({*self._posted(), invite}), invited_us=replica.clock())
        self._layout.put(invite_prefix(invite, _OFFER), sealing.seal(_key(invite), offer))
        return Code(secret, fingerprint(encode(offer)), [], self._layout.storage.name)

    def answer(self) -> list[InviteAnswer]:
        """Decide on the applications that wait, and delete the objects of old invites."""
        invites = self._posted()
        if not invites:
            self._state.note(invites=())
            return []
        listed, answers = self._layout.list(INVITES), list[InviteAnswer]()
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

    def post(self, answers: list[InviteAnswer]) -> None:
        for answer in answers:
            with self._replica.db.read():
                key = self._replica.membership.key
            self._layout.put(
                answer.prefix, sealing.write_letter(key, [answer.device], answer.message)
            )

    def _posted(self) -> Collection[bytes]:
        """The invites with objects on the storage. A new state must assume that any may have."""
        noted = self._state.notes.invites
        with self._replica.db.read():
            return Invites(self._replica).recent() if noted is None else noted

    def _answers(self, invite: bytes, names: list[str]) -> list[InviteAnswer]:
        answers = []
        asks = [name for name in names if name.startswith(invite_prefix(invite) + "ask-")]
        waiting = [name for name in asks if not any(n.startswith(_answer_to(name)) for n in names)]
        read = partial(sealing.unseal_with, _key(invite), shape=Redeem)
        for name, request in self._layout.read_each(waiting, read):
            if isinstance(request, Redeem):
                message = handshake.answer(self._replica, request)
                assert isinstance(message, Reply)
                answers.append(
                    InviteAnswer(_answer_to(name), applicant(request.application)[0], message)
                )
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
        for _, offer in self._layout.read_each(names, read):
            if isinstance(offer, Offer) and fingerprint(encode(offer)) == self._code.fingerprint:
                return offer
        raise NotAllowedError(
            f"that invite is not in {self._layout.storage.name}: it has been used, has expired or "
            "has not arrived yet; run `lorelog sync` if this computer has used it, or give the "
            "storage's name with --via if that differs here"
        )

    def ask(self, request: Redeem) -> Welcome | None:
        """Leave the application if it is not there, and look for the answer."""
        with self._replica.db.read():
            key = departure.applying_key(self._replica)
        ask = invite_prefix(
            self._invite, f"ask-{sha256(self._invite + key.public).hexdigest()[:16]}"
        )
        names = self._layout.list(invite_prefix(self._invite))
        asked = [name for name in names if name.startswith(ask)]
        if not asked:
            self._layout.put(ask, sealing.seal(_key(self._invite), request))
        answers = [name for name in names if name.startswith(_answer_to(ask))]
        read = partial(sealing.read_letter, key, shape=cast(type[Reply], Reply))
        for _, found in self._layout.read_each(answers, read):
            if not isinstance(found, UnreadableError):
                if isinstance(message := found[1], Welcome):
                    return message
                self._layout.discard([*asked, *answers])
                raise NotAllowedError(printable(message.reason))
        return None

    def clear_away(self) -> None:
        self._layout.discard(self._layout.list(invite_prefix(self._invite)))


def _key(invite: bytes) -> bytes:
    return sha256(b"lorelog mail\0" + invite).digest()


def _answer_to(ask: str) -> str:
    return ask.rpartition(".")[0].replace(".ask-", ".answer-") + "."
