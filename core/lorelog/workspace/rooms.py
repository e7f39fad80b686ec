"""Rooms: where agents post a conversation's turns. No secret is stored, and no turn twice.

A name stands for one shared room or for direct ones, never for both. So a private turn that is
posted without its mark is refused, and so is an attempt to make a shared room one's own.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from hashlib import sha256
from typing import Literal

from msgspec import Struct

from lorelog import limits
from lorelog.base import git, notify
from lorelog.base.times import to_us
from lorelog.engine.store.database import Database
from lorelog.entries.checks import checked_label, utf8
from lorelog.entries.store import EntryStore
from lorelog.errors import InvalidInputError, NotAllowedError, StoreError
from lorelog.repos.never_share import NeverShare
from lorelog.repos.typed import among_shared
from lorelog.secrets import mask_secrets
from lorelog.workspace.tokens import Token
from lorelog.workspace.turn_table import NOBODY, Said, TurnTable

_CREDENTIALS = re.compile("(?<=://)[^/]*@")  # A mask in their place would spoil a clone URL.


class Turn(Struct, frozen=True, forbid_unknown_fields=True):
    id: str | int
    speaker: str
    role: Literal["user", "assistant"]
    text: str
    time: str | float | None = None
    repo: str | None = None


@dataclass(frozen=True)
class Posted:
    accepted: int
    repeated: int  # turns whose ids the room had seen


class Rooms:
    def __init__(self, store: EntryStore, db: Database) -> None:
        self._store = store
        self._db = db
        self._table = TurnTable(db)

    def post(
        self, token: Token, room: str, turns: Sequence[Turn], *, direct: bool = False
    ) -> Posted:
        """Store all of the turns durably or, if any is refused, none."""
        if len(turns) > limits.MAX_TURNS_PER_POST:
            raise InvalidInputError(
                f"a post holds at most {limits.MAX_TURNS_PER_POST:,} turns; split it"
            )
        if direct and not token.is_personal:
            raise NotAllowedError(
                "a direct room needs its person's token; they make one with "
                "`lorelog workspace token create NAME --personal`"
            )
        room, owner = _name("room", room), bytes.fromhex(token.issuer) if direct else NOBODY
        resolved = cache(partial(among_shared, self._store))
        checked = [(_name("turn's id", str(one.id)), self._said(one, resolved)) for one in turns]
        if not direct:
            rule = NeverShare(self._store)
            rule.require_none(mark for _, said in checked if said for mark in rule.on(said.repo))
        with self._db.write():
            if any((other != NOBODY) != direct for other in self._table.owners_of(room)):
                kind = "a shared room; leave out" if direct else "a direct room; add"
                raise NotAllowedError(f"that is {kind} `direct`, or choose another name")
            if self._table.count_waiting() >= limits.MAX_WAITING_TURNS:
                raise StoreError("too many turns are waiting for the extractor; try again later")
            accepted = self._table.add(room, owner, checked)
        notify.notify_all(self._store.home.notifiers)
        return Posted(accepted, len(turns) - accepted)

    def person_in(self, token: Token, room: str | None) -> bytes | None:
        """The token's issuer, if it is personal and the room is a direct one of theirs."""
        if not (token.is_personal and room):
            return None
        person = bytes.fromhex(token.issuer)
        with self._db.read():
            return person if person in self._table.owners_of(_name("room", room)) else None

    def count_waiting(self) -> int:
        with self._db.read():
            return self._table.count_waiting()

    def _said(self, turn: Turn, resolved: Callable[[str | None], str | None]) -> Said | None:
        """None for an assistant's turn: nothing is drawn from it, so its text is never stored."""
        if len(utf8("text", turn.text)) > limits.MAX_POSTED_TEXT_BYTES:
            most_kib = limits.MAX_POSTED_TEXT_BYTES // limits.KIB
            raise InvalidInputError(f"a turn's text is longer than {most_kib} KiB; cut it")
        speaker, now_us = _scrubbed("speaker", turn.speaker), self._store.clock()
        # The latest statement wins, so one dated in the future could never be corrected.
        said_us = now_us if turn.time is None else min(to_us(turn.time, now_us), now_us)
        named = None if git.names_none(turn.repo or "") else turn.repo
        repo = resolved(named and mask_secrets(_CREDENTIALS.sub("", named, 1)))
        if turn.role != "user":
            return None
        return Said(speaker, mask_secrets(turn.text), said_us, repo)


def _scrubbed(what: str, given: str) -> str:
    if not (label := checked_label(what, given)):
        raise InvalidInputError(f"the {what} is blank; give one")
    return mask_secrets(label)


def _name(what: str, given: str) -> str:
    """Two names that both look like secrets must not become one."""
    name, given = _scrubbed(what, given), given.strip()
    return name if name == given else f"{name} {sha256(given.encode()).hexdigest()[:12]}"
