"""Every trial on a new team of each size, and then the idle service."""

import os
import shutil
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from bench.cluster import idle, trials
from bench.cluster.baseline import baseline
from bench.cluster.figures import Figures, Plan, Round
from bench.cluster.team import new_team


def cluster(plan: Plan, folder: Path, progress: Callable[[str], None]) -> Figures:
    """Raises `WrongResultError` if a team loses, keeps or disagrees on anything."""
    rounds = []
    for size in plan.sizes:
        rounds.append(_round(plan, size, folder / "team", progress))
        shutil.rmtree(folder / "team")
    resting = None
    if plan.idle_seconds and idle.can_measure():
        progress(f"{idle.NODES} nodes: idle for {plan.idle_seconds:g} s")
        resting = idle.idle(plan.idle_seconds, plan.entries, folder / "idle")
    elif plan.idle_seconds:
        progress("leaving out the idle service, which is measured on Linux only")
    return Figures(plan, tuple(rounds), resting)


def _round(plan: Plan, size: int, folder: Path, progress: Callable[[str], None]) -> Round:
    with new_team(size, folder) as team:

        def begin(trial: str) -> None:
            team.settle(team.members)
            os.sync()  # or this trial's fsyncs would pay for earlier writes
            progress(f"{size} nodes: {trial}")

        progress(f"{size} nodes: catch-up")
        catch_up = trials.catch_up(team, plan.entries)
        begin("write to visible")
        with baseline(folder / "baseline") if size == 2 else nullcontext() as bare:
            visibility = trials.write_to_visible(team, plan.writes, bare)
        begin("forget")
        forgets = tuple(trials.forget(team) for _ in range(plan.forgets))
        begin("partition")
        heal = trials.heal(team, plan.burst)
        begin("all write at once")
        burst = trials.burst(team, plan.burst)
        begin("checking")
        team.check()
    return Round(size, catch_up, visibility, forgets, heal, burst)
