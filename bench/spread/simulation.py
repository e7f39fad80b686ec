"""One case: the nodes connect, a few of them write while others come and go, and all converge."""

import gc
import math
import multiprocessing
import resource
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import ExitStack
from functools import partial
from statistics import mean

from bench.facts import facts
from bench.results import WrongResultError, percentile
from bench.simulator.links import Links
from bench.simulator.network import Network
from bench.simulator.world import ViolationError, World, new_world
from bench.spread.cases import (
    DOWN_SECONDS,
    LATENCIES_SECONDS,
    WRITES_PER_SECOND,
    WRITES_PER_WRITER,
    Case,
    Outcome,
)
from bench.spread.crowd import gather
from bench.spread.shortcuts import shortcuts
from bench.spread.trail import Trail
from lorelog.engine.log.difference import digest
from lorelog.engine.roster.access import TEAM

_WINDOW_BYTES = 65536
_CONNECT_SECONDS = 3.0  # before the first write
_PATIENCE_SECONDS = 300.0
_LINGER_SECONDS = 2.0  # after convergence, for duplicates that are still on their way
_FILES_PER_NODE = 4


def spread(cases: Sequence[Case], progress: Callable[[str], None]) -> list[Outcome]:
    """The cases run side by side, since a simulated time does not depend on the machine's load."""
    context = multiprocessing.get_context("spawn")
    # Collecting garbage among a thousand nodes' objects takes long, and finds little.
    with ProcessPoolExecutor(None, context, gc.disable, max_tasks_per_child=1) as pool:
        largest_first = sorted(set(cases), key=lambda case: -case.nodes)
        running = {case: pool.submit(simulate, case) for case in largest_first}
        progress(f"simulating {len(running)} cases, of up to {largest_first[0].nodes:,} nodes")
        for future in as_completed(running.values()):
            done = future.result().case
            progress(f"done: {done.nodes:,} nodes, {done.conditions.name}")
    return [running[case].result() for case in cases]


def simulate(case: Case, *, with_shortcuts: bool = True) -> Outcome:
    _allow_files(case.nodes * _FILES_PER_NODE)
    with ExitStack() as stack:
        world = stack.enter_context(new_world(case.seed))
        if with_shortcuts:
            stack.enter_context(shortcuts())
        run = _Run(case, world)
        stack.enter_context(run.trail.following())
        for member in run.members.values():
            member.start()
            stack.callback(member.stop)
        try:
            return run.play()
        except ViolationError as violation:
            raise WrongResultError(f"{case}: {violation}") from None


class _Run:
    def __init__(self, case: Case, world: World) -> None:
        self._case, self._world, self.trail = case, world, Trail(world)
        links = Links(LATENCIES_SECONDS, (_WINDOW_BYTES,), case.conditions.loss)
        self.members = gather(case.nodes, Network(world, self.trail, links))
        self._facts = facts(case.operations, case.seed)
        self._missing_bodies = defaultdict[bytes, list[tuple[float, float]]](list)  # from, until

    def play(self) -> Outcome:
        world, trail, case = self._world, self.trail, self._case
        world.run_for(_CONNECT_SECONDS)
        bytes_before = trail.sent_bytes
        self._write_and_churn()
        last_write_at, due = world.now, case.operations * (case.nodes - 1)
        while trail.deliveries < due:
            if world.now > last_write_at + _PATIENCE_SECONDS:
                raise ViolationError("convergence", f"{trail.deliveries} of {due} deliveries")
            world.run_for(0.1)
        world.run_for(_LINGER_SECONDS)
        self._check()
        seconds = list(self._delivery_seconds()) or [math.nan]
        hops = [a.hops for holders in trail.arrivals.values() for a in holders.values() if a.hops]
        return Outcome(
            case,
            converge_seconds=trail.last_arrival_at - last_write_at,
            median_delivery_seconds=percentile(seconds, 50),
            p99_delivery_seconds=percentile(seconds, 99),
            mean_hops=mean(hops),
            max_hops=max(hops),
            duplicates_per_delivery=trail.duplicates / due,
            duplicates_per_operation=trail.duplicates / case.operations,
            bytes_per_delivery=(trail.sent_bytes - bytes_before) / due,
            kills=sum(map(len, self._missing_bodies.values())),
        )

    def _write_and_churn(self) -> None:
        """Returns at the last write, when every node that is down starts again."""
        world, case, rng = self._world, self._case, self._world.rng
        seconds = case.operations / WRITES_PER_SECOND
        end, devices = world.now + seconds, list(self.members)
        for _ in range(round(case.conditions.churn_per_second * case.nodes * seconds)):
            world.at(rng.uniform(world.now, end), partial(self._kill, end))
        rng.shuffle(devices)
        writers = math.ceil(case.operations / WRITES_PER_WRITER)
        for fact in self._facts:
            world.run_for(1 / WRITES_PER_SECOND)
            device = rng.choice([d for d in devices if self.members[d].is_up][:writers])
            entry = self.members[device].memory.remember(**fact.for_lorelog())
            self.trail.written(bytes.fromhex(entry.id), device)
            self.members[device].wake()

    def _kill(self, back_by: float) -> None:
        world = self._world
        running = [device for device, member in self.members.items() if member.is_up]
        if len(running) > 1:
            device = world.rng.choice(running)
            back_at = min(back_by, world.now + world.rng.uniform(*DOWN_SECONDS))
            self._missing_bodies[device].append((world.now, back_at))
            self.members[device].stop()
            world.at(back_at, self.members[device].start)

    def _delivery_seconds(self) -> Iterator[float]:
        for holders in self.trail.arrivals.values():
            (_, written), *delivered = holders.items()
            for device, arrival in delivered:
                missing_bodies = self._missing_bodies[device]
                if not any(
                    down < arrival.at and back > written.at for down, back in missing_bodies
                ):
                    yield arrival.at - written.at

    def _check(self) -> None:
        written, digests = {fact.text for fact in self._facts}, set()
        for member in self.members.values():
            if {entry.text for entry in member.memory.list()} != written:
                raise ViolationError("convergence", f"{member} does not show what was written")
            with member.replica.db.read():
                tips = member.replica.runs.tips_in(member.replica.access().scopes[TEAM])
            digests.add(digest(tips.values()))
        if len(digests) > 1:
            raise ViolationError("convergence", "the digests differ")


def _allow_files(more: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < (needed := more + 256):
        if 0 <= hard < needed:
            raise WrongResultError(f"this needs {needed:,} open files; raise `ulimit -Hn`")
        resource.setrlimit(resource.RLIMIT_NOFILE, (needed, hard))
