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
    """Real services on loopback: catch-up, latency, forgets, a partition, many writers, idling.

    Each size is a new team of `lorelog serve` processes, with keyword search and no mDNS.
    Percentiles are by nearest rank. Catch-up, the partition and many writers are one sample each.
    With two nodes, each timed write alternates with a bare one of two commits and a round trip. A
    busy machine slows that baseline more than it slows Lorelog, and so flatters the ratio.

    All nodes share one machine, so with more nodes than cores the figures show the total work and
    not the delay. The partition is made with SIGSTOP, which connections usually outlive, so
    redialling is not timed. Idling needs Linux, and 60 seconds or more to be sure of including the
    jobs that run once a minute.
    """
    from bench.cluster.contest import cluster

    plan = Plan(**options)
    if plan.forgets > plan.entries + plan.writes:
        raise click.UsageError("there are more forgets than entries; lower --forgets")
    with results.scratch(output) as folder:
        figures = cluster(plan, folder, results.progress)
    click.echo(f"\nReal services on loopback\n\n{report.describe(figures)}")
    packages = {"lorelog", "apsw", "trio"}
    results.finish(output, "cluster", packages, figures, lambda at: report.plot(figures, at))
