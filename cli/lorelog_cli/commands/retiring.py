"""retire, unretire, confirm and tidy: keeping the memory true without erasing anything."""

import sys
from collections.abc import Sequence

import click

from lorelog import Entry, Finding, LorelogError, Memory
from lorelog_cli import confirming, hosts, invocation
from lorelog_cli.commands import options, terminal
from lorelog_cli.commands.options import FilterOptions
from lorelog_cli.commands.terminal import is_interactive, preview, remark, report
from lorelog_cli.display import drafts
from lorelog_cli.display import retiring as display
from lorelog_cli.display.text import counted, plain

_LISTED_BY_DEFAULT = 50

_ids = click.argument("ids", nargs=-1, required=True, metavar="ID...")


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--reason", help="Why it no longer holds. Whoever has the entry can read this.")
@click.option("--replaced-by", metavar="ID", help="The entry that holds instead.")
@options.filters
@options.yes
@options.in_team
@options.as_json
def retire(
    ids: tuple[str, ...],
    reason: str | None,
    replaced_by: str | None,
    selection: FilterOptions,
    yes: bool,
    in_team: str | None,
    as_json: bool,
) -> None:
    """Take entries that no longer hold out of recall. `unretire` brings them back.

    \b
      lorelog retire 3fa9c2 --reason "We left Heroku"
      lorelog retire --tag heroku
    """
    options.refuse_both(("ids", ids), ("filters", selection.given))
    if not ids:
        hosts.require_person("retire in bulk")
    agent, session = hosts.agent_and_session()
    with invocation.open_memory(agent, in_team) as memory:
        if not ids:
            matching = [e for e in memory.matching(**selection.resolved(memory)) if not e.retired]
            if matching and not yes:
                preview(matching, as_json)
                terminal.confirm(f"retire {counted(len(matching), 'entry')}", yes)
            ids = tuple(entry.id for entry in matching)
        done, request = memory.caller.retire(
            *ids, reason=reason, replaced_by=replaced_by, session=session
        )
        if request:
            return report(as_json, {"requested": request.id}, drafts.waiting(request))
        entries = [memory.get(id) for id in done]
    return _report(as_json, entries, display.retired(entries))


@click.command()
@_ids
@options.in_team
@options.as_json
def unretire(ids: tuple[str, ...], in_team: str | None, as_json: bool) -> None:
    """Bring retired entries back. What replaced them stays too."""
    with invocation.open_memory(team=in_team) as memory:
        before = [memory.get(id) for id in ids]
        entries = memory.unretire(*ids)
    _report(as_json, entries, display.unretired(before))


@click.command()
@_ids
@options.in_team
@options.as_json
def confirm(ids: tuple[str, ...], in_team: str | None, as_json: bool) -> None:
    """Say that entries hold as they are.

    Agents are then told that a person stands behind them, and can only dispute them. Confirming
    either side of a dispute retires the other.
    """
    with invocation.open_memory(team=in_team) as memory:
        _report(as_json, *_confirm(memory, ids))


@click.command()
@click.option(
    "--limit", type=click.IntRange(min=1), help="Of each kind. Default: 50, or all with --json."
)
@options.filters
@options.in_team
@options.as_json
def tidy(limit: int | None, selection: FilterOptions, in_team: str | None, as_json: bool) -> None:
    """List disputes, duplicates, contradictions, and facts that seem outdated or unused.

    These are guesses, so it changes nothing by itself. At a terminal it asks about each.
    """
    if in_team is not None:
        hosts.require_person("tidy another team")
    with invocation.open_memory(team=in_team) as memory:
        limit = limit or (None if as_json else _LISTED_BY_DEFAULT)
        found = memory.tidy(limit=limit, **selection.resolved(memory))
        if found.notice:
            remark(f"Note: {found.notice}.")
        is_at_terminal = is_interactive() and sys.stdout.isatty()
        if found and is_at_terminal and not (as_json or hosts.agent_and_session()[0]):
            _walk_through(memory, found)
        else:
            data = [finding.to_json() for finding in found] if as_json else None
            report(as_json, data, lambda: display.findings(found))
    if found.has_more:
        remark("There are more; --limit shows them.")


def _walk_through(memory: Memory, found: Sequence[Finding]) -> None:
    for number, finding in enumerate(found, 1):
        if not _is_unchanged(memory, finding):
            continue
        click.echo(plain(f"\n{number}/{len(found)}  {display.finding(finding)}"))
        choice = click.prompt(
            f"r: retire {'the first' if finding.other else 'it'}, k: keep and confirm it, "
            "s: skip, q: quit",
            type=click.Choice(["r", "k", "s", "q"], case_sensitive=False),
            default="s",
            show_choices=False,
            err=True,
        )
        if choice == "q":
            return
        try:
            if choice != "s":
                click.echo(plain(_settle(memory, finding, retires=choice == "r")))
        except LorelogError as error:
            remark(f"Not done: {error}.")


def _settle(memory: Memory, finding: Finding, *, retires: bool) -> str:
    if not _is_unchanged(memory, finding):
        return "It has changed meanwhile, and is left as it is."
    if retires:
        return display.retired(memory.retire(finding.entry.id, replaced_by=finding.replaced_by))
    return _confirm(memory, [finding.entry.id])[1]


def _confirm(memory: Memory, ids: Sequence[str]) -> tuple[list[Entry], str]:
    """The entries, and what to say, which names the other sides of their disputes."""
    entries, retired = confirming.confirm(memory, ids)
    return entries, display.confirmed(entries, retired)


def _is_unchanged(memory: Memory, finding: Finding) -> bool:
    """An earlier answer, or another device, may have retired or changed one of its entries."""
    shown = {(entry.id, entry.text) for entry in (finding.entry, finding.other) if entry}
    now = memory.among(ids=[id for id, _ in shown], all_namespaces=True)
    return shown == {(entry.id, entry.text) for entry in now}


def _report(as_json: bool, entries: Sequence[Entry], text: str) -> None:
    report(as_json, [entry.to_json() for entry in entries], text)
