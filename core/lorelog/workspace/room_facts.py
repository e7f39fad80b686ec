"""Facts from rooms as entries: one for each subject, which says what was last said of it.

An entry's subject is in its metadata and nowhere else on disk, so it is erased with the entry.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from lorelog import limits
from lorelog.base.times import iso, to_datetime, to_us
from lorelog.engine.roster.access import ME, WORKSPACE
from lorelog.engine.store.database import Database
from lorelog.entries.checks import checked_entry
from lorelog.entries.content import EVIDENCE, parse_metadata
from lorelog.entries.entry import Version
from lorelog.entries.row import Row
from lorelog.entries.table import Position
from lorelog.errors import InvalidInputError, NotAllowedError
from lorelog.extraction.facts import Fact
from lorelog.memory.internals import store_of
from lorelog.memory.memory import Memory
from lorelog.workspace.accounts import namespace_of
from lorelog.workspace.turn_table import NOBODY, TurnTable, WaitingRoomTurn

EXTRACTOR = "workspace extractor"  # the agent of every entry that is drawn from a room

_Topic = tuple[str | None, str | None, str]  # namespace, repository and subject


class _RoomStatement(NamedTuple):
    topic: _Topic
    said_us: int
    entry: dict[str, Any]  # as `remember_many` takes it


class RoomFacts:
    """For one thread at a time."""

    def __init__(self, memory: Memory, db: Database) -> None:
        self._memory = memory
        self._store = store_of(memory)
        self._db = db
        self._table = TurnTable(db)
        self._topics: dict[_Topic, bytes] = {}
        self._seen = Position(0, 0, 0)

    def record(self, found: Iterable[tuple[WaitingRoomTurn, Sequence[Fact]]]) -> dict[bytes, int]:
        """Needs the store's `writing()`. Returns the repeats, for `TurnTable.note_repeats`."""
        statements = (self._statement(turn, fact) for turn, facts in found for fact in facts)
        new, repeats = dict[_Topic, dict[str, Any]](), dict[bytes, int]()
        for one in sorted(filter(None, statements), key=lambda one: one.said_us):
            if one.topic in new:
                self._memory.remember_many(new.values())
                new.clear()
            if row := self._entry_on(one.topic):
                self._update(row, one, repeats)
            else:
                new[one.topic] = one.entry
        self._memory.remember_many(new.values())
        return repeats

    def start_afresh(self) -> None:
        """After a transaction that was undone, whose rows' numbers will be used again."""
        self._topics, self._seen = {}, Position(0, 0, 0)

    def _statement(self, turn: WaitingRoomTurn, fact: Fact) -> _RoomStatement | None:
        """None for a fact that cannot be stored, which must not cost the others."""
        said, subject = turn.said, fact.subject or fact.text
        namespace = None if turn.owner == NOBODY else namespace_of(turn.owner)
        entry = {
            "text": fact.text,
            "scope": ME if namespace else WORKSPACE,
            "namespace": namespace,
            "repo": said.repo,
            "agent": EXTRACTOR,
            "created_at": (said_at := to_datetime(said.said_us)),
            "metadata": {
                EVIDENCE: fact.quote,
                "speaker": said.speaker,
                "room": turn.room,
                "said_at": iso(said_at),
                "subject": subject,
            },
        }
        with suppress(InvalidInputError, NotAllowedError):
            _, content = checked_entry(entry, said.said_us, lambda _: namespace)
            if not namespace:
                self._memory.check_sharing(said.repo)
            return _RoomStatement((namespace, content.repo, subject), said.said_us, entry)
        return None

    def _update(self, row: Row, statement: _RoomStatement, repeats: dict[bytes, int]) -> None:
        id, text = row.id.hex(), statement.entry["text"]
        versions = self._memory.history(id)
        ours = next((one for one in reversed(versions) if one.agent == EXTRACTOR), versions[0])
        with self._db.read():
            times = [repeats.get(row.id), self._table.repeated_us(row.id), _said_us(ours)]
        if row.text != ours.text:  # Someone has corrected it since.
            times.append(to_us(versions[-1].written_at, 0))
        if any(time is not None and time > statement.said_us for time in times):
            return
        if text in (row.text, ours.text):
            repeats[row.id] = statement.said_us
        else:
            with suppress(InvalidInputError):  # Someone may have filled its metadata.
                self._memory.edit(id, text, metadata=statement.entry["metadata"], agent=EXTRACTOR)

    def _entry_on(self, topic: _Topic) -> Row | None:
        table, access = self._store.entries, self._store.access()
        now = table.position()
        if now.generation != self._seen.generation:
            self.start_afresh()
        number = self._seen.number
        while number < now.number and (rows := table.after(number, limits.VIEW_BATCH_OPERATIONS)):
            for row in rows:
                if row.agent == EXTRACTOR and access.is_mine(row.device):
                    subject = str(parse_metadata(row.metadata).get("subject"))
                    self._topics[row.namespace, row.repo, subject] = row.id
            number = rows[-1].number
        self._seen = now
        found = table.with_id(self._topics[topic]) if topic in self._topics else None
        return found if found and found.is_current(self._store.clock()) else None


def _said_us(version: Version) -> int | None:
    with suppress(InvalidInputError):
        return to_us(str(version.metadata.get("said_at")), 0)
    return None
