"""Teams, and which of them a write went to."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from lorelog_cli.display.text import counted

if TYPE_CHECKING:
    from lorelog import Entry, Team


def listing(teams: Sequence[Team], here: str | None) -> str:
    width, lines = max(len(team.name) for team in teams), []
    for team in teams:
        repos = [*team.repos, *["every repository that has no other team"] * team.is_first]
        mark = "*" if team.name == here else " "
        lines.append(f"{mark} {team.name:{width}}  {', '.join(repos) or 'no repository yet'}")
    return "\n".join(lines)


def created(team: Team) -> str:
    return (
        f"Created the team {team.name}. Run `lorelog team use {team.name}` in each of its "
        "repositories, and `lorelog invite` there to add people."
    )


def assigned(repo: str, team: Team, left: Mapping[str, int]) -> str:
    lines = [f"{repo} now belongs to the team {team.name}."]
    lines += (
        f"The team {other} keeps its {counted(count, 'entry')} about it, which will not show here. "
        f"Nothing was copied or erased; see `lorelog list --team --in {other} --repo {repo}`."
        for other, count in left.items()
    )
    return "\n".join(lines)


def the_team(entries: Iterable[Entry]) -> str:
    """Those who are in one team need no name for it."""
    return f"the team {_names(entries)}".rstrip()


def in_team(entries: Iterable[Entry]) -> str:
    """The end of a sentence about a change. It is empty unless the entries name their team."""
    return f" in the team {names}" if (names := _names(entries)) else ""


def _names(entries: Iterable[Entry]) -> str:
    return " and ".join(sorted({entry.team for entry in entries if entry.team}))
