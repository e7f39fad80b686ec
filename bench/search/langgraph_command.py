"""The command line of `langgraph`. It imports the stores only when it runs."""

import sqlite3
from pathlib import Path
from statistics import median

import click

from bench import results

_COUNT = click.IntRange(min=1)


@click.command("langgraph", context_settings={"show_default": True})
@click.option("--items", type=click.IntRange(min=200), default=100_000)
@click.option("--namespaces", "layouts", type=_COUNT, multiple=True, default=[1, 1_000])
@click.option("--calls", type=click.IntRange(2, 98), default=60, help="Of each kind.")
@click.option(
    "--cache", type=click.Path(file_okay=False, path_type=Path), help="Keep the vectors here."
)
@results.embedder_option
@results.output_option
def command(
    items: int, layouts: list[int], calls: int, cache: Path | None, spec: str, output: Path
) -> None:
    """The LangGraph store's search, get and put, beside LangGraph's own SQLite store.

    Both embed with the same model, inside the timing, and each search is in one namespace. Lorelog
    leaves the embedding to the next search, so compare "put, then search" and not only "put". It
    also keeps which items match its recent filters, so the median is of filters that it has seen
    and the 95th percentile shows a new one. The SQLite store has its default settings, and needs a
    Python whose `sqlite3` can load extensions.
    """
    from bench.search.langgraph_stores import PEER, contest

    installed = results.installed({"lorelog", PEER}, extra="bench-search")
    if PEER in installed and not hasattr(sqlite3.Connection, "enable_load_extension"):
        raise click.ClickException(f"{PEER} needs a Python whose sqlite3 can load extensions")
    figures = {}
    with results.scratch(output) as folder:
        for n in layouts:
            kept = cache or folder / "cache"
            figures[n] = contest(installed, items, n, calls, folder / str(n), kept, spec)
    rows = [["Namespaces", "Call", "Store", "Median, ms", "p95, ms", "Over Lorelog's", "Found"]]
    for n, rounds in figures.items():
        ours = {one.call: median(one.seconds) for one in rounds if one.store == "lorelog"}
        for one in rounds:
            middle, slow = median(one.seconds), results.percentile(one.seconds, 95)
            shown = (1e3 * middle, 1e3 * slow, middle / ours[one.call], one.found)
            rows.append([f"{n:,}", one.call, one.store, *map(results.figure, shown)])
    click.echo(f"\nAmong {items:,} items\n\n{results.table(rows)}")
    results.finish(output, "langgraph", {*installed, "onnxruntime"}, {items: figures})
