"""Deciding on drafts."""

from lorelog import Draft, LorelogError, Memory
from lorelog.extraction.extractor import BUILTIN
from lorelog_cli.display import drafts as display
from lorelog_cli.web.calls.call import Call, Outcome, PagedCall, in_team
from lorelog_cli.web.calls.changes import remembered
from lorelog_cli.web.calls.forgetting import forgotten
from lorelog_cli.web.calls.shown import whole


class PendingDrafts(PagedCall, frozen=True):
    """Oldest first, so that a new card does not move the one under the pointer."""

    def answer(self, memory: Memory) -> object:
        page = self.page_of(memory.drafts.pending(), lambda some: [_card(memory, d) for d in some])
        settings, backlog = memory.settings.read(), memory.sessions.backlog()
        is_remote = settings.extractor != BUILTIN and settings.extract != "off"
        remote = vars(backlog) | {"mode": settings.extract} if is_remote else None
        return page | {"remote_extractor": remote}


class Approve(Call, frozen=True):
    id: str
    team: bool = False
    text: str | None = None

    def answer(self, memory: Memory) -> Outcome:
        draft = memory.drafts.approve(self.id, team=self.team, text=self.text)
        if draft.entry is None:
            return Outcome("Approved for your own part of the workspace, from the next sync.")
        if draft.kind == "forget":
            return forgotten(in_team(memory, draft.entry.team), [draft.entry.id])
        if draft.kind == "remember":
            return Outcome(remembered(draft.entry))
        return Outcome("Retired." if draft.entry.retired else "Edited.")


class Dismiss(Call, frozen=True):
    id: str

    def answer(self, memory: Memory) -> Outcome:
        is_request = memory.drafts.dismiss(self.id).entry
        return Outcome("Dismissed. The entry stays as it is." if is_request else "Dismissed.")


def _card(memory: Memory, draft: Draft) -> dict[str, object]:
    details = display.settings(draft)
    replaced = memory.among(ids=draft.details.get("replaces", ()))
    if replaced:  # Their texts say more than their ids.
        details["replaces"] = "\n".join(entry.text for entry in replaced)
    return draft.to_json() | {
        "entry": draft.entry and whole(memory, [draft.entry])[0],
        "details": details,
        "expires_at": draft.details.get("expires_at"),
        "sessions": memory.drafts.sessions_of(draft),
        "is_for_team": draft.details.get("scope") == "team",
        "audiences": [] if draft.entry else [_audience(memory, draft, t) for t in (False, True)],
    }


def _audience(memory: Memory, draft: Draft, is_team: bool) -> dict[str, object]:
    try:
        name = memory.drafts.check_approval(draft, team=is_team)
    except LorelogError as error:
        return {"is_team": is_team, "refusal": str(error)}
    return {"is_team": is_team, "team": name if len(memory.teams.list()) > 1 else None}
