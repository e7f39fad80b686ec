"""The command line of `workspace`."""

import os
from pathlib import Path

import click

from bench import results


@click.command("workspace", context_settings={"show_default": True})
@click.option("--devices", type=click.IntRange(min=1), default=200)
@click.option("--facts", type=click.IntRange(1, 50_000), default=5_000)
@click.option("--embedder", type=click.Choice(["local", "keyword"]), default="local")
@results.output_option
def command(devices: int, facts: int, embedder: str, output: Path) -> None:
    """A workspace extracts facts, and answers recalls while it holds many devices."""
    from bench.workspace.scenario import scenario

    os.environ["LORELOG_MDNS"] = "off"
    with results.scratch(output) as folder:
        figures = scenario(folder, devices, facts, embedder)
    rows = [[measure, results.figure(value)] for measure, value in figures.items()]
    click.echo(f"\nA workspace with {devices:,} devices and {facts:,} facts\n")
    click.echo(results.table([["Measure", "Value"], *rows]))
    results.finish(output, "workspace", {"lorelog"}, figures)
