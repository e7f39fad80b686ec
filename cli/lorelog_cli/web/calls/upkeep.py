"""What waits to be settled, what may be outdated, and who has changed what."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

from msgspec import Meta

from lorelog import Activity, Finding, Memory
from lorelog_cli.display.text import clipped
from lorelog_cli.web.calls.call import Call, PagedCall
from lorelog_cli.web.calls.shown import LISTED_CHARS, mark, whole

_FINDINGS_OF_A_KIND = 10

_Id = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]


class Contested(PagedCall, frozen=True):
    """Contested and disputed entries, oldest first."""

    def answer(self, memory: Memory) -> object:
        return self.page_of(memory.list(contested=True)[::-1], partial(whole, memory))


class Tidy(Call, frozen=True):
    """Disputes are left to `Contested`."""

    def answer(self, memory: Memory) -> object:
        found = memory.tidy(limit=_FINDINGS_OF_A_KIND)
        items = [_finding(memory, one) for one in found if one.kind != "disputed"]
        return {"items": items, "has_more": found.has_more, "notice": found.notice}


class Marks(Call, frozen=True):
    """Those of the entries that are still current. This is far quicker than tidying again."""

    ids: tuple[_Id, ...]

    def answer(self, memory: Memory) -> object:
        return {entry.id: mark(entry) for entry in memory.among(ids=self.ids)}


class RecentActivity(PagedCall, frozen=True):
    since: str = "7d"
    by: Literal["everyone", "people", "agents"] = "everyone"
    actor: tuple[str, str | None] | None = None  # a person, and maybe an agent of theirs

    def answer(self, memory: Memory) -> object:
        counts = defaultdict[tuple[str, str | None], Counter[str]](Counter)
        for (author, agent, action), count in memory.activity_counts(since=self.since).items():
            if self.by == "everyone" or bool(agent) == (self.by == "agents"):
                counts[author, agent][action] = count
        busiest = sorted(counts.items(), key=lambda pair: -pair[1].total())
        actors = [{"author": who, "agent": agent, "counts": did} for (who, agent), did in busiest]
        meant = {actor for actor in counts if self.actor in (None, actor)}
        needed, limit = min(self.needed, sum(counts[one].total() for one in meant)), self.needed
        while True:  # Others' events are read too, since they may have edited the same entries.
            events = memory.activity(since=self.since, limit=limit)
            chosen = [one for one in events if (one.author, one.agent) in meant]
            if len(chosen) >= needed or len(events) < limit:
                break
            limit *= 16
        last_edits = {one.id: one for one in reversed(events) if one.action == "edited"}
        return self.page_of(chosen, partial(_events, last_edits)) | {"actors": actors}


def _finding(memory: Memory, finding: Finding) -> dict[str, object]:
    """Each side has the id of what replaces it, if it is the one to be retired."""
    ways = [finding]
    if finding.other:
        ways.append(replace(finding, entry=finding.other, other=finding.entry))
    entries = whole(memory, [way.entry for way in ways])
    return {
        "id": f"{finding.kind} {finding.entry.id} {finding.other and finding.other.id}",
        "kind": finding.kind,
        "sides": [
            {"entry": entry, "replaced_by": way.replaced_by}
            for entry, way in zip(entries, ways, strict=True)
        ],
    }


def _events(last_edits: dict[str, Activity], events: Sequence[Activity]) -> list[object]:
    """An event has its entry's present text, which someone else may have written later."""

    def shown(one: Activity) -> dict[str, object]:
        edit = last_edits.get(one.id)
        return one.to_json() | {
            "text": one.text and clipped(one.text, LISTED_CHARS),
            "is_edited_since": bool(edit and edit.at and one.at and edit.at > one.at),
        }

    return [*map(shown, events)]
