"""What the page shows beside every view."""

from lorelog import Memory
from lorelog_cli.web.calls.call import Call


class Overview(Call, frozen=True):
    def answer(self, memory: Memory) -> object:
        author, device = memory.network.own_names()
        waiting = {"drafts": len(memory.drafts.pending()), "contested": len(memory.contested())}
        teams = memory.teams
        team = teams.here().name if len(teams.list()) > 1 else None
        return {"author": author, "device": device, "team": team, "waiting": waiting}
