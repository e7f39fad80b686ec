"""The command line of `searchable`. It imports the stores only when it runs."""

from pathlib import Path

import click

from bench import results


@click.command("searchable", context_settings={"show_default": True})
@click.option("--entries", type=click.IntRange(min=1), default=10_000)
@click.option("--writes", type=click.IntRange(min=1), default=200)
@click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep entries' vectors and the filled stores here.",
)
@results.embedder_option
@results.output_option
def command(entries: int, writes: int, cache: Path | None, spec: str, output: Path) -> None:
    """One remember until it is searchable by meaning, beside Chroma and mem0.

    All embed with the same model, inside the timing, and must then find every fact. Chroma is a
    persistent client, and mem0 has its local Qdrant and calls no language model. Lorelog's write is
    also signed, screened and flushed to disk.
    """
    from bench.search import report
    from bench.search.writes import time_writes

    installed = results.installed({"lorelog", "chromadb", "mem0ai"}, extra="bench-search")
    with results.scratch(output) as folder:
        cache = cache or folder / "cache"
        timed = time_writes(installed, entries, writes, folder, cache, results.progress, spec)
    click.echo(f"\nOne remember until it is searchable by meaning, among {entries:,} entries\n")
    click.echo(report.describe_writes(timed))
    results.finish(output, "searchable", {*installed, "onnxruntime"}, {entries: timed})
