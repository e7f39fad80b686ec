"""`ExtractionWorker`: draws the facts from waiting turns, each turn once, and erases the turns.

Entries and turns are in different databases. So the transaction that writes the entries also notes
which turns they came from, and whoever works next settles those first: a crash doubles nothing,
and brings back no fact that was forgotten in between.
"""

import json
from collections.abc import Sequence

from lorelog.base.times import to_datetime
from lorelog.errors import ExtractorError
from lorelog.extraction.extractor import BUILTIN
from lorelog.extraction.facts import Fact
from lorelog.extraction.project import facts_in
from lorelog.memory.internals import store_of
from lorelog.workspace.host import WorkspaceHost
from lorelog.workspace.room_facts import RoomFacts
from lorelog.workspace.turn_table import NOBODY, TurnTable, WaitingRoomTurn

_TURNS_PER_TRANSACTION = 250
_RECORDED = "recorded turns"


class ExtractionWorker:
    """A home has one at work, in its service."""

    def __init__(self, workspace_host: WorkspaceHost) -> None:
        self._workspace_host = workspace_host
        self._store = store_of(workspace_host.memory)
        self._db = workspace_host.db
        self._table = TurnTable(workspace_host.db)
        self._room_facts = RoomFacts(workspace_host.memory, workspace_host.db)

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

    def _waiting(self, limit: int, *, is_direct: bool) -> list[WaitingRoomTurn]:
        with self._workspace_host.lock:
            self._settle_recorded()
            with self._db.read():
                return self._table.waiting(limit, is_direct=is_direct)

    def _keep(self, found: Sequence[tuple[WaitingRoomTurn, Sequence[Fact]]]) -> None:
        workspace_host, numbers = self._workspace_host, [turn.number for turn, _ in found]
        with workspace_host.lock:
            self._settle_recorded()
            owners = {turn.owner for turn, _ in found} - {NOBODY}
            for owner in owners:
                workspace_host.account(owner).open()
            try:
                with workspace_host.memory.transaction():
                    with self._db.read():  # A wipe or a leaving may have come in between.
                        waiting = set(self._table.still_waiting(numbers))
                    gone = {owner for owner in owners if workspace_host.role_of(owner) is None}
                    repeats = self._room_facts.record(
                        (turn, facts)
                        for turn, facts in found
                        if turn.number in waiting and turn.owner not in gone
                    )
                    self._store.db.set_meta(_RECORDED, json.dumps(numbers))
            except BaseException:
                self._room_facts.start_afresh()
                raise
            with self._db.write():
                self._table.settle(numbers)
                self._table.note_repeats(repeats)
            with self._store.db.write(durable=False):
                self._store.db.set_meta(_RECORDED, None)

    def _settle_recorded(self) -> None:
        with self._store.db.read():
            recorded = json.loads(self._store.db.get_meta(_RECORDED) or "[]")
        with self._db.read():
            left = self._table.still_waiting(recorded)
        if left:
            with self._db.write():
                self._table.settle(left)


def _facts(turn: WaitingRoomTurn, extractor: str) -> list[Fact]:
    said = turn.said
    return facts_in(said.text, said.speaker, extractor, said_at=to_datetime(said.said_us))
