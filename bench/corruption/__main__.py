"""python -m bench.corruption --seeds 1000 [--first N]"""

import argparse
import os
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.corruption.team import Team
from bench.corruption.trial import attempt


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.corruption")
    parser.add_argument("--seeds", type=int, default=100, help="how many to run")
    parser.add_argument("--first", type=int, default=0, help="the seed to start from")
    given = parser.parse_args()
    os.environ |= {"LORELOG_MDNS": "off", "LORELOG_LISTEN": "127.0.0.1:0"}
    tally = Counter[str]()
    with TemporaryDirectory() as folder:
        team = Team(Path(folder))
        for seed in range(given.first, given.first + given.seeds):
            outcome = attempt(team, seed)
            tally["failed"] += bool(outcome.failure)
            tally["were noticed as damage"] += outcome.was_noticed
            tally["lost entries that no peer or archive held"] += bool(outcome.lost)
            if outcome.failure:
                what = f"{outcome.way} in {outcome.file}"
                print(f"seed {seed} FAILED ({what}): {outcome.failure}", flush=True)
    for what, count in tally.items():
        print(f"{count:,} of {given.seeds:,} {what}")
    return bool(tally["failed"])


if __name__ == "__main__":
    sys.exit(main())
