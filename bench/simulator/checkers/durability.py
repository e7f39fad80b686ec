"""No acknowledged write on a surviving disk is lost. Convergence then takes it to the others.

An edit or forget of a team's entry that was made after leaving that team is promised only until the
computer returns. A write that a flipped bit took from its only copy may be lost.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from bench.simulator.checkers import stored
from bench.simulator.computer import Computer
from bench.simulator.history import History, family_in, family_of, words_in
from bench.simulator.world import ViolationError
from lorelog.engine.log.operation import Kind


def check(history: History, computer: Computer) -> None:
    operations = stored.operations(computer)
    words = words_in(b" ".join(op.payload for op in operations))
    headers = [op.header for op in operations]
    forgotten = {h.target.id for h in headers if h.target and h.kind == Kind.FORGET}
    families = set(map(family_of, stored.shown(computer).values()))
    # What a removed device wrote is kept, but shows only once a review accepts it.
    families |= words_in(b" ".join(op.payload for op in operations if not op.is_authorized))
    # The `damage` checker sees to it that these come back, if another copy has them.
    at_risk = {h: payload for h, payload in history.damaged.items() if h.ref in computer.at_risk}
    excused = history.doomed | {family_in(payload) for payload in at_risk.values()}
    forgotten |= {h.target.id for h in at_risk if h.target and h.kind == Kind.FORGET}
    for promise in computer.promises:
        if promise.word is None:
            is_kept = promise.forgotten in forgotten
        else:
            is_there = promise.word in words and promise.family in families
            is_kept = is_there or promise.family in excused
        if not is_kept:
            raise ViolationError("durability", f"{computer} has lost {promise}")


@contextmanager
def losing_nothing(computer: Computer) -> Iterator[None]:
    """Whoever signs a removal keeps all the entries that they could see."""
    before = set(map(family_of, stored.shown(computer).values()))
    yield
    if lost := before - set(map(family_of, stored.shown(computer).values())):
        raise ViolationError("durability", f"{computer} no longer shows {min(lost)!r}")


@contextmanager
def losing_only(computer: Computer, named: list[bytes]) -> Iterator[None]:
    """A forget leaves every other entry that showed."""
    before = stored.shown(computer)
    yield
    if lost := before.keys() - stored.shown(computer).keys() - set(named):
        raise ViolationError("durability", f"{computer} no longer shows {before[min(lost)]!r}")
