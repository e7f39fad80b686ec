"""Deciding on drafts."""

from lorelog import Draft, Memory
from lorelog_cli.display import drafts as display
from lorelog_cli.web.calls.call import Call, PagedCall
from lorelog_cli.web.calls.entries import erasure_report


class PendingDrafts(PagedCall, frozen=True):
    """Oldest first, so that a new card does not move the one under the pointer."""

    def answer(self, memory: Memory) -> object:
        return self.page_of(memory.drafts.pending(), _card)


class Approve(Call, frozen=True):
    id: str
    team: bool = False
    text: str | None = None

    def answer(self, memory: Memory) -> object:
        memory.drafts.approve(self.id, team=self.team, text=self.text)
        return erasure_report(memory)


class Dismiss(Call, frozen=True):
    id: str

    def answer(self, memory: Memory) -> object:
        return memory.drafts.dismiss(self.id).id


def _card(draft: Draft) -> dict[str, object]:
    return draft.to_json() | {"title": display.title(draft), "details": display.settings(draft)}
