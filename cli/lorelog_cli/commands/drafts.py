"""drafts, approve and dismiss."""

import click

from lorelog import Draft, ExtractorError, Memory, SyncError
from lorelog.drafts.draft import FORGET, REMEMBER, Source
from lorelog_cli.commands import options
from lorelog_cli.commands.nodes import with_node
from lorelog_cli.commands.terminal import confirm, remark, report
from lorelog_cli.display import drafts as display
from lorelog_cli.display import entries
from lorelog_cli.display.text import counted, short

_ids = click.argument("ids", nargs=-1, metavar="[ID]...")
_every = click.option("--all", "every", is_flag=True, help="Every draft that waits.")


@click.command()
@options.as_json
def drafts(as_json: bool) -> None:
    """List suggested memories, and requests to edit or forget.

    None of them is recalled or synced until you approve it.
    """
    with Memory.open() as memory:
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
@options.as_json
def approve(
    ids: tuple[str, ...], every: bool, team: bool, text: str | None, yes: bool, as_json: bool
) -> None:
    """Save a suggested memory, or carry out a request.

    \b
      lorelog approve 7c01d2 --team
    """
    options.refuse_both(("--text", text), ("several drafts", every or len(ids) > 1))
    with Memory.open() as memory:
        chosen = _chosen(memory, ids, every)
        if every and chosen:
            forgets = sum(draft.kind == FORGET for draft in chosen)
            erasing = f", erasing {counted(forgets, 'entry')} for good" * bool(forgets)
            confirm(f"approve {counted(len(chosen), 'draft')}{erasing}", yes)
        for draft in memory.drafts.approve_each(chosen, team=team, text=text):
            data = {"approved": draft.id, "entry": draft.entry and draft.entry.id}
            report(as_json, data, _approved(draft))
        _tell_workspace(memory, chosen)


@click.command()
@_ids
@_every
@options.yes
@options.as_json
def dismiss(ids: tuple[str, ...], every: bool, yes: bool, as_json: bool) -> None:
    """Drop a draft. A dismissed suggestion does not come back."""
    with Memory.open() as memory:
        chosen = _chosen(memory, ids, every)
        if every and chosen:
            confirm(f"dismiss {counted(len(chosen), 'draft')}", yes)
        for draft in chosen:
            memory.drafts.dismiss(draft.id)
            report(as_json, {"dismissed": draft.id}, f"Dismissed {short(draft.id)}.")
        _tell_workspace(memory, chosen)


def _chosen(memory: Memory, ids: tuple[str, ...], every: bool) -> list[Draft]:
    if bool(ids) == every:
        raise click.UsageError("give ids from `lorelog drafts`, or --all")
    found = memory.drafts.pending() if every else map(memory.drafts.get, ids)
    return list({draft.id: draft for draft in found}.values())


def _tell_workspace(memory: Memory, decided: list[Draft]) -> None:
    if any(draft.source == Source.WORKSPACE for draft in decided):
        try:
            with_node(memory, lambda node: node.workspace.visit())
        except SyncError as error:
            remark(f"The workspace hears of it at the next sync: {error}.")


def _approved(draft: Draft) -> str:
    if draft.entry is None:
        return f"Approved {short(draft.id)} for your own part of the workspace."
    if draft.kind == REMEMBER:
        return entries.remembered(draft.entry)
    return f"Approved the {draft.kind} of {short(draft.entry.id)}."
