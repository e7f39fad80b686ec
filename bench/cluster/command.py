"""The command line of `cluster`. It imports Lorelog only when it runs."""

from pathlib import Path
from typing import Any

import click

from bench import results
from bench.cluster import report
from bench.cluster.figures import Plan

_COUNT = click.IntRange(min=1)


@click.command("cluster", context_settings={"show_default": True})
@click.option("--nodes", "sizes", type=click.IntRange(2, 64), multiple=True, default=Plan.sizes)
@click.option("--entries", type=_COUNT, default=Plan.entries, help="Held before the last joins.")
@click.option("--writes", type=_COUNT, default=Plan.writes, help="Timed one at a time.")
@click.option("--forgets", type=_COUNT, default=Plan.forgets, help="Timed one at a time.")
@click.option("--burst", type=_COUNT, default=Plan.burst, help="Entries from each node at once.")
@click.option(
    "--idle-seconds",
    type=click.FloatRange(0, 86_400),
    default=Plan.idle_seconds,
    help="0 skips it.",
)
@results.output_option
def command(output: Path, **options: Any) -> None:
    """Real services on loopback: catch-up, latency, forgets, a partition, many writers, idling."""
    from bench.cluster.contest import cluster

    plan = Plan(**options)
    if plan.forgets > plan.entries + plan.writes:
        raise click.UsageError("there are more forgets than entries; lower --forgets")
    with results.scratch(output) as folder:
        figures = cluster(plan, folder, results.progress)
    click.echo(f"\nReal services on loopback\n\n{report.describe(figures)}")
    packages = {"lorelog", "apsw", "trio"}
    results.finish(output, "cluster", packages, figures, lambda at: report.plot(figures, at))
