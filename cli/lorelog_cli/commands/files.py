"""import and export."""

import io
import sys
from typing import TextIO

import click

from lorelog import InvalidInputError
from lorelog.import_export.detect import FORMATS
from lorelog.import_export.exporter import WRITERS
from lorelog.import_export.importer import ImportReport
from lorelog_cli import hosts, invocation
from lorelog_cli.commands import options
from lorelog_cli.commands.terminal import progress, remark, report
from lorelog_cli.display.text import counted, plain

_PROBLEMS_SHOWN = 20


@click.command("import")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option(
    "--exclude",
    multiple=True,
    metavar="PATTERN",
    help="Leave out files and folders with this name or path, as in 'drafts/*'. Repeatable.",
)
@click.option("--team", is_flag=True, help="Share the entries with the team.")
@click.option("--dry-run", is_flag=True, help="Say what would happen, and store nothing.")
@click.option(
    "--format",
    type=click.Choice(FORMATS, case_sensitive=False),
    metavar="NAME",
    help=f"In place of the one that is recognised: {', '.join(FORMATS)}.",
)
@click.option("--repo", help="The repository of entries that name none.")
@click.option(
    "--include-forgotten", is_flag=True, help="Also import rows that were taken for forgotten ones."
)
@options.in_team
@options.as_json
def import_file(
    paths: tuple[str, ...],
    exclude: tuple[str, ...],
    team: bool,
    dry_run: bool,
    format: str | None,
    repo: str | None,
    include_forgotten: bool,
    in_team: str | None,
    as_json: bool,
) -> None:
    """Bring in memories from files, folders, or with - standard input.

    It reads other memory tools' files, our own exports, Markdown, CSV and plain lines. A bad row is
    reported and the rest go in. Importing again doubles nothing, skips what was forgotten since,
    and retires what the file no longer says.

    \b
      lorelog import memories.json --dry-run
      lorelog import decisions.md --team
      lorelog import notes/ todo.md --exclude drafts
    """
    with invocation.open_memory(team=in_team) as memory, progress("Importing") as advance:
        result = memory.import_file(
            [_standard_input() if path == "-" else path for path in paths],
            exclude=exclude,
            include_forgotten=include_forgotten,
            team=team,
            dry_run=dry_run,
            format=format,
            repo=repo and memory.repos.meant(repo),
            current_repo=memory.repos.here(),
            progress=advance,
        )
    report(as_json, result, _summary(result, dry_run))
    for text in result.remarks:
        remark(text)
    for problem in result.problems[:_PROBLEMS_SHOWN]:
        click.echo(plain(f"lorelog: {problem}", one_line=True), err=True)
    if (more := len(result.problems) - _PROBLEMS_SHOWN) > 0:
        click.echo(f"lorelog: and {counted(more, 'more bad line')}; --json lists all", err=True)
    if result.problems:
        sys.exit(1)


@click.command()
@click.option("--format", type=click.Choice(list(WRITERS), case_sensitive=False), default="jsonl")
@options.in_team
@click.option("--json", "_json", is_flag=True, hidden=True)
def export(format: str, in_team: str | None, _json: bool) -> None:
    """Print every entry, oldest first, as JSON Lines, Markdown or CSV."""
    with invocation.open_memory(hosts.agent_and_session()[0], in_team) as memory:
        memory.export(sys.stdout, format)
    sys.stdout.flush()


def _standard_input() -> TextIO:
    if sys.stdin is None:
        raise InvalidInputError("standard input is closed; name a file")
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(newline="")  # A CSV cell may hold any kind of line end.
    return sys.stdin


def _summary(result: ImportReport, dry_run: bool) -> str:
    verb, formats = "Would import" if dry_run else "Imported", ", ".join(result.formats)
    parts = [f"{verb} {counted(result.imported, 'entry')}{formats and f' ({formats})'}."]
    if result.team:
        parts.append(f"They are for the team {result.team}.")
    if len(result.repos) == 1:
        ((repo, count),) = result.repos.items()
        parts.append(f"Filed {count:,} under {repo}.")
    if result.duplicates:
        parts.append(f"Skipped {result.duplicates:,} already here.")
    if result.retired:
        verb = "Would retire" if dry_run else "Retired"
        parts.append(f"{verb} {result.retired:,} that the source no longer says.")
    if result.forgotten:
        parts.append(f"Skipped {result.forgotten:,} forgotten since.")
    if result.maybe_forgotten:
        parts.append(
            f"{result.maybe_forgotten:,} had no id and may bring back what was forgotten; "
            "forget those again, and remove them from the source."
        )
    for reason, count in result.left_out.items():
        parts.append(f"Skipped {count:,} that the source marks as {reason}.")
    if result.kept_personal:
        parts.append(f"Kept {result.kept_personal:,} personal that --team would have shared.")
    if result.kept_private:
        parts.append(f"Kept {result.kept_private:,} personal, as in the source.")
    return " ".join(parts)
