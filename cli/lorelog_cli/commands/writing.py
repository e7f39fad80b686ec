"""remember, edit, share and forget."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from lorelog import Changes, Details, Entry, Forgotten, Memory
from lorelog_cli import hosts, invocation, memwal
from lorelog_cli.commands import options
from lorelog_cli.commands.options import FilterOptions
from lorelog_cli.commands.terminal import confirm, preview, remark, report, text_from
from lorelog_cli.display import archive, drafts, retiring, teams
from lorelog_cli.display import entries as display
from lorelog_cli.display.erasure import erasure_notice
from lorelog_cli.display.text import counted, short
from lorelog_replication import offsite

if TYPE_CHECKING:
    from lorelog.drafts.draft import Draft

_tags = click.option(
    "--tag", "tags", multiple=True, callback=options.split_tags, help="Add a tag. Can be repeated."
)
_meta = click.option("--meta", multiple=True, metavar="KEY=VALUE", help="Can be repeated.")
_paths = click.option(
    "--path", "paths", multiple=True, help="Tie it to a file or a pattern. Can be repeated."
)
_expires = click.option("--expires", metavar="WHEN", help="Hide it after a date, or a span: 30d.")


@click.command()
@click.argument("text")
@click.option("--team", is_flag=True, help="Share it with the team. It is personal otherwise.")
@click.option("--replaces", multiple=True, metavar="ID", help="Retire that entry for this one.")
@_tags
@_meta
@_paths
@click.option("--repo", help="The repository that it is about. Default: the current one.")
@click.option("--global", "everywhere", is_flag=True, help="It is about no one repository.")
@click.option("--namespace", help="Keep it in this namespace.")
@click.option("--pin", is_flag=True, help="Mark it as important.")
@_expires
@click.option("--agent", help="The agent that writes. Default: the one whose shell this is.")
@click.option("--session", help="The session that it comes from.")
@options.in_team
@options.as_json
def remember(
    *,
    text: str,
    team: bool,
    replaces: tuple[str, ...],
    tags: tuple[str, ...],
    meta: tuple[str, ...],
    paths: tuple[str, ...],
    repo: str | None,
    everywhere: bool,
    namespace: str | None,
    pin: bool,
    expires: str | None,
    agent: str | None,
    session: str | None,
    in_team: str | None,
    as_json: bool,
) -> None:
    """Store a fact. With - for TEXT it is read from standard input.

    \b
      lorelog remember "We deploy on Tuesdays" --team --tag ops
      lorelog remember "We deploy daily" --team --replaces 3fa9c2
    """
    options.refuse_both(("--repo", repo), ("--global", everywhere))
    host, host_session = hosts.agent_and_session()
    with invocation.open_memory(agent or host, in_team) as memory:
        details = Details(
            scope="team" if team else "me",
            tags=tags,
            metadata=options.metadata_from(meta),
            paths=[memory.path_meant(path) for path in paths],
            namespace=namespace,
            pinned=pin,
            expires_at=expires,
            agent=agent or host,
            session=session or host_session,
        )
        here = None if repo or everywhere else memory.repos.here()
        if repo or everywhere or not replaces:  # A replacement goes where the old entry was.
            details["repo"] = memory.repos.meant(repo) if repo else here
        saved = memory.caller.remember(text_from(text), replaces=replaces, **details)
        if isinstance(saved, Entry):
            _report_remembered(memory, saved, replaces, pin, as_json)
        else:
            _report_request(as_json, saved)


@click.command()
@click.argument("id")
@click.argument("text", required=False)
@_tags
@click.option(
    "--untag",
    multiple=True,
    callback=options.split_tags,
    metavar="TAG",
    help="Remove a tag. Can be repeated.",
)
@_meta
@click.option("--unmeta", multiple=True, metavar="KEY", help="Remove a metadata key.")
@_paths
@click.option("--unpath", multiple=True, metavar="PATH", help="Remove a path that --path gave.")
@click.option("--pin/--unpin", default=None)
@click.option("--expires", metavar="WHEN", help="A date, a span such as 30d, or never.")
@click.option("--repo", help="Move it to this repository.")
@click.option("--global", "everywhere", is_flag=True, help="Make it about no one repository.")
@options.in_team
@options.as_json
def edit(
    *,
    id: str,
    text: str | None,
    tags: tuple[str, ...],
    untag: tuple[str, ...],
    meta: tuple[str, ...],
    unmeta: tuple[str, ...],
    paths: tuple[str, ...],
    unpath: tuple[str, ...],
    pin: bool | None,
    expires: str | None,
    repo: str | None,
    everywhere: bool,
    in_team: str | None,
    as_json: bool,
) -> None:
    """Correct an entry. It keeps its id, and its earlier versions stay in its history.

    \b
      lorelog edit 3fa9c2 "We deploy on Wednesdays" --untag draft
    """
    options.refuse_both(("--repo", repo is not None), ("--global", everywhere))
    moves = everywhere or repo is not None
    others = (tags, untag, meta, unmeta, paths, unpath, moves)
    if (text, pin, expires) == (None, None, None) and not any(others):
        raise click.UsageError("give a new text, or something else to change")
    agent, session = hosts.agent_and_session()
    metadata = {**dict.fromkeys(unmeta), **options.metadata_from(meta)}
    changes = Changes(
        tags=tags, untag=untag, metadata=metadata, pinned=pin, agent=agent, session=session
    )
    if expires is not None:
        changes["expires_at"] = expires
    with invocation.open_memory(agent, in_team) as memory:
        text = text and text_from(text)
        changes["paths"] = [memory.path_meant(path) for path in paths]
        changes["unpath"] = [memory.path_meant(path) for path in unpath]
        if moves:
            changes["repo"] = None if repo is None else memory.repos.meant(repo)
        if request := memory.caller.edit(id, text, **changes).request:
            return _report_request(as_json, request)
        entry = memory.get(id)
    return report(as_json, entry.to_json(), f"Edited {short(entry.id)}{teams.in_team([entry])}.")


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@options.filters
@options.yes
@options.in_team
@options.as_json
def share(
    ids: tuple[str, ...], selection: FilterOptions, yes: bool, in_team: str | None, as_json: bool
) -> None:
    """Turn personal entries into team entries, by id or by filter.

    \b
      lorelog share 3fa9c2
      lorelog share --tag ops
    """
    options.refuse_both(("ids", ids), ("filters", selection.given))
    with invocation.open_memory(team=in_team) as memory:
        if not ids:
            matching = memory.unshared(memory.matching(**selection.resolved(memory)))
            if matching and not yes:
                preview(matching, as_json)
                confirm(f"share {counted(len(matching), 'entry')} with the team", yes)
            ids = tuple(entry.id for entry in matching)
        shared = list({entry.id: entry for entry in memory.share(*ids)}.values())
    as_ids = f" as {short(shared[0].id)}" if len(shared) == 1 else ""
    text = f"Shared {counted(len(shared), 'entry')} with {teams.the_team(shared)}{as_ids}."
    report(as_json, [entry.to_json() for entry in shared], text)


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@options.filters
@options.yes
@options.in_team
@options.as_json
def forget(
    ids: tuple[str, ...], selection: FilterOptions, yes: bool, in_team: str | None, as_json: bool
) -> None:
    """Erase entries, here at once and on every device as it syncs. There is no undo.

    For a fact that is merely out of date, use `retire`.
    It asks first if you give a filter, or if a teammate wrote one of the entries.

    \b
      lorelog forget 3fa9c2
      lorelog forget --tag scratch --until 30d
    """
    options.refuse_both(("ids", ids), ("filters", selection.given))
    if not ids:  # Refuse an agent before it is shown the entries and asked to confirm.
        hosts.require_person("forget in bulk")
    agent, session = hosts.agent_and_session()
    with invocation.open_memory(agent, in_team) as memory:
        if ids:
            if theirs := memory.caller.check_forget(*ids):
                _confirm_forget([], theirs, yes, as_json)
            matching = [*map(memory.get, ids)] if len(memory.teams.list()) > 1 else []
            outcome = memory.caller.forget(*ids, agent=agent, session=session)
            if outcome.request:
                return _report_request(as_json, outcome.request)
            gone = Forgotten(outcome.done, memory.erasure_pending, memory.unchecked_files)
        else:
            filters = selection.resolved(memory)
            matching = memory.matching(**filters)
            if matching:
                _confirm_forget(matching, memory.check_forget(**filters), yes, as_json)
            gone = memory.forget_matching(among=[entry.id for entry in matching], **filters)
            here = filters.get("repos")
            if here and any(e.repo not in here for e in memory.matching(**selection.given)):
                remark("Other repositories have matching entries; --all-repos includes them.")
        archived = offsite.erase_from_archives(memory.homes) if gone else None
        remaining = memwal.may_remain(memory, gone.ids)
    data = {"forgotten": len(gone), "ids": gone.ids, "erasure_pending": gone.erasure_pending}
    text = f"Forgot {counted(len(gone), 'entry')}{teams.in_team(matching)}."
    if team := next((entry.team for entry in matching if entry.team), None):
        data["team"] = team
    if archived:
        data["archive"] = {"erased": archived[0], "may_remain": archived[1]}
        text += f" {archive.forgetting(*archived)}"
    if remaining:
        data["memwal"] = {"may_remain": remaining}
        text += f" {remaining}"
    if gone.unchecked_files:
        data["unchecked_files"] = gone.unchecked_files
    if gone.erasure_pending:
        remark(erasure_notice(gone.unchecked_files))
    return report(as_json, data, text)


def _report_remembered(
    memory: Memory, saved: Entry, replaces: Sequence[str], pin: bool, as_json: bool
) -> None:
    data, lines = saved.to_json(), [display.remembered(saved)]
    if replaced := [memory.get(id) for id in replaces]:
        lines.append(retiring.retired(replaced))
        data["replaces"] = [entry.id for entry in replaced]
    if pin and not saved.pinned:
        lines.append(retiring.pin_waits(saved))
    # Loading the model would take longer than all the rest, so only the service looks.
    related = memory.related(saved) if invocation.current.get() else []
    if related := [entry for entry in related if entry not in replaced]:
        data["related"] = [entry.to_json() for entry in related]
        lines.append(retiring.related(saved, related))
    report(as_json, data, "\n".join(lines))


def _report_request(as_json: bool, request: Draft | None) -> None:
    report(as_json, {"requested": request and request.id}, drafts.waiting(request))


def _confirm_forget(
    matching: Sequence[Entry], theirs: Sequence[Entry], yes: bool, as_json: bool
) -> None:
    """`matching` is what a filter chose, if one did. `theirs` are the entries by teammates."""
    if yes:
        return
    action = f"erase {counted(len(matching or theirs), 'entry')} for good"
    preview(matching, as_json)
    if theirs:
        if matching:
            click.echo("\nWritten by teammates:", err=as_json)
        preview(theirs, as_json)
        authors = ", ".join(sorted({entry.author for entry in theirs}))
        some = f"{len(theirs):,} of them " if matching else ""
        action += f", {some}written by {authors}"
    confirm(action, yes)
