"""sessions."""

import click

from lorelog import Memory, lessons
from lorelog.workspace.membership import WorkspaceMembership
from lorelog.workspace.uploads import Mode
from lorelog_cli.commands import each_team, options, settings
from lorelog_cli.commands.terminal import remark, report
from lorelog_cli.display import agents as display
from lorelog_cli.display import drafts
from lorelog_cli.display.text import counted
from lorelog_cli.display.workspace import UPLOADS

_LISTED_BY_DEFAULT = 30


@click.group()
def sessions() -> None:
    """See, learn from and erase what agents did on this computer."""


@sessions.command("list")
@click.option("--limit", type=click.IntRange(min=1), help="Default: 30, or all with --json.")
@options.as_json
def list_sessions(limit: int | None, as_json: bool) -> None:
    """List captured sessions, the latest first."""
    with Memory.open() as memory:
        found = memory.sessions.latest(limit or (None if as_json else _LISTED_BY_DEFAULT))
    report(as_json, found, "\n".join(map(display.session, found)) or "No session is captured.")


@sessions.command()
@click.argument("id")
@options.as_json
def show(id: str, as_json: bool) -> None:
    """Show a session's prompts, tool calls and replies, and the facts that it was given."""
    with Memory.open() as memory:
        session, events = memory.sessions.get(id)
        given = memory.sessions.deliveries(session.id)
    text = "\n".join([display.session(session), *display.timeline(events, given)])
    report(as_json, {**vars(session), "events": events, "given": given}, text)


@sessions.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@options.yes
@options.as_json
def forget(ids: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Erase sessions. The entries that were saved in them stay."""
    with Memory.open() as memory:
        gone = memory.sessions.forget(*ids)
    report(
        as_json, {"forgotten": len(gone), "ids": gone}, f"Forgot {counted(len(gone), 'session')}."
    )


@sessions.command()
@options.as_json
def evaluate(as_json: bool) -> None:
    """Look across your sessions for lessons, and leave them as drafts.

    A lesson is a correction that you keep repeating, or a command that fails and the one that then
    works. Nothing is uploaded.
    """
    with Memory.open() as memory:
        made = lessons.evaluate(memory)
    data = [draft.to_json() for draft in made]
    report(as_json, data, "\n".join(map(drafts.card, made)) or "No new lesson was found.")
    if made and not as_json:
        remark("Decide with `lorelog approve ID [--team]` or `lorelog dismiss ID`.")


@sessions.command()
@click.argument("switch", type=click.Choice(["on", "off"]))
@options.as_json
def turns(switch: str, as_json: bool) -> None:
    """Start or stop recording prompts and replies, and recalling those that are stored."""
    settings.store("turns", switch)
    is_on = switch == "on"
    text = (
        f"Prompts and replies are {'recorded and' if is_on else 'neither recorded nor'} recalled."
    )
    report(as_json, {"turns": is_on}, text)


@sessions.command()
@click.argument("mode", type=click.Choice(list(UPLOADS)), required=False)
@options.yes
@each_team.choice
@options.as_json
def upload(mode: Mode | None, yes: bool, as_json: bool) -> None:
    """Show or choose what the workspace gets of the sessions that finish from now on.

    It never gets prompts, replies, file contents, diffs or output.
    """
    with each_team.open_chosen() as memory:
        uploads = WorkspaceMembership(memory).uploads
        if mode and (mode != "off" or uploads.mode):
            uploads.set_mode(mode)
        mode = uploads.mode or "off"
    report(as_json, {"upload": mode}, f"The workspace gets {UPLOADS[mode]}.")
