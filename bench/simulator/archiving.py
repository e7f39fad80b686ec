"""What computers do with the archive, in the seeds that have one."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from bench.simulator import faults, work
from bench.simulator.checkers import archived
from bench.simulator.checkers.restoring import Auditor
from bench.simulator.computer import Computer
from bench.simulator.storage import MAX_DELAY_SECONDS, Server
from bench.simulator.team import Team
from bench.simulator.world import ViolationError
from lorelog import ArchiveError
from lorelog_replication.archive import Archive

GRACE_SECONDS = 2.4 * MAX_DELAY_SECONDS

_POLLS = 8  # the fewest in which a grace period can end
_MAX_ROUNDS = 10
_CALLS: dict[str, Callable[[Archive], object]] = {
    "tend": lambda archive: archive.tend(polls=False),  # as after a command that writes
    "pull": Archive.pull,
    "sync": Archive.sync,
    "flush": Archive.flush,
}
_WEIGHTS = (12, 1, 2, 2)


def begin(team: Team) -> None:
    team.auditor = Auditor(Server(team.world), team.history, team.computers)
    team.world.happened("archive", "")
    for computer in team.computers:
        if computer is team.computers[0] or team.world.odds(0.6):
            _add(team, computer)


def after_step(team: Team, computer: Computer) -> None:
    if team.auditor and team.world.odds(0.7 if computer.archive else 0.1):
        team.soon(_use if computer.archive else _add, computer, 0)


def lull(team: Team) -> None:
    """Time for what was replaced so far to be due for deletion."""
    if team.auditor and team.world.odds(0.5):
        _poll_through_grace(team, team.rng.choice(team.computers))
        team.world.run_for(GRACE_SECONDS)


def settle(team: Team) -> bool:
    """Everyone flushes until the storage stays as it is. Returns whether that brought any news."""
    if not team.auditor:
        return False
    server, before = team.auditor.server, [computer.operations for computer in team.computers]
    team.world.run_for(MAX_DELAY_SECONDS)
    for _ in range(_MAX_ROUNDS):
        names = set(server.objects)
        for computer in team.computers:
            _call(team, computer, "flush")
            team.world.run_for(0)
        if names == set(server.objects):
            return before != [computer.operations for computer in team.computers]
    raise ViolationError("quiet", "the archive is still being rewritten after convergence")


def check(team: Team) -> None:
    if team.auditor:
        archived.check(team, team.auditor)
        if team.world.odds(0.3):
            archived.check_restore(team, team.auditor)


def forget_beside_a_flip(team: Team, computer: Computer) -> None:
    """A forget has a blob rewritten, while a flipped bit in the log has not been noticed."""
    if computer.archive:
        work.remember_in_bulk(team, computer)
        _call(team, computer, "flush")
        faults.flip_bit(team, computer)
        work.forget(team, computer)
        _call(team, computer, "tend")


def _add(team: Team, computer: Computer) -> None:
    is_in_team = computer.access.identity.network == team.history.network
    if team.auditor and is_in_team and not computer.archive:
        computer.start_archiving(team.auditor.server, include_me=team.world.odds(0.7))
        _call(team, computer, "flush")


def _use(team: Team, computer: Computer) -> None:
    if team.world.odds(0.1):
        _poll_through_grace(team, computer)
    else:
        _call(team, computer, *team.rng.choices(list(_CALLS), _WEIGHTS))


def _poll_through_grace(team: Team, computer: Computer) -> None:
    """As a service does, so that what is replaced by the first flush is deleted by the second."""
    for count, what in enumerate(("flush", *("pull",) * (_POLLS - 1), "flush")):
        team.soon(partial(_call, what=what), computer, count * (GRACE_SECONDS / _POLLS + 0.001))


def _call(team: Team, computer: Computer, what: str) -> None:
    if team.auditor and computer.archive:
        team.world.happened(f"archive: {what}", computer.name)
        with suppress(*() if team.is_calm else (ArchiveError,)):
            _CALLS[what](computer.archive)
        computer.wake()
