"""reader-key."""

import click

from lorelog import ArchiveError
from lorelog_cli.commands import options
from lorelog_cli.commands.terminal import progress, remark, report
from lorelog_cli.display import readers as display
from lorelog_replication import offsite


@click.group("reader-key")
def reader_key() -> None:
    """Let a CI job or a cloud agent read the team's memory, without joining."""


@reader_key.command()
@click.argument("name")
@options.in_team
@options.yes
@options.as_json
def create(name: str, in_team: str | None, yes: bool, as_json: bool) -> None:
    """Make a key that reads the team's entries from the archive, and print it once."""
    from lorelog_replication import create_reader_key

    with options.open_team(in_team) as memory, progress("Embedding") as advance:
        made = create_reader_key(memory, name, advance)
    report(as_json, {"name": name.strip(), **made._asdict()}, made.key)
    for problem in made.problems:
        remark(f"Note: {problem}.")
    remark(
        f"Keep it as the secret LORELOG_READER_KEY, where there is access to {made.storage}. "
        "It cannot be shown again."
    )


@reader_key.command("list")
@click.option("--all", "revoked", is_flag=True, help="Include those that were revoked.")
@options.in_team
@options.as_json
def list_keys(revoked: bool, in_team: str | None, as_json: bool) -> None:
    """List the reader keys, and who made each."""
    with options.open_team(in_team) as memory:
        readers = memory.network.readers(revoked=revoked)
    report(as_json, readers, display.readers(readers) or "There are no reader keys.")


@reader_key.command()
@click.argument("name")
@options.in_team
@options.yes
@options.as_json
def revoke(name: str, in_team: str | None, yes: bool, as_json: bool) -> None:
    """End a reader key. It gets nothing that a member writes after hearing of this."""
    with options.open_team(in_team) as memory:
        offsite.pull_briefly(memory)
        reader = memory.network.revoke_reader(name)
        report(as_json, reader, f"Revoked the reader key {reader.name}.")
        try:
            offsite.flush_briefly(memory)
        except ArchiveError as error:
            remark(f"The others have not heard yet: {error}. Run `lorelog sync` when you can.")
