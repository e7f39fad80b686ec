"""`python -m bench`: one command for each scenario. Each imports only what it needs."""

import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import click

from bench import results
from bench.cluster.command import command as cluster
from bench.cluster.frozen import command as frozen
from bench.documents import command as documents
from bench.edits import command as edits
from bench.git_storage import command as git_storage
from bench.growth import command as growth
from bench.hooks import command as hooks
from bench.interfaces.command import command as interfaces
from bench.locks import command as locks
from bench.loop_lag import command as loop_lag
from bench.namespaces import command as namespaces
from bench.readers import command as readers
from bench.search.command import command as searchable
from bench.search.langgraph_command import command as langgraph
from bench.spread.command import command as spread
from bench.sync.command import command as sync
from bench.upkeep.command import command as upkeep
from bench.vectors import command as vectors
from bench.windows import command as windows
from bench.workspace.command import command as workspace

_FOLDER = click.Path(file_okay=False, path_type=Path)
_COUNT = click.IntRange(min=1)


@click.group(
    commands=[
        sync,
        searchable,
        namespaces,
        langgraph,
        cluster,
        frozen,
        spread,
        interfaces,
        hooks,
        documents,
        git_storage,
        upkeep,
        loop_lag,
        readers,
        vectors,
        windows,
        locks,
        growth,
        edits,
        workspace,
    ],
    context_settings={"show_default": True},
)
def main() -> None:
    """Measure Lorelog beside other tools, in the same run."""


@main.command()
@click.option("--entries", type=click.IntRange(min=200), default=100_000)
@click.option("--queries", type=_COUNT, default=300, help="Distinct ones, for each kind of recall.")
@click.option("--cache", type=_FOLDER, help="Keep entries' vectors and Chroma's store here.")
@results.embedder_option
@results.output_option
def search(entries: int, queries: int, cache: Path | None, spec: str, output: Path) -> None:
    """Recall, with the query's embedding included, beside Chroma."""
    from bench.search import report
    from bench.search.contest import contest

    installed = results.installed({"lorelog", "chromadb"}, extra="bench-search")
    with results.scratch(output) as folder:
        cache = cache or folder / "cache"
        rounds = contest(installed, entries, queries, folder, cache, results.progress, spec)
    click.echo(f"\nRecall of the top ten among {entries:,} entries\n")
    click.echo(report.describe(rounds))
    results.finish(output, "search", {*installed, "onnxruntime"}, {entries: rounds})


@main.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def recall(arguments: tuple[str, ...]) -> None:
    """Score recall on the labelled data at a path."""
    os.execv(sys.executable, [sys.executable, "-m", "bench.recall", *arguments])


@main.command("all")
@click.option("--cache", type=_FOLDER, help="Keep entries' vectors and the peers' stores here.")
@click.option("--skip", multiple=True, metavar="SCENARIO", help="Leave this one out.")
@results.embedder_option
@results.output_option
@click.pass_context
def everything(
    context: click.Context, cache: Path | None, skip: tuple[str, ...], spec: str, output: Path
) -> None:
    """Every scenario that has a target, one after another, and then the targets.

    `--embedder` is for the scenarios that embed every entry, which takes the default model hours.
    Scratch homes go under `--output`, so put that on the disk that you want to judge. A scenario
    whose result is wrong says why and saves nothing.
    """
    folder = output / f"all-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    cached = ["--cache", str(cache)] if cache else []
    embedding = [*cached, "--embedder", spec]
    failed = [
        arguments[0]
        for arguments in (
            ["sync", "--repeat", "3"],
            ["sync", "--repeat", "1", "--entries", "1000000", "--only", "in bulk"],
            ["vectors", *embedding],
            ["edits"],
            ["search", *embedding],
            ["searchable", *embedding],
            ["cluster", "--idle-seconds", "60"],
            ["frozen"],
            ["workspace"],
            ["spread"],
            ["interfaces", *embedding],
            ["windows", *cached],
            ["locks", *cached],
            ["growth", *cached],
        )
        if arguments[0] not in skip
        and subprocess.call([sys.executable, "-m", "bench", *arguments, "--output", folder])
    ]
    context.invoke(targets, folder=folder)
    if failed:
        raise click.ClickException(f"these failed, and so are not judged: {', '.join(failed)}")


@main.command()
@click.argument("folder", type=_FOLDER)
def targets(folder: Path) -> None:
    """Judge the results in a folder against Lorelog's targets."""
    from bench import targets

    click.echo(f"\n{targets.describe(targets.targets(folder))}")


if __name__ == "__main__":
    main()
