"""recall, list, show and activity."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

import click

from lorelog import Entry, Filters, Hit, Memory
from lorelog_cli import hosts, invocation
from lorelog_cli.commands import options
from lorelog_cli.commands.options import FilterOptions
from lorelog_cli.commands.terminal import remark, report, text_from
from lorelog_cli.display import entries as display
from lorelog_cli.display import retiring
from lorelog_cli.display.archive import whereabouts
from lorelog_replication import offsite

_LISTED_BY_DEFAULT = 50
_CID_START = "bafk"  # which no id has, being hexadecimal


@click.command()
@click.argument("query")
@click.option("--limit", type=click.IntRange(min=1), default=10, show_default=True)
@click.option("--max-distance", type=float, help="With MemWal, leave out what is this far or more.")
@click.option("--explain", is_flag=True, help="Show what each score is made of.")
@options.filters
@options.in_team
@options.as_json
def recall(
    query: str,
    limit: int,
    max_distance: float | None,
    explain: bool,
    selection: FilterOptions,
    in_team: str | None,
    as_json: bool,
) -> None:
    """Find the entries that answer a question, by meaning and by keyword.

    \b
      lorelog recall "when is the release?"
      lorelog recall --team -- --no-verify
    """
    with _open_memory(in_team) as memory:
        hits, far = offsite.recall(
            memory,
            text_from(query),
            limit,
            invocation.folder(),
            max_distance,
            **selection.resolved(memory),
        )
        if hits.notice:
            remark(f"Note: {hits.notice}.")
        if not (hits or hits.excerpts or as_json):
            _remark_nothing(memory, selection)
    found = [
        hit.entry.to_json()
        | {"score": hit.score, "confidence": hit.confidence, "weak": hit.is_weak}
        | ({"possibly_outdated_by": hit.possibly_outdated_by} if hit.possibly_outdated_by else {})
        | ({"explain": hit.parts} if explain else {})
        | ({"distance": far[hit.entry.id]} if hit.entry.id in far else {})
        if isinstance(hit, Hit)
        else display.excerpt_as_json(hit)
        for hit in hits.with_excerpts()
    ]
    report(as_json, found, display.hits(hits, explain=explain))


@click.command("list")
@click.option("--limit", type=click.IntRange(min=1), help="Default: 50, or all with --json.")
@options.filters
@options.in_team
@options.as_json
def list_entries(
    limit: int | None, selection: FilterOptions, in_team: str | None, as_json: bool
) -> None:
    """List entries, newest first."""
    cut = not (limit or as_json)
    with _open_memory(in_team) as memory:
        entries = memory.list(
            limit=_LISTED_BY_DEFAULT + 1 if cut else limit, **selection.resolved(memory)
        )
        if not entries and not as_json:
            _remark_nothing(memory, selection)
    _report_entries(as_json, entries[:_LISTED_BY_DEFAULT] if cut else entries)
    if cut and len(entries) > _LISTED_BY_DEFAULT:
        remark("There are more; --limit shows them.")


@click.command()
@click.argument("id")
@click.option("--history", is_flag=True, help="Show every version.")
@options.in_team
@options.as_json
def show(id: str, history: bool, in_team: str | None, as_json: bool) -> None:
    """Show one entry whole, or those in a blob of the archive. Any unique start of ID will do."""
    with _open_memory(in_team) as memory:
        if id.strip().lower().startswith(_CID_START):
            with offsite.archive_if_any(memory) as archive:
                if archive:
                    location, entries = archive.locate(id), archive.entries_in(id)
                    blob = {**vars(location), "entries": [entry.to_json() for entry in entries]}
                    text = f"{whereabouts(location)}\n\n{display.listing(entries)}"
                    return report(as_json, blob, text)
        entry = memory.get(id)
        data, more = entry.to_json(), [("team", entry.team)] if entry.team else []
        home = memory.homes[-1 if entry.scope == "me" else 0]
        with offsite.archive_if_any(home) as holder:
            if holder:
                data["cid"] = cid = holder.cid_of(entry.id)
                more.append(("archive", cid or "not there"))
        if (blob_ids := offsite.blob_ids(home, entry)) is not None:
            data["blob_ids"] = blob_ids
            more.append(("memwal", ", ".join(blob_ids) or "not there"))
        text = display.whole(entry, *more)
        if history:
            data["history"] = versions = memory.history(id)
            text += f"\n\n{display.history(versions)}"
    return report(as_json, data, text)


@click.command()
@click.option("--limit", type=click.IntRange(min=1), help="Default: 50, or all with --json.")
@options.filters
@options.in_team
@options.as_json
def activity(
    limit: int | None, selection: FilterOptions, in_team: str | None, as_json: bool
) -> None:
    """List who added, changed, retired or forgot what, newest first.

    --author, --agent, --session, --since and --until go by the action, and other filters by its
    entry.
    """
    cut = not (limit or as_json)
    with _open_memory(in_team) as memory:
        wanted = _LISTED_BY_DEFAULT + 1 if cut else limit
        events = memory.activity(limit=wanted, **selection.resolved(memory))
    shown = events[:_LISTED_BY_DEFAULT] if cut else events
    data = [event.to_json() for event in shown] if as_json else None
    report(as_json, data, lambda: retiring.activity(shown))
    if len(shown) < len(events):
        remark("There is more; --limit shows it.")
    elif not (events or as_json):
        remark("Nothing found.")


def _open_memory(team: str | None) -> AbstractContextManager[Memory]:
    return invocation.open_memory(hosts.agent_and_session()[0], team)


def _report_entries(as_json: bool, entries: Sequence[Entry]) -> None:
    data = [entry.to_json() for entry in entries] if as_json else None
    report(as_json, data, lambda: display.listing(entries))


def _remark_nothing(memory: Memory, selection: FilterOptions) -> None:
    given = selection.given
    names_one = given.get("namespace") or given.get("all_namespaces")
    repo = selection.resolved(memory).get("repo")
    if repo and (team := memory.repos.team_of(repo)) != memory.teams.here().name:
        remark(f"Nothing found; {repo} belongs to the team {team}, so add --in {team}.")
    elif selection.is_here_only and memory.list(limit=1, **given):
        remark("Nothing found here; --all-repos looks everywhere.")
    elif not names_one and _has_namespaced(memory, selection):
        remark("Nothing found outside namespaces; add --namespace NAME or --all-namespaces.")
    else:
        remark("Nothing found.")


def _has_namespaced(memory: Memory, selection: FilterOptions) -> bool:
    newest = memory.list(limit=1, **selection.resolved(memory) | Filters(all_namespaces=True))
    return any(entry.namespace for entry in newest)
