"""An agent's power to change what is remembered: its own person's entries, one at a time.

For a teammate's entry it can only leave a request. This prevents accidents; it is no boundary.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

from lorelog.agents.drafts import EDIT, FORGET, Draft, Drafts
from lorelog.entries.checks import checked_expiry, checked_tags
from lorelog.entries.reader import Reader
from lorelog.entries.table import Row
from lorelog.entries.writer import Changes, Writer
from lorelog.times import iso, to_datetime

if TYPE_CHECKING:
    from lorelog.memory import Memory


@dataclass(frozen=True)
class Outcome:
    """Both are set when the same text is the person's and also a teammate's."""

    done: list[str]  # the ids of the entries that were changed
    request: Draft | None


class Delegate:
    def __init__(self, memory: "Memory", reader: Reader, writer: Writer) -> None:
        self._replica = memory.replica
        self._reader = reader
        self._writer = writer
        self._drafts = Drafts(memory)

    def edit(self, id: str, text: str | None = None, **changes: Unpack[Changes]) -> Outcome:
        with self._replica.writing():
            own, theirs = self._twins(id)
            self._writer.edit(own, text, changes)
            needed = theirs and self._writer.checked_edit(theirs, text, changes)
        request = None
        if theirs and needed:
            request = self._drafts.request(EDIT, theirs.id, text, self._settled(changes))
        return Outcome([row.id.hex() for row in own], request)

    def forget(self, id: str, *, agent: str | None = None) -> Outcome:
        with self._replica.writing():
            own, theirs = self._twins(id)
            gone = self._writer.forget_exactly(own)
        request = (
            self._drafts.request(FORGET, theirs.id, None, {"agent": agent}) if theirs else None
        )
        return Outcome([one.hex() for one in gone], request)

    def _twins(self, id: str) -> tuple[list[Row], Row | None]:
        """The person's own copies of an entry, and one of their teammates' if there is any."""
        standing, twins = self._replica.standing(), self._reader.twins(self._reader.find(id))
        own = [row for row in twins if standing.is_mine(row.device)]
        return own, next((row for row in twins if row not in own), None)

    def _settled(self, changes: Changes) -> Changes:
        """As they can be stored, and will mean the same on the day that they are approved."""
        settled = changes.copy()
        settled["tags"] = checked_tags(changes.get("tags"))
        settled["untag"] = checked_tags(changes.get("untag"))
        if "expires_at" in changes:
            expires_us = checked_expiry(changes["expires_at"], self._replica.clock())
            settled["expires_at"] = None if expires_us is None else iso(to_datetime(expires_us))
        return settled
