"""import and export."""

import sys

import click

from lorelog import Memory
from lorelog.exchange.importer import ImportReport
from lorelog_cli.commands import options
from lorelog_cli.commands.terminal import progress, report
from lorelog_cli.display.text import counted, plain

_PROBLEMS_SHOWN = 20


@click.command("import")
@click.argument("path")
@click.option("--team", is_flag=True, help="Share every entry with the team.")
@click.option("--dry-run", is_flag=True, help="Say what would happen, and store nothing.")
@options.as_json
def import_file(path: str, team: bool, dry_run: bool, as_json: bool) -> None:
    """Read entries from JSON Lines, or with - from standard input.

    Each line is an object in which only "text" is required. A bad line is reported and the rest go
    in. Importing a file again doubles nothing, and an export revives nothing forgotten since.
    """
    with Memory.open() as memory, progress("Importing"):
        result = memory.import_file(sys.stdin if path == "-" else path, team=team, dry_run=dry_run)
    report(as_json, result, _summary(result, dry_run))
    for problem in result.problems[:_PROBLEMS_SHOWN]:
        click.echo(plain(f"lorelog: {problem}"), err=True)
    if (more := len(result.problems) - _PROBLEMS_SHOWN) > 0:
        click.echo(f"lorelog: and {counted(more, 'more bad line')}; --json lists all", err=True)
    if result.problems:
        sys.exit(1)


@click.command()
@click.option("--format", "_format", type=click.Choice(["jsonl"]), default="jsonl")
@click.option("--json", "_json", is_flag=True, hidden=True)
def export(_format: str, _json: bool) -> None:
    """Print every entry as JSON Lines, oldest first."""
    with Memory.open() as memory:
        memory.export(sys.stdout)
    sys.stdout.flush()


def _summary(result: ImportReport, dry_run: bool) -> str:
    parts = [f"{'Would import' if dry_run else 'Imported'} {counted(result.imported, 'entry')}."]
    if result.duplicates:
        parts.append(f"Skipped {result.duplicates:,} already here.")
    if result.forgotten:
        parts.append(f"Skipped {result.forgotten:,} forgotten since the export.")
    if result.kept_personal:
        parts.append(f"Kept {result.kept_personal:,} personal that --team would have shared.")
    return " ".join(parts)
