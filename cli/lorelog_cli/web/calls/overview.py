"""What the page needs beside every view."""

from lorelog import Memory
from lorelog_cli.web.calls.call import Call, refusal

_MAX_LABELS = 2000


class Overview(Call, frozen=True):
    def answer(self, memory: Memory) -> object:
        author, device = memory.network.own_names()
        return {
            "author": author,
            "device": device,
            "team": memory.teams.here().name,
            "teams": [team.name for team in memory.teams.list()],
            "no_sharing": refusal(memory.repos.require_sharing),
            "waiting": {
                "drafts": len(memory.drafts.pending()),
                "contested": len(memory.list(contested=True)),
            },
        }


class Labels(Call, frozen=True):
    """What to suggest in the fields for filters and repositories."""

    def answer(self, memory: Memory) -> object:
        return [label._asdict() for label in memory.labels()[:_MAX_LABELS]]
