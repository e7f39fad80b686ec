"""Puts real services through a partition, packet loss, SIGKILLs and changes of address."""

import argparse
import shutil
import signal
import sys
import tempfile
from functools import partial
from pathlib import Path
from random import randrange

from bench.faults import trial
from bench.faults.hosts import FailedError
from bench.faults.lan import why_unavailable


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.faults", description=__doc__)
    parser.add_argument("--short", action="store_true", help="three hosts and a few faults")
    parser.add_argument("--seed", type=int, default=randrange(10**6), help="fixes all but timing")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it too cleans up
    if reason := why_unavailable():
        sys.exit(f"cannot run: {reason}")
    folder, say = Path(tempfile.mkdtemp(prefix="lorelog-faults-")), partial(print, flush=True)
    say(f"seed {arguments.seed}")
    try:
        trial.run(trial.SHORT if arguments.short else trial.FULL, folder, arguments.seed, say)
    except (FailedError, KeyboardInterrupt) as error:
        sys.exit(f"FAILED: {str(error) or 'interrupted'}\nThe homes and logs are in {folder}")
    shutil.rmtree(folder)
    say("Every check passed.")


if __name__ == "__main__":
    main()
