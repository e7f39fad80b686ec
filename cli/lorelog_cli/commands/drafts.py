"""drafts, approve and dismiss."""

import click

from lorelog import Draft, ExtractorError, Memory, NotAllowedError, SyncError
from lorelog.base.paths import FIRST_TEAM
from lorelog.drafts.draft import FORGET, REMEMBER, TEAM_DETAIL, Refusal, Source
from lorelog_cli import invocation
from lorelog_cli.commands import options
from lorelog_cli.commands.nodes import with_node
from lorelog_cli.commands.terminal import confirm, is_interactive, remark, report
from lorelog_cli.display import archive, entries
from lorelog_cli.display import drafts as display
from lorelog_cli.display.erasure import erasure_notice
from lorelog_cli.display.teams import in_team as in_the_team
from lorelog_cli.display.text import counted, short
from lorelog_replication import offsite

_ids = click.argument("ids", nargs=-1, metavar="[ID]...")
_every = click.option("--all", "every", is_flag=True, help="Every draft that waits.")


@click.command()
@options.all_namespaces
@options.as_json
def drafts(all_namespaces: bool, as_json: bool) -> None:
    """List suggested memories, and requests to edit, retire or forget.

    None of them is recalled or synced until you approve it.
    """
    with Memory.open(all_namespaces=all_namespaces) as home:
        memory = home.as_caller(invocation.FOLDER, team=FIRST_TEAM)  # It lists those of all teams.
        try:
            memory.tend(remote=True)
        except ExtractorError as error:
            remark(f"Note: {error}.")
        pending = memory.drafts.pending()
    data = [draft.to_json() for draft in pending]
    report(as_json, data, "\n".join(map(display.card, pending)) or "No draft waits.")
    if pending and not as_json:
        remark("Decide with `lorelog approve ID [--team]` or `lorelog dismiss ID`.")


@click.command()
@_ids
@_every
@click.option("--team", is_flag=True, help="Share a suggested memory. It is personal otherwise.")
@click.option("--text", help="Approve it in these words instead.")
@options.yes
@options.in_team
@options.as_json
def approve(
    ids: tuple[str, ...],
    every: bool,
    team: bool,
    text: str | None,
    yes: bool,
    in_team: str | None,
    as_json: bool,
) -> None:
    """Save a suggested memory, or carry out a request.

    \b
      lorelog approve 7c01d2 --team
    """
    options.refuse_both(("--text", text), ("several drafts", every or len(ids) > 1))
    with invocation.open_memory(team=in_team) as memory:
        if team:
            memory.repos.require_sharing()
        chosen = _chosen(memory, ids, every)
        doomed = [draft.entry for draft in chosen if draft.entry and draft.kind == FORGET]
        teams = {
            name: memory.as_caller(invocation.FOLDER, team=name or FIRST_TEAM)
            for name in {entry.team for entry in doomed}
        }
        theirs = [one for e in doomed if not yes for one in teams[e.team].check_forget(e.id)]
        # A person may have had the draft's id from an agent, and never seen the entry.
        if (every and chosen) or (theirs and is_interactive()):
            if theirs:
                remark(f"Written by teammates:\n{entries.listing(theirs)}")
            erasing = f", erasing {counted(len(doomed), 'entry')} for good" * bool(doomed)
            audience = " for the team" * team
            confirm(f"approve {counted(len(chosen), 'draft')}{audience}{erasing}", yes)
        refused, has_forgotten = [], False
        for one in memory.drafts.approve_each(chosen, team=team, text=text):
            if isinstance(one, Refusal):
                refused.append(one)
            else:
                has_forgotten |= one.kind == FORGET
                data = {"approved": one.id, "entry": one.entry and one.entry.id}
                data |= {"team": one.entry.team} if one.entry and one.entry.team else {}
                report(as_json, data, _approved(one))
        if has_forgotten:
            _finish_forgetting([home for one in teams.values() for home in one.homes])
        _tell_workspace(memory, chosen)
    if refused:
        first, more = refused[0], len(refused) - 1
        others = f" (and {counted(more, 'other draft')} could not be approved)" * bool(more)
        raise NotAllowedError(f"draft {short(first.draft.id)}: {first.reason}{others}")


@click.command()
@_ids
@_every
@options.yes
@options.as_json
def dismiss(ids: tuple[str, ...], every: bool, yes: bool, as_json: bool) -> None:
    """Drop a draft. A dismissed suggestion does not come back."""
    with invocation.open_memory(team=FIRST_TEAM) as memory:
        chosen = _chosen(memory, ids, every)
        if every and chosen:
            confirm(f"dismiss {counted(len(chosen), 'draft')}", yes)
        memory.drafts.dismiss_each(chosen)
        for draft in chosen:
            report(as_json, {"dismissed": draft.id}, f"Dismissed {short(draft.id)}.")
        _tell_workspace(memory, chosen)


def _chosen(memory: Memory, ids: tuple[str, ...], every: bool) -> list[Draft]:
    if bool(ids) == every:
        raise click.UsageError("give ids from `lorelog drafts`, or --all")
    found = memory.drafts.pending() if every else map(memory.drafts.get, ids)
    return list({draft.id: draft for draft in found}.values())


def _finish_forgetting(homes: list[Memory]) -> None:
    if any(home.erasure_pending for home in homes):
        remark(erasure_notice(homes[-1].unchecked_files))
    if archived := offsite.erase_from_archives({home.home: home for home in homes}.values()):
        remark(archive.forgetting(*archived))


def _tell_workspace(memory: Memory, decided: list[Draft]) -> None:
    lessons = (draft for draft in decided if draft.source == Source.WORKSPACE)
    for team in {lesson.details.get(TEAM_DETAIL, FIRST_TEAM) for lesson in lessons}:
        try:
            home = memory.as_caller(invocation.FOLDER, team=team).homes[0]
            with_node(home, lambda node: node.workspace.visit())
        except SyncError as error:
            remark(f"The workspace hears of it at the next sync: {error}.")


def _approved(draft: Draft) -> str:
    if draft.entry is None:
        return f"Approved {short(draft.id)} for your own part of the workspace."
    if draft.kind == REMEMBER:
        return entries.remembered(draft.entry)
    return f"Approved the {draft.kind} of {short(draft.entry.id)}{in_the_team([draft.entry])}."
