"""The table and the plots of `spread`."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from bench.results import figure, table
from bench.spread.cases import Outcome

DUPLICATE_LIMITS = {"must be under": 1.0, "goal": 0.2}  # for each delivery


def describe(outcomes: Sequence[Outcome]) -> str:
    heading = (
        *("Nodes", "Conditions", "Operations", "Kills", "Converge, s", "Delivery, s (p99)"),
        *("Hops (most)", "Duplicates per delivery", "per operation", "Bytes per delivery"),
    )
    return table([heading, *map(_row, outcomes)])


def plot(outcomes: Sequence[Outcome], stem: Path) -> list[Path]:
    from bench.plots import lines

    def draw(
        name: str,
        title: str,
        unit: str,
        measure: Callable[[Outcome], float],
        limits: dict[str, float] | None = None,
    ) -> Path:
        series = defaultdict[str, dict[int, float]](dict)
        for outcome in outcomes:
            series[outcome.case.conditions.name][outcome.case.nodes] = measure(outcome)
        return lines(Path(f"{stem}-{name}.png"), title, "simulated nodes", unit, series, limits)

    return [
        draw("converge", "From the last write to convergence", "s", lambda o: o.converge_seconds),
        draw("hops", "Mean hops from the writer", "hops", lambda o: o.mean_hops),
        draw(
            "duplicates",
            "Operations received again",
            "per operation and receiving node",
            lambda o: o.duplicates_per_delivery,
            DUPLICATE_LIMITS,
        ),
    ]


def _row(outcome: Outcome) -> list[str]:
    case = outcome.case
    return [
        f"{case.nodes:,}",
        case.conditions.name,
        f"{case.operations:,}",
        f"{outcome.kills:,}",
        f"{outcome.converge_seconds:.2f}",
        f"{outcome.median_delivery_seconds:.2f} ({outcome.p99_delivery_seconds:.2f})",
        f"{outcome.mean_hops:.1f} ({outcome.max_hops})",
        f"{outcome.duplicates_per_delivery:.3f}",
        figure(outcome.duplicates_per_operation),
        figure(outcome.bytes_per_delivery),
    ]
