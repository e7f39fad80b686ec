"""For commands that cover all of this computer's teams, and those that add one."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from lorelog import LorelogError, Memory, NotFoundError
from lorelog.base.home import Home
from lorelog_cli import hosts, invocation
from lorelog_cli.commands import options
from lorelog_cli.commands.nodes import StoppedError
from lorelog_cli.commands.terminal import agrees, remark, report
from lorelog_cli.display import network as display

if TYPE_CHECKING:
    from lorelog.memory.teams import Team

_CHOSEN, _NAMED = "lorelog.team", "lorelog.team_was_named"  # in click's `Context.meta`

in_team = click.option("--in", "in_team", metavar="TEAM", help="Only this team. Default: all.")
as_team = click.option("--as", "as_team", metavar="NAME", help="Add it as another team, so named.")

# As `options.in_team`, for commands that leave it to `chosen` and `open_chosen`.
choice = click.option(
    "--in",
    metavar="TEAM",
    help="The team. Default: this repository's.",
    expose_value=False,
    callback=lambda context, _, name: context.meta.update({_CHOSEN: name}),
)


@dataclass(frozen=True)
class Outcome:
    data: Mapping[str, object]
    text: str
    error: LorelogError | None = None


def chosen() -> str | None:
    name: str | None = click.get_current_context().meta.get(_CHOSEN)
    return name


@contextmanager
def open_chosen() -> Iterator[Memory]:
    """That team's home. If there are several, the command says once which it is."""
    with options.open_team(chosen()) as memory:
        yield memory
        said = click.get_current_context().meta
        if _NAMED not in said and len(memory.teams.list()) > 1:
            said[_NAMED] = True
            remark(f"That is in the team {Home(memory.home).team}.")


def meant(first: Memory, name: str | None, *, only_one: bool = False) -> list[Team]:
    """The named team, or else all. An agent gets only the team of its repository."""
    agent, teams = hosts.agent_and_session()[0], first.teams.list()
    if name is None and (len(teams) == 1 or not (agent or only_one)):
        return teams
    if agent or name is None:
        return [first.as_caller(invocation.FOLDER, agent, name).teams.here()]
    return [first.teams.named(name)]


def report_each(
    first: Memory, teams: list[Team], work: Callable[[Team], Outcome], as_json: bool
) -> None:
    """Do the work for every team, whichever of them fail.

    The JSON is the first team's. With several teams, `teams` has each one's beside its name.
    """
    if len(teams) == 1:
        outcome, is_named = work(teams[0]), len(first.teams.list()) > 1
        text = display.for_team(outcome.text, teams[0].name) if is_named else outcome.text
        report(as_json, outcome.data, text)
        if outcome.error:
            raise outcome.error
        return
    outcomes = {}
    for team in teams:
        try:
            outcomes[team.name] = work(team)
        except StoppedError:
            raise
        except LorelogError as error:
            outcomes[team.name] = Outcome({}, "", error)
    each = [
        {"name": name, **one.data, "error": one.error and str(one.error)}
        for name, one in outcomes.items()
    ]
    texts = (
        f"Team {name}\n{display.for_team(one.text or f'Failed: {one.error}.', name)}"
        for name, one in outcomes.items()
    )
    report(as_json, {**outcomes[teams[0].name].data, "teams": each}, "\n\n".join(texts))
    failures = [
        f"in the team {name}, {display.for_team(str(one.error), name)}"
        for name, one in outcomes.items()
        if one.error
    ]
    if failures:
        raise LorelogError("; ".join(failures))


@contextmanager
def opened(first: Memory, team: Team, *, all_namespaces: bool = False) -> Iterator[Memory]:
    if team.home == first.home:
        yield first
    else:
        with Memory.open(team.home, all_namespaces=all_namespaces) as memory:
            yield memory


@contextmanager
def adding(first: Memory, name: str) -> Iterator[tuple[Memory, bool]]:
    """The home of the team with that name, and whether it is new. A failure discards a new one."""
    from lorelog_replication import every_team, jobs

    team = None
    with suppress(NotFoundError):
        team = first.teams.named(name)
    is_new, team = team is None, team or first.teams.create(name)
    try:
        with opened(first, team) as memory:
            yield memory, is_new
    except BaseException:
        if is_new and not jobs.is_joining(team.home):
            every_team.discard_if_unused(first, team.name)
        raise


@contextmanager
def to_restore(in_team: str | None, as_team: str | None) -> Iterator[Memory]:
    """The home of the team that is meant, or of one that `--as` adds."""
    options.refuse_both(("--as", as_team), ("--in", in_team))
    if as_team is None:
        with options.open_team(in_team) as memory:
            yield memory
        return
    with Memory.open() as first, adding(first, as_team) as (memory, _):
        yield memory
        offer_repository(first, memory, as_team)


def offer_repository(first: Memory, memory: Memory, name: str) -> None:
    """After entering a second team. Only entries about a repository show that it is that team's."""
    team, repo = first.teams.named(name), None
    with suppress(LorelogError):
        repo = first.as_caller(invocation.FOLDER).repos.clone_name
    is_open = repo and repo not in team.repos
    is_theirs = is_open and memory.list(repo=repo, scope="team", limit=1, all_namespaces=True)
    if is_theirs and agrees(f"The team {team.name} has entries about {repo}. Use that team there?"):
        first.as_caller(invocation.FOLDER).teams.use(team.name)
        return remark(f"{repo} now belongs to the team {team.name}.")
    return remark(display.how_to_assign(team.name))
