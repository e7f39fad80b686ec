"""A converged network moves no operations, through reconnections and reconciliations."""

from bench.simulator.team import Team
from bench.simulator.world import ViolationError
from lorelog import limits


def check(team: Team) -> bool:
    """False if a stranger brought news to a handshake meanwhile, so nothing can be concluded."""
    world = team.world
    # What is under way is lost with its connection, so every frame counted is a new one.
    for computer in team.computers:
        for end in computer.ends:
            end.cut(noticed=True)
    world.run_for(0)
    world.happened("quiet", "converged; every connection is made anew")
    before, sizes = world.tally.copy(), _sizes(team)
    world.run_for(limits.RECONCILE_SECONDS + 2)
    since = world.tally - before
    if since["introduction"]:
        return False
    if since["frames of operations"] or _sizes(team) != sizes:
        raise ViolationError("quiet", "operations were sent or written after convergence")
    return True


def _sizes(team: Team) -> list[int]:
    for computer in team.computers:
        computer.store.catch_up()
    return [computer.operations for computer in team.computers]
