"""python -m bench.simulator --seeds 5000 [--first N] [--jobs J], or --seed N to replay one."""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Iterator
from multiprocessing import get_context

from bench.simulator.scenario import Outcome, simulate

_PROGRESS_SEEDS = 250


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.simulator")
    parser.add_argument("--seeds", type=int, default=100, help="how many to run")
    parser.add_argument("--first", type=int, default=0, help="the seed to start from")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes to use")
    parser.add_argument("--seed", type=int, help="replay this seed alone, with a trace")
    given = parser.parse_args()
    if given.seeds < 1 or given.jobs < 1:
        parser.error("--seeds and --jobs must be at least 1")
    if given.seed is not None:
        outcome = simulate(given.seed, print)
        print(f"seed {outcome.seed}: {outcome.failure or 'passed'}\nrun {outcome.fingerprint}")
        return bool(outcome.failure)

    started = time.monotonic()
    times, seeds, failed = Counter[str](), Counter[str](), 0
    for outcome in _outcomes(range(given.first, given.first + given.seeds), given.jobs):
        times += outcome.tally
        seeds.update(list(+outcome.tally))
        if (outcome.seed - given.first + 1) % _PROGRESS_SEEDS == 0:
            print(f"reached seed {outcome.seed}", file=sys.stderr, flush=True)
        if outcome.failure:
            failed += 1
            print(f"seed {outcome.seed} FAILED {outcome.failure}", flush=True)
    print(f"{'what happened':44}{'times':>10}{'in seeds':>10}")
    for what in sorted(times):
        print(f"{what:44}{times[what]:10,}{seeds[what]:10,}")
    again = times["operations delivered again"] / max(1, times["operations delivered"])
    print(f"duplicate deliveries per operation delivered: {again:.3f}")
    print(
        f"{given.seeds - failed:,} of {given.seeds:,} passed in {time.monotonic() - started:.0f} s"
    )
    if failed:
        print("replay one with: python -m bench.simulator --seed N")
    return bool(failed)


def _outcomes(seeds: range, jobs: int) -> Iterator[Outcome]:
    if jobs == 1:
        yield from map(simulate, seeds)
    else:
        with get_context("spawn").Pool(jobs) as pool:
            yield from pool.imap(simulate, seeds, chunksize=8)


if __name__ == "__main__":
    sys.exit(main())
