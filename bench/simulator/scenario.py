"""One seed: found a team, work through faults, let it settle, and check every promise."""

import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import permutations
from random import Random
from unittest import mock

from bench.simulator import archiving, faults, members, races, retirements, work
from bench.simulator.checkers import (
    convergence,
    damage,
    durability,
    forgetting,
    quiet,
    retiring,
    roster,
    views,
)
from bench.simulator.computer import Computer
from bench.simulator.seeding import seeded_archives
from bench.simulator.team import Action, Team
from bench.simulator.world import ViolationError, new_world
from lorelog import limits, repair

_STEPS = (15, 9)  # before and after a lull, in which news goes round
_SETTLE_SECONDS = (1, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512)
_PAUSES_SECONDS = (0.001, 0.001, 0.001, 0.001, 0.02, 0.02, 0.1, 0.1, 0.5, 2)

# A seed with an archive takes three times as long, and one with flipped bits half as long again.
_ARCHIVE_ODDS = 0.1
_FLIP_ODDS = (0.1, 0.4)  # without an archive, and with one

_WEIGHTS: dict[Action, float] = {
    work.remember: 7,
    work.remember_in_bulk: 1,
    work.remember_again: 1,
    work.edit: 5,
    work.share: 3,
    work.forget: 5,
    retirements.retire: 1.5,
    retirements.replace: 1,
    retirements.replace_each_other: 2,
    retirements.unretire: 1,
    retirements.confirm: 1.5,
    retirements.forget_retired: 0.5,
    members.invite: 2,
    members.rejoin: 1,
    members.remove: 0.7,
    races.remove_unheard: 3,
    races.remove_each_other: 0.5,
    races.edit_at_once: 2,
    races.undo_forget_of_copy: 0.7,
    members.change_admin: 2,
    members.review: 4,
    members.leave: 0.3,
    members.resign: 0.4,
    faults.partition: 3,
    faults.heal: 3,
    faults.cut: 2,
    faults.crash: 3,
    faults.restore: 2,
    faults.clone: 1,
    faults.skew_clock: 1,
    faults.change_address: 0.5,
}
_FLIP_WEIGHTS: dict[Action, float] = {faults.flip_bit: 5, archiving.forget_beside_a_flip: 3}


@dataclass(frozen=True)
class Outcome:
    seed: int
    tally: Counter[str]
    fingerprint: str  # equal for two runs only if the same things happened in both
    checker: str | None = None  # the one that failed
    failure: str | None = None


def simulate(seed: int, trace: Callable[[str], None] | None = None) -> Outcome:
    with new_world(seed, trace) as world:
        team = Team(world)
        checker = failure = None
        try:
            with _small_limits(world.rng), seeded_archives(Random(seed)):
                _play(team)
        except ViolationError as violation:
            checker, failure = violation.checker, str(violation)
        except Exception:
            checker, failure = "exception", traceback.format_exc()
        finally:
            for computer in team.computers:
                computer.stop()
    return Outcome(seed, world.tally, world.fingerprint.hexdigest(), checker, failure)


def _play(team: Team) -> None:
    _found(team)
    has_flips = team.world.odds(_FLIP_ODDS[bool(team.auditor)])
    kinds = _WEIGHTS | _FLIP_WEIGHTS if has_flips else _WEIGHTS
    _storm(team, _STEPS[0], kinds)
    team.network.heal()
    team.world.run_for(team.rng.choice((0.5, 6)))
    archiving.lull(team)
    team.soon(members.review, team.computers[0], 0)
    _storm(team, _STEPS[1], kinds)
    _calm(team)
    # A late introduction can still open a way between two groups, and they then have news.
    while archiving.settle(team) or _finish_repairs(team) or not _stays_quiet(team):
        _settle(team)
    for computer in team.computers:
        durability.check(team.history, computer)
        forgetting.check(team.history, computer)
        retiring.check(team.history, computer)
    archiving.check(team)
    views.check(team)
    for computer in team.computers:
        forgetting.check_once_left(team.history, computer)


def _found(team: Team) -> None:
    founder = members.unbox(team)
    team.history.network = founder.access.identity.network
    size = team.rng.choice((3, 3, 3, 3, 4))
    while len(team.computers) < size:
        members.invite(team, team.rng.choice(team.computers))
    work.remember(team, founder, "team")
    if team.world.odds(_ARCHIVE_ODDS):
        archiving.begin(team)
    team.world.run_for(team.rng.choice((0.1, 1)))
    faults.back_up(team, team.rng.choice(team.computers))


def _storm(team: Team, steps: int, kinds: dict[Action, float]) -> None:
    """Each seed leaves out some kinds of step and favours others, so that rare ones pile up."""
    world, rng = team.world, team.rng
    weights = [weight * rng.choice((0.05, 1, 1, 3)) for weight in kinds.values()]
    for action in rng.choices(list(kinds), weights, k=steps):
        computer = rng.choice(team.computers)
        if computer.is_up and team.is_outcast(computer):  # It has few left to affect.
            computer = rng.choice(team.computers)
        world.at(world.now, partial(_act, action, team, computer))
        archiving.after_step(team, computer)
        is_long = world.odds(0.005)
        world.run_for(limits.SILENCE_SECONDS + 1 if is_long else rng.choice(_PAUSES_SECONDS))


def _act(action: Action, team: Team, computer: Computer) -> None:
    (action if computer.is_up else faults.restart)(team, computer)


def _calm(team: Team) -> None:
    team.world.happened("calm", "faults stop")
    team.is_calm = True
    team.network.heal()
    if team.auditor:
        team.auditor.server.calm()
    for computer in team.computers:
        if computer.is_up:
            computer.spare()
        else:
            team.world.at(team.world.now, partial(faults.restart, team, computer))
        if computer.at_risk:
            team.world.at(team.world.now, computer.mend)
    _settle(team)


def _settle(team: Team) -> None:
    for seconds in _SETTLE_SECONDS:
        team.world.run_for(seconds)
        roster.check_agreement(team)
        lost = damage.not_back(team)
        if not (difference := lost or convergence.difference(team)):
            return roster.check(team)
        _help_to_meet(team, seconds)
    raise ViolationError("damage" if lost else "convergence", difference or "")


def _stays_quiet(team: Team) -> bool:
    """A body that no entry depends on may still be on its way, and must then be archived too."""

    def absent_bodies() -> list[int]:
        return [one.replica.db.value("SELECT count(*) FROM absences") for one in team.computers]

    before = absent_bodies()
    return quiet.check(team) and absent_bodies() == before


def _finish_repairs(team: Team) -> bool:
    """People give up on what no copy has supplied. Returns whether that wrote any entry again."""
    if lost := damage.not_back(team, from_archive=True):
        raise ViolationError("damage", lost)
    wrote = False
    for computer in team.computers:
        if computer.at_risk:
            before = computer.operations
            report = repair.settle(computer.store)
            team.world.tally["damaged entries written again"] += len(report.rewritten)
            team.world.tally["damaged entries lost"] += len(report.lost)
            wrote |= computer.operations != before
            computer.wake()
    return wrote


def _help_to_meet(team: Team, waited_seconds: float) -> None:
    """Addresses are lost with those who knew them, and copies of a home never dial each other.

    A device is dialled at the first address that answers. So where two homes have both been copied,
    a copy of one may never meet a copy of the other, which matters if the other copies shun them.
    A computer that has resigned dials nobody by itself: `lorelog leave` tells the others.
    Nor does one that has a notice of its removal. If that removal has been overturned by a member
    who has never heard of the computer, neither dials the other until someone runs `lorelog sync`.
    """
    copies = Counter(computer.device for computer in team.computers)
    for computer, other in permutations(team.computers, 2):
        both_copied = min(copies[computer.device], copies[other.device]) > 1
        is_leaving = computer.device in team.history.resigned and waited_seconds >= 8
        is_unknown = not other.access.roster.knows(computer.device)
        needs_sync = waited_seconds >= 256 and (
            both_copied or (is_unknown and team.knows_its_removal(computer))
        )
        if other.device == computer.device or is_leaving or needs_sync:
            team.network.dial(computer, [other.address], None, lambda worked: None)
        elif waited_seconds >= 8:
            computer.swarm.known_addresses.hear_about([(other.device, [other.address])])
            computer.wake()


@contextmanager
def _small_limits(rng: Random) -> Iterator[None]:
    """With these, a few dozen operations fill every run, page and batch many times over.

    The longer waits save time that would go on devices that are turned away again and again.
    """
    choices: dict[str, tuple[float, ...]] = {
        "MAX_RUN_OPERATIONS": (3, 5, 8),
        "MAX_NEIGHBOURS": (1, 2, 2, limits.MAX_NEIGHBOURS),
        "MAX_BODIES_PER_REQUEST": (1, limits.MAX_BODIES_PER_REQUEST),
        "MAX_LOGS_PER_ANNOUNCEMENT": (1, limits.MAX_LOGS_PER_ANNOUNCEMENT),
        "SEND_BATCH_BYTES": (600, limits.SEND_BATCH_BYTES),
        "RECEIVE_BATCH_BYTES": (3000, limits.RECEIVE_BATCH_BYTES),
        "PEER_NOTES_SECONDS": (limits.PEER_NOTES_SECONDS, 1.0, 1.0),
        "MIN_BACKOFF_SECONDS": (limits.MIN_BACKOFF_SECONDS, 3.0, 3.0),
        "MAX_SMALL_BLOBS": (2, 3, limits.MAX_SMALL_BLOBS),
        "ARCHIVE_GRACE_SECONDS": (archiving.GRACE_SECONDS,),
        "VIEW_BATCH_OPERATIONS": (4, limits.VIEW_BATCH_OPERATIONS),
    }
    with mock.patch.dict(vars(limits), {name: rng.choice(c) for name, c in choices.items()}):
        yield
