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
    """Operations spread through simulated networks, under latency, loss and churn.

    Every node has a real home, log, roster and protocol, but the clock and the network are
    simulated. All start as members who know each other's addresses, and five entries are then
    written a second. `latency` is 5 to 150 ms each way. `loss` drops 5% of packets, for which the
    stream waits as in TCP. `churn` kills 2% of the nodes each second, for 1 to 5 seconds. In the
    end every node must show exactly what was written.

    Bandwidth, handshakes, disk and CPU time are not modelled, and the roster does not change. A
    thousand nodes need about 4 GB, half of it in /dev/shm, and 4,000 open files.
    """
    from bench.spread.simulation import spread

    with results.explained():
        outcomes = spread(cases(nodes, conditions, operations, seed), results.progress)
    click.echo(f"\nSpread in simulated time, seed {seed}\n\n{report.describe(outcomes)}")
    results.finish(output, "spread", {"lorelog"}, outcomes, lambda at: report.plot(outcomes, at))
