"""status, verify, repair, rebuild and demo."""

from dataclasses import replace
from typing import TYPE_CHECKING

import click

from lorelog import DamagedError, Memory, StoreError
from lorelog.base.paths import FIRST_TEAM
from lorelog_cli.commands import each_team, options
from lorelog_cli.commands.each_team import Outcome
from lorelog_cli.commands.terminal import agrees, progress, remark, report
from lorelog_cli.display import archive
from lorelog_cli.display import network as display
from lorelog_cli.display.repair import repaired
from lorelog_cli.display.text import counted
from lorelog_replication import offsite

if TYPE_CHECKING:
    from lorelog.memory.teams import Team


@click.command()
@options.all_namespaces
@each_team.in_team
@options.as_json
def status(all_namespaces: bool, in_team: str | None, as_json: bool) -> None:
    """Show what this computer holds, and how far each peer has come."""

    def work(team: Team) -> Outcome:
        with each_team.opened(first, team, all_namespaces=all_namespaces) as memory:
            state, archived = offsite.status(memory)
            is_reader = bool(memory.following)
        if not team.is_first:  # Its repositories show the personal entries too.
            counts = state.entries_by_scope | {"me": first.status().entries_by_scope["me"]}
            state = replace(state, entries=sum(counts.values()), entries_by_scope=counts)
        # A team that was added for a join which failed is gone, so the first tells of that.
        joins = [
            one
            for one in offsite.joins(first)
            if one.team == team.name or (team.is_first and one.team not in names)
        ]
        parts = [
            display.status(state, is_reader=is_reader),
            archive.summary(archived) if archived else "",
        ]
        text = "\n\n".join(filter(None, [*parts, "\n".join(map(display.join_line, joins))]))
        return Outcome({**vars(state), "archive": archived, "joins": joins}, text)

    with Memory.open(all_namespaces=all_namespaces) as first:
        names = {team.name for team in first.teams.list()}
        each_team.report_each(first, each_team.meant(first, in_team), work, as_json)


@click.command()
@each_team.in_team
@options.as_json
def verify(in_team: str | None, as_json: bool) -> None:
    """Check every hash, link and signature in the store, and the home's other files."""
    from lorelog_replication.offline_repair import find_faults  # slow to import

    def work(team: Team) -> Outcome:
        with each_team.opened(first, team) as memory:
            faults = find_faults(memory)
        data = {"ok": not faults, "faults": faults}
        if not faults:
            return Outcome(data, "Every hash, link and signature is right.")
        more = f" (and {counted(len(faults) - 1, 'more fault')})" if len(faults) > 1 else ""
        return Outcome(data, "\n".join(map(str, faults[1:])), DamagedError(f"{faults[0]}{more}"))

    with Memory.open() as first:
        each_team.report_each(first, each_team.meant(first, in_team), work, as_json)


@click.command()
@options.yes
@each_team.in_team
@options.as_json
def repair(yes: bool, in_team: str | None, as_json: bool) -> None:
    """Mend a damaged home from peers, the archive or what is left of it.

    It asks before it gives up on an entry of which no good copy was found.
    """
    import lorelog_replication  # slow to import

    def mend(team: Team | None) -> Outcome:
        where = f"In the team {team.name}: " if team else ""
        done = lorelog_replication.repair(
            team.home if team else None,
            confirm=lambda action: yes or agrees(f"{where}{action[0].upper()}{action[1:]}?"),
        )
        give_up = "" if yes else ", or with --yes to stop waiting for this computer's own"
        waiting = StoreError(
            "some entries still wait for a good copy; run `lorelog repair` again when a peer or "
            f"the archive can be reached{give_up}"
        )
        data = {"ok": not done.waiting, **vars(done)}
        return Outcome(data, repaired(done), waiting if done.waiting else None)

    # The first home lists the teams, so it is mended before it is opened.
    of_first = mend(None) if (in_team or FIRST_TEAM).strip().lower() == FIRST_TEAM else None
    with Memory.open(download=False) as first:
        each_team.report_each(
            first,
            each_team.meant(first, in_team),
            lambda team: of_first if of_first and team.home == first.home else mend(team),
            as_json,
        )


@click.command()
@click.option("--vectors", is_flag=True, help="Keep the views, and only embed what is missing.")
@options.in_team
@options.as_json
def rebuild(vectors: bool, in_team: str | None, as_json: bool) -> None:
    """Make the search views again from the log."""
    with options.open_team(in_team) as memory, progress("Embedding") as advance:
        if not vectors:
            memory.rebuild()
        failure = memory.update_views(advance)
        state = memory.status()
    by = "keyword" if failure or state.embedder == "keyword" else "keyword and by meaning"
    data = {"entries": state.entries, "unembedded": state.unembedded}
    report(as_json, data, f"{counted(state.entries, 'entry')} can be found by {by}.")
    if failure:
        remark(f"Note: {failure}.")


@click.command()
def demo() -> None:
    """Watch a fact reach a teammate's agent, be replaced and be erased.

    It runs three devices in temporary homes. Your own memory is not touched.
    """
    from lorelog_cli.demo.story import tell  # No other command needs it.

    tell(click.echo)
