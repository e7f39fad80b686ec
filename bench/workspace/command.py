"""The command line of `workspace`."""

import os
from pathlib import Path

import click

from bench import results


@click.command("workspace", context_settings={"show_default": True})
@click.option("--devices", "sizes", type=click.IntRange(min=1), multiple=True, default=(20, 200))
@click.option("--facts", type=click.IntRange(1, 50_000), default=5_000)
@click.option("--embedder", type=click.Choice(["local", "keyword"]), default="local")
@results.output_option
def command(sizes: tuple[int, ...], facts: int, embedder: str, output: Path) -> None:
    """A workspace extracts facts, and answers recalls while it holds many devices.

    For each number of devices, a real workspace runs on loopback. All its devices open their homes,
    connect and catch up at once, which is timed until each has shown a fact that was posted last.
    They have their own homes, keys and connections, but all share the workspace's cores, so the
    time is the total work. Ten share a process, which checks the roster's credentials only once.
    Two hundred need about 4 GB.
    """
    from bench.workspace.scenario import scenario

    os.environ["LORELOG_MDNS"] = "off"
    with results.scratch(output) as folder:
        figures = {size: scenario(folder / str(size), size, facts, embedder) for size in sizes}
    columns = figures.values()
    rows = [[name, *(results.figure(one[name]) for one in columns)] for name in figures[sizes[0]]]
    click.echo(f"\nA workspace with {facts:,} facts\n")
    click.echo(results.table([["Devices", *map(str, figures)], *rows]))
    results.finish(output, "workspace", {"lorelog"}, figures)
