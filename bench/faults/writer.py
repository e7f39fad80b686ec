"""A process that remembers and forgets in one home, and prints a journal of what it was promised.

A line is printed only once the call has returned, except `forgetting`, which comes before it. Each
entry holds a word of its own, so that its bytes can be looked for on disk.
"""

import os
import re
import sys
import time
from random import Random

from lorelog import Memory, NotFoundError

WORD = re.compile(rb"zq[b-p]{14}x")

_MAX_CALLS = 20_000
_MEAN_PAUSE_SECONDS = 0.1


def main() -> None:
    rng, parent = Random(sys.argv[1]), os.getppid()
    with Memory.open() as memory:
        _record("started")
        for _ in range(_MAX_CALLS):
            if os.getppid() != parent:
                return
            if rng.random() < 0.25:
                _forget_one(memory, rng)
            else:
                _remember_one(memory, rng)
            time.sleep(rng.uniform(0, 2 * _MEAN_PAUSE_SECONDS))


def _remember_one(memory: Memory, rng: Random) -> None:
    word = f"zq{''.join(rng.choices('bcdefghijklmnop', k=14))}x"
    scope = rng.choice(("team", "team", "team", "me"))
    memory.remember(f"The word is {word}", scope=scope)
    _record(f"{scope} {word}")


def _forget_one(memory: Memory, rng: Random) -> None:
    """Anyone's recent entry, so that forgets race with their targets and with each other."""
    recent = [(e, w[0]) for e in memory.list(limit=40) if (w := WORD.search(e.text.encode()))]
    if recent:
        entry, word = rng.choice(recent)
        _record(f"forgetting {word.decode()}")
        try:
            memory.forget(entry.id)
        except NotFoundError:
            return  # Another's forget came first.
        _record(f"forgot {word.decode()}")


def _record(line: str) -> None:
    os.write(sys.stdout.fileno(), f"{line}\n".encode())  # all or nothing, whenever a kill comes


if __name__ == "__main__":
    main()
