"""The tables and the plots of `cluster`."""

from collections.abc import Sequence
from pathlib import Path

from bench.cluster.figures import Figures, Idle, Plan, Round, Visibility
from bench.results import figure, percentile, table

_BASELINE = "two commits and a TLS round trip"


def describe(figures: Figures) -> str:
    columns = [_column(figures.plan, one) for one in figures.rounds]
    parts = [table([[name, *(column[name] for column in columns)] for name in columns[0]])]
    parts += [_against_baseline(one.visibility) for one in figures.rounds if one.nodes == 2]
    if figures.idle:
        parts.append(_idle(figures.idle))
    return "\n\n".join(parts)


def plot(figures: Figures, stem: Path) -> list[Path]:
    from bench.plots import distribution, lines

    rounds = figures.rounds
    samples = {f"Lorelog, {r.nodes} nodes": _ms(r.visibility.on_one_seconds) for r in rounds}
    if bare := [seconds for r in rounds for seconds in r.visibility.baseline_seconds]:
        samples[_BASELINE] = _ms(bare)
    times = {
        "a joiner catches up": {r.nodes: r.catch_up_seconds for r in rounds},
        "a write is on all (median)": {
            r.nodes: percentile(r.visibility.on_all_seconds, 50) for r in rounds
        },
        "a forget is on all (median)": {r.nodes: percentile(r.forget_seconds, 50) for r in rounds},
        "a partition heals": {r.nodes: r.heal_seconds for r in rounds},
        "all write at once": {r.nodes: r.burst_seconds for r in rounds},
    }
    return [
        distribution(Path(f"{stem}-visible.png"), "Write to visible on a peer", "ms", samples),
        lines(Path(f"{stem}-sizes.png"), "Time to converge", "nodes on one machine", "s", times),
    ]


def _column(plan: Plan, one: Round) -> dict[str, str]:
    return {
        "Nodes": str(one.nodes),
        f"A joiner catches up on {plan.entries:,} entries, s": figure(one.catch_up_seconds),
        "Write to visible on one node, ms (p99)": _spread(one.visibility.on_one_seconds),
        "Write to visible on all, ms (p99)": _spread(one.visibility.on_all_seconds),
        "Forget to off every disk, ms (slowest)": _spread(one.forget_seconds, 100),
        f"A partition heals, {plan.burst} entries each, s": figure(one.heal_seconds),
        f"All write {plan.burst} entries at once, s": figure(one.burst_seconds),
        "... entries a second, readable on all": figure(one.nodes * plan.burst / one.burst_seconds),
    }


def _against_baseline(visibility: Visibility) -> str:
    ours, bare = visibility.on_one_seconds, visibility.baseline_seconds
    median, p99 = (percentile(ours, rank) / percentile(bare, rank) for rank in (50, 99))
    return (
        f"Baseline, {_BASELINE}, ms (p99): {_spread(bare)}\n"
        f"Write to visible on 2 nodes takes {median:.1f} times that ({p99:.1f} at p99)"
    )


def _idle(idle: Idle) -> str:
    return (
        f"Idle for {idle.seconds:.0f} s with the model and {idle.entries:,} entries, the worst of "
        f"{len(idle.core_shares)} services: {max(idle.core_shares):.2%} of a core, "
        f"{max(idle.resident_bytes) / 10**6:.0f} MB resident"
    )


def _spread(seconds: Sequence[float], high: float = 99) -> str:
    return f"{figure(percentile(_ms(seconds), 50))} ({figure(percentile(_ms(seconds), high))})"


def _ms(seconds: Sequence[float]) -> list[float]:
    return [1000 * value for value in seconds]
