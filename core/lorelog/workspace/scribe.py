"""`Scribe`: draws the facts from waiting turns, each turn once, and erases the turns.

Entries and turns are in different databases. So the transaction that writes the entries also notes
which turns they came from, and whoever works next settles those first: a crash doubles nothing,
and brings back no fact that was forgotten in between.
"""

import json
from collections.abc import Sequence

from lorelog.base.times import to_datetime
from lorelog.errors import ExtractorError
from lorelog.extraction.extractor import BUILTIN, Fact
from lorelog.extraction.project import facts_in
from lorelog.workspace.hosted import Hosted
from lorelog.workspace.minutes import Minutes
from lorelog.workspace.turn_table import NOBODY, TurnTable, WaitingTurn

_TURNS_PER_TRANSACTION = 250
_RECORDED = "recorded turns"


class Scribe:
    """A home has one at work, in its service."""

    def __init__(self, hosted: Hosted) -> None:
        self._hosted = hosted
        self._store = hosted.memory.store
        self._db = hosted.db
        self._table = TurnTable(hosted.db)
        self._minutes = Minutes(hosted.memory, hosted.db)

    def extract_here(self) -> bool:
        """One batch of the turns that need no endpoint. False if none was waiting."""
        turns = self._waiting(_TURNS_PER_TRANSACTION, is_direct=True)
        if self._extractor() == BUILTIN:
            turns += self._waiting(_TURNS_PER_TRANSACTION, is_direct=False)
        if turns:
            self._keep([(turn, _facts(turn, BUILTIN)) for turn in turns])
        return bool(turns)

    def extract_remotely(self) -> bool:
        """One turn of a shared room, if an endpoint is chosen. May raise ExtractorError."""
        extractor = self._extractor()
        if extractor == BUILTIN or not (turns := self._waiting(1, is_direct=False)):
            return False
        if self._store.settings.read().extract_remotely != extractor:
            raise ExtractorError(
                "the remote extractor may not be sent turns yet; allow that with "
                "`lorelog extract auto`"
            )
        try:
            facts = _facts(turns[0], extractor)
        except ExtractorError:
            with self._db.write():
                self._table.note_failure(turns[0].number)
            raise
        self._keep([(turns[0], facts)])
        return True

    def _extractor(self) -> str:
        settings = self._store.settings.read()
        return BUILTIN if settings.extract == "off" else settings.extractor

    def _waiting(self, limit: int, *, is_direct: bool) -> list[WaitingTurn]:
        with self._hosted.lock:
            self._settle_recorded()
            with self._db.read():
                return self._table.waiting(limit, is_direct=is_direct)

    def _keep(self, found: Sequence[tuple[WaitingTurn, Sequence[Fact]]]) -> None:
        hosted, numbers = self._hosted, [turn.number for turn, _ in found]
        with hosted.lock:
            self._settle_recorded()
            owners = {turn.owner for turn, _ in found} - {NOBODY}
            for owner in owners:
                hosted.account(owner).open()
            try:
                with self._store.writing():
                    with self._db.read():  # A wipe or a leaving may have come in between.
                        waiting = set(self._table.still_waiting(numbers))
                    gone = {owner for owner in owners if hosted.role_of(owner) is None}
                    repeats = self._minutes.record(
                        (turn, facts)
                        for turn, facts in found
                        if turn.number in waiting and turn.owner not in gone
                    )
                    self._store.db.set_fact(_RECORDED, json.dumps(numbers))
            except BaseException:
                self._minutes.start_afresh()
                raise
            with self._db.write():
                self._table.settle(numbers)
                self._table.note_repeats(repeats)
            with self._store.db.write(durable=False):
                self._store.db.set_fact(_RECORDED, None)

    def _settle_recorded(self) -> None:
        with self._store.db.read():
            recorded = json.loads(self._store.db.fact(_RECORDED) or "[]")
        with self._db.read():
            left = self._table.still_waiting(recorded)
        if left:
            with self._db.write():
                self._table.settle(left)


def _facts(turn: WaitingTurn, extractor: str) -> list[Fact]:
    said = turn.said
    return facts_in(said.text, said.speaker, extractor, said_at=to_datetime(said.said_us))
