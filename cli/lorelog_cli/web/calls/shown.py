"""Entries as the page is given them, and binding a change to what it was given.

Each entry is sent with a `seen` mark. Every change brings the mark back, and is refused if the
entry has changed in between.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from hashlib import sha256
from typing import Self

from lorelog import Entry, Memory
from lorelog_cli.display.text import clipped
from lorelog_cli.web.calls.call import Call, StaleViewError

LISTED_CHARS = 600


class Seen(Call, frozen=True):
    id: str
    seen: str

    @classmethod
    def of(cls, entry: Entry, **fields: object) -> Self:
        return cls(entry.id, mark(entry), **fields)

    @contextmanager
    def unchanged(self, memory: Memory, other: Seen | None = None) -> Iterator[Entry]:
        """One transaction, so that no write slips in between the check and the change."""
        with memory.transaction():
            if other:
                other._checked(memory)
            yield self._checked(memory)

    def _checked(self, memory: Memory) -> Entry:
        if mark(entry := memory.get(self.id)) != self.seen:
            raise StaleViewError("this entry has changed meanwhile; look at it again first")
        return entry


def mark(entry: Entry) -> str:
    objections = [(one.reason, one.proposed_text) for one in entry.retirements]
    state = entry.scope, entry.repo, entry.contested, entry.retired, objections, entry.text
    return sha256(repr(state).encode()).hexdigest()


def whole(memory: Memory, entries: Sequence[Entry]) -> list[dict[str, object]]:
    given = memory.sessions.times_given(entry.id for entry in entries)
    return [
        entry.to_json()
        | {
            "seen": mark(entry),
            "conflicts": [[*map(asdict, claims)] for claims in entry.conflicts],
            "editors": entry.editors,
            "last_agent": entry.last_agent,
            "times_given": given.get(entry.id, 0),
        }
        for entry in entries
    ]


def listed(memory: Memory, entries: Sequence[Entry]) -> list[dict[str, object]]:
    """Entries for a list, without the parts that can be large."""
    return [
        {name: value for name, value in shown.items() if name not in ("metadata", "conflicts")}
        | {"text": clipped(entry.text, LISTED_CHARS), "is_clipped": len(entry.text) > LISTED_CHARS}
        for entry, shown in zip(entries, whole(memory, entries), strict=True)
    ]
