"""Captured sessions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from lorelog import Memory
from lorelog_cli.display import agents as display
from lorelog_cli.display.text import clipped
from lorelog_cli.web.calls.call import PagedCall
from lorelog_cli.web.calls.shown import LISTED_CHARS

if TYPE_CHECKING:
    from lorelog.sessions.records import Delivery, Session

_TITLE_CHARS = 160


class FindSessions(PagedCall, frozen=True):
    query: str = ""

    def answer(self, memory: Memory) -> object:
        found = memory.sessions.search(self.query, self.needed)
        return self.page_of(found, lambda some: [_session(memory, one) for one in some])


class ShowSession(PagedCall, frozen=True, kw_only=True):
    id: str

    def answer(self, memory: Memory) -> object:
        session, events = memory.sessions.get(self.id)
        given = display.given_together(memory.sessions.deliveries(session.id))
        timeline = sorted([*map(vars, events), *map(_given, given)], key=lambda one: one["at"])
        return self.page_of(timeline) | {"session": _session(memory, session)}


def _session(memory: Memory, session: Session) -> dict[str, object]:
    prompt = memory.sessions.first_prompt(session.id)
    return vars(session) | {"title": prompt and clipped(" ".join(prompt.split()), _TITLE_CHARS)}


def _given(together: Sequence[Delivery]) -> dict[str, Any]:
    first = together[0]
    facts = [
        {
            "id": one.id,
            "text": one.text and clipped(one.text, LISTED_CHARS),
            "document": one.id.rpartition(":")[0],
            "has_changed": one.has_changed,
        }
        for one in together
        if one.id
    ]
    about = {"reason": display.REASONS[first.cue], "file": first.file, "subagent": first.subagent}
    return {"kind": "given", "at": first.at, "facts": facts} | about
