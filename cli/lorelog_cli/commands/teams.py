"""team: the teams that this computer is in, and the switch for writing to them."""

from contextlib import suppress

import click

from lorelog import LorelogError, Memory, Team
from lorelog.base.paths import FIRST_TEAM
from lorelog_cli import invocation
from lorelog_cli.commands import options
from lorelog_cli.commands.settings import store
from lorelog_cli.commands.terminal import report
from lorelog_cli.configuration import spell
from lorelog_cli.display import teams as display


@click.group()
def team() -> None:
    """List or create teams, say which one a repository belongs to, or stop team writes.

    \b
      lorelog team create acme
      lorelog team use acme
    """


@team.command("list")
@options.as_json
def list_teams(as_json: bool) -> None:
    """List the teams with their repositories, and mark the current one."""
    # Naming the first team keeps this working while the folder's own cannot be opened.
    with invocation.open_memory(team=FIRST_TEAM) as memory:
        teams, here = memory.teams.list(), None
        with suppress(LorelogError):
            here = memory.repos.team_here()
    data = [_as_json(one) | {"current": one.name == here} for one in teams]
    report(as_json, data, display.listing(teams, here))


@team.command()
@click.argument("name")
@options.as_json
def create(name: str, as_json: bool) -> None:
    """Start another team, with keys of its own. You are its only member."""
    with Memory.open() as memory:
        new = memory.teams.create(name)
    report(as_json, _as_json(new), display.created(new))


@team.command()
@click.argument("name")
@click.option("--repo", help="The repository. Default: the current one.")
@options.as_json
def use(name: str, repo: str | None, as_json: bool) -> None:
    """Make the current repository belong to a team. The first team is called `first`."""
    with invocation.open_memory(team=FIRST_TEAM) as memory:
        chosen = memory.teams.use(name, repo)
        assigned = memory.repos.own_name(memory.repos.meant(repo or "."))
        left = memory.teams.left_behind(assigned)
    data = _as_json(chosen) | {"repo": assigned, "left_behind": left}
    report(as_json, data, display.assigned(assigned, chosen, left))


def _switch(name: str, help: str) -> None:
    @team.command(name, help=help)
    @options.as_json
    def switch(as_json: bool) -> None:
        store("team", name)
        with Memory.open() as memory:
            allowed = memory.settings.read().team
        report(as_json, {"team": allowed}, f"Team writes are {spell(allowed)} on this computer.")


_switch("on", "Allow this computer to write team entries.")
_switch("off", "Stop this computer's writing of entries to any team. It still receives them.")


def _as_json(one: Team) -> dict[str, object]:
    return vars(one) | {"home": str(one.home)}
