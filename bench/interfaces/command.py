"""The command line of `interfaces`. It imports Lorelog only when it runs."""

from functools import partial
from pathlib import Path

import click

from bench import results


@click.command("interfaces", context_settings={"show_default": True})
@click.option(
    "--entries", type=click.IntRange(min=1_000), multiple=True, default=(1_000, 100_000, 1_000_000)
)
@click.option("--repeat", type=click.IntRange(min=1), default=15)
@click.option("--only-upkeep", is_flag=True, help="Leave out the part that embeds every entry.")
@click.option(
    "--cache", type=click.Path(file_okay=False, path_type=Path), help="For upkeep's home."
)
@results.embedder_option
@results.output_option
def command(
    entries: tuple[int, ...],
    repeat: int,
    only_upkeep: bool,
    cache: Path | None,
    spec: str,
    output: Path,
) -> None:
    """Every feature through the library, CLI, hooks, MCP, web page and archive.

    The first part embeds every entry, which takes the default model half an hour for 100,000.
    The second is upkeep: replacing, retiring, filters, documents, `tidy` and `repair`. It has the
    default model, in a home with vectors made as for `hooks`. It takes at most five turns, and one
    for `tidy` and `repair`. A home of over 100,000 entries has only the first part, by keyword.

    Quick features give their median, and work on the whole home is timed once. Hooks and commands
    are whole processes, and hooks run with `unasked` off, since `hooks` times that. The page's
    calls are over HTTP with no browser, and the archive is a local folder.
    """
    from bench.interfaces.scenario import describe, measure, measure_upkeep, plot

    figures = {}
    for count in entries:
        with results.scratch(output) as folder:
            first = [] if only_upkeep else measure(count, repeat, folder, results.progress, spec)
            results.progress(f"{count:,} entries: upkeep")
            figures[count] = first + measure_upkeep(
                count, repeat, folder, cache or folder / "cache"
            )
    click.echo(f"\n{describe(figures)}")
    draw = None if only_upkeep else partial(plot, figures)
    results.finish(output, "interfaces", {"lorelog"}, figures, draw)
