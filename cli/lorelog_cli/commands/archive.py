"""archive and restore."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from lorelog import ArchiveError
from lorelog_cli.archiving import exposure, service_warning
from lorelog_cli.commands import each_team, options
from lorelog_cli.commands.terminal import confirm, key_from, progress, remark, report
from lorelog_cli.display import archive as display
from lorelog_cli.display.text import counted

if TYPE_CHECKING:  # The archive is slow to import, and `--help` loads this module.
    from lorelog_replication.archive import Archive
    from lorelog_replication.archive.reports import ArchiveStatus

_include_me = click.option(
    "--include-me", is_flag=True, help="Also keep personal entries there, encrypted for you alone."
)


@click.group()
def archive() -> None:
    """Keep the memory on a storage, encrypted: a backup, and a way to sync without meeting.

    \b
      lorelog archive add git
      lorelog archive add /mnt/team/lorelog
      lorelog archive add s3://BUCKET/PREFIX --include-me
    """


@archive.command()
@click.argument("storage")
@_include_me
@options.yes
@options.in_team
@options.as_json
def add(storage: str, include_me: bool, yes: bool, in_team: str | None, as_json: bool) -> None:
    """Start archiving to git, a folder, s3://BUCKET/PREFIX, filecoin or walrus.

    `git` is this repository's remote, and git+URL is any other. No branch or tag is touched.

    \b
      lorelog archive add git
      lorelog archive add ~/Dropbox/lorelog --include-me
    """
    # Adding it again does not take back an earlier consent.
    with _opened(in_team, storage, include_me or None) as opened:
        with progress("Archiving") as advance:
            opened.add()
            done = opened.flush(advance)
        state, warning = _report_status(opened, as_json), service_warning(opened.memory)
    for line in filter(None, (exposure(state.storage), warning)):
        remark(line)
    if as_json and state.recovery_key_unsaved:
        remark(display.SAVE_RECOVERY_KEY)
    _fail_on(done.problems)


@archive.command()
@options.yes
@options.in_team
@options.as_json
def remove(yes: bool, in_team: str | None, as_json: bool) -> None:
    """Stop using the archive on this computer. Nothing is deleted from the storage."""
    from lorelog_replication.archive import Archive

    with options.open_team(in_team) as memory:
        name = Archive.remove(memory)
    report(as_json, {"removed": name}, f"No longer using {name}.")
    remark("What is there stays, and what you forget from now on does not reach it from here.")


@archive.command()
@options.in_team
@options.as_json
def flush(in_team: str | None, as_json: bool) -> None:
    """Write all that is pending now, and erase what has been forgotten."""
    with _opened(in_team) as opened, progress("Archiving") as advance:
        done = opened.flush(advance)
    report(as_json, done, display.report(done))
    _fail_on(done.problems)


@archive.command()
@options.in_team
@options.as_json
def pull(in_team: str | None, as_json: bool) -> None:
    """Take in what other devices have flushed."""
    with _opened(in_team) as opened, progress("Pulling") as advance:
        done = opened.pull(advance)
    report(as_json, done, f"Received {counted(done.received, 'operation')}.")
    _fail_on(done.problems)


@archive.command()
@click.option("--vectors", is_flag=True, help="Keep the vectors too, so a restore need not embed.")
@options.in_team
@options.as_json
def snapshot(vectors: bool, in_team: str | None, as_json: bool) -> None:
    """Print one CID for all that you have archived."""
    with _opened(in_team) as opened, progress("Making a snapshot") as advance:
        made = opened.snapshot(vectors=vectors, progress=advance)
    report(as_json, made, made.cid)
    remark(display.snapshot(made))
    _fail_on(made.problems)


@archive.command()
@options.in_team
@options.as_json
def verify(in_team: str | None, as_json: bool) -> None:
    """Fetch and check every blob, and your newest snapshot."""
    with _opened(in_team) as opened, progress("Verifying") as advance:
        found, blobs = opened.verify(advance).problems, opened.status().blobs
    text = "" if found else f"Every hash, link and signature in {counted(blobs, 'blob')} is right."
    report(as_json, {"ok": not found, "blobs": blobs, "problems": found}, text)
    _fail_on(found)


@archive.command()
@options.in_team
@options.as_json
def status(in_team: str | None, as_json: bool) -> None:
    """Show what is archived and what is pending. It makes no request."""
    with _opened(in_team) as opened:
        _report_status(opened, as_json)


def _report_status(opened: Archive, as_json: bool) -> ArchiveStatus:
    state = opened.status()
    report(as_json, state, display.status(state, is_first_team=opened.memory.teams.here().is_first))
    return state


@click.command()
@click.argument("key")
@click.option("--from", "storage", required=True, metavar="STORAGE", help="Where the archive is.")
@click.option("--snapshot", metavar="CID", help="Insist on all that this snapshot names.")
@_include_me
@options.yes
@options.in_team
@each_team.as_team
@options.as_json
def restore(
    key: str,
    storage: str,
    snapshot: str | None,
    include_me: bool,
    yes: bool,
    in_team: str | None,
    as_team: str | None,
    as_json: bool,
) -> None:
    """Make this computer yours with your recovery key, and bring everything back.

    With - for KEY you type it or pipe it in. What this computer has already stays.

    \b
      lorelog restore - --from s3://BUCKET/PREFIX
    """
    from lorelog.workspace.membership import WorkspaceMembership
    from lorelog_replication import archive as archiving

    key = key_from(key) or ""
    with each_team.to_restore(in_team, as_team) as memory:
        if archiving.would_change_hands(memory, key):
            confirm("give this computer's personal entries to that key's person", yes)
        with progress("Restoring") as advance:
            done = archiving.restore(
                memory, key, storage, snapshot=snapshot, include_me=include_me, progress=advance
            )
            state = memory.status()
        must_sign_in, warning = WorkspaceMembership(memory).must_sign_in(), service_warning(memory)
    report(as_json, {**vars(done), "entries": state.entries}, display.restored(done, state.entries))
    if state.wanted:
        remark(display.textless(state.wanted))
    if state.awaiting_review:
        remark(f"Waiting for `lorelog review`: {counted(state.awaiting_review, 'operation')}.")
    if must_sign_in:
        remark("The workspace's entries come once you run `lorelog login`.")
    if warning:
        remark(warning)
    remark("If a computer of yours is lost, run `lorelog remove DEVICE --recovery-key -`.")
    _fail_on(done.problems)


@contextmanager
def _opened(
    team: str | None, storage: str | None = None, include_me: bool | None = None
) -> Iterator[Archive]:
    from lorelog_replication.archive import Archive

    with (
        options.open_team(team) as memory,
        Archive.open(memory, storage, include_me=include_me) as opened,
    ):
        yield opened
        memory.catch_up()  # Index what arrived now, so that the next recall is quick.


def _fail_on(problems: Sequence[str]) -> None:
    for problem in problems[1:]:
        remark(problem)
    if problems:
        raise ArchiveError(problems[0])
