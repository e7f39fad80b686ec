"""The command line of `interfaces`. It imports Lorelog only when it runs."""

from pathlib import Path

import click

from bench import results


@click.command("interfaces", context_settings={"show_default": True})
@click.option(
    "--entries", type=click.IntRange(min=1_000), multiple=True, default=(1_000, 100_000, 1_000_000)
)
@click.option("--repeat", type=click.IntRange(min=1), default=15)
@results.output_option
def command(entries: tuple[int, ...], repeat: int, output: Path) -> None:
    """Every feature through the library, CLI, hooks, MCP, web page and archive."""
    from bench.interfaces.scenario import describe, measure, plot

    figures = {}
    for count in entries:
        with results.scratch(output) as folder:
            figures[count] = measure(count, repeat, folder, results.progress)
    click.echo(f"\n{describe(figures)}")
    results.finish(output, "interfaces", {"lorelog"}, figures, lambda stem: plot(figures, stem))
