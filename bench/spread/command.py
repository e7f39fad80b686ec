"""The command line of `spread`. It imports the simulator only when it runs."""

from pathlib import Path

import click

from bench import results
from bench.spread import report
from bench.spread.cases import CONDITIONS, cases


@click.command("spread", context_settings={"show_default": True})
@click.option("--nodes", type=click.IntRange(2, 5_000), multiple=True, default=(10, 100, 1_000))
@click.option(
    "--conditions",
    type=click.Choice([conditions.name for conditions in CONDITIONS]),
    multiple=True,
    help="Each adds to the one before. By default all, but only the last in a large network.",
)
@click.option("--operations", type=click.IntRange(min=1), help="By default 100; fewer if large.")
@click.option("--seed", default=0, help="Fixes every figure.")
@results.output_option
def command(
    nodes: tuple[int, ...],
    conditions: tuple[str, ...],
    operations: int | None,
    seed: int,
    output: Path,
) -> None:
    """Operations spread through simulated networks, under latency, loss and churn."""
    from bench.spread.simulation import spread

    with results.explained():
        outcomes = spread(cases(nodes, conditions, operations, seed), results.progress)
    click.echo(f"\nSpread in simulated time, seed {seed}\n\n{report.describe(outcomes)}")
    results.finish(output, "spread", {"lorelog"}, outcomes, lambda at: report.plot(outcomes, at))
