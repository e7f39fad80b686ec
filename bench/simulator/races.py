"""Steps that chance alone would seldom line up: several computers act before any hears of it."""

from bench.simulator import members, work
from bench.simulator.computer import Computer
from bench.simulator.team import Action, Team

_PARTING_SHOTS: tuple[Action, ...] = (
    *(work.remember, work.edit, work.forget) * 3,
    work.share,
    members.invite,
    members.invite,
    members.remove,
    members.change_admin,
    members.review,
)


def edit_at_once(team: Team, one: Computer) -> None:
    if entry := work.pick(team, one):
        for computer in (one, team.rng.choice(team.running)):
            for same in computer.memory.list():
                if same.id == entry.id:
                    work.edit(team, computer, same)


def undo_forget_of_copy(team: Team, owner: Computer) -> None:
    """A device that is being removed forgets a shared copy, and a review then rejects that."""
    work.remember(team, owner, "me")
    work.share(team, owner)
    team.soon(_forget_copy_while_removed, owner, 0.3)


def _forget_copy_while_removed(team: Team, owner: Computer) -> None:
    others = [c for c in team.running if c.device != owner.device]
    if len(others) < 2:
        return
    others.sort(key=lambda computer: not computer.access.is_admin)
    remover, victim = others[0], team.rng.choice(others[1:])
    copies = {share.copy.hex() for share in team.history.shares.values()}
    if shown := [entry for entry in victim.memory.list() if entry.id in copies]:
        team.network.part([remover], [c for c in team.computers if c is not remover])
        team.world.happened("one-way partition", f"from {remover}")
        members.remove(team, remover, victim.device)
        work.forget(team, victim, shown[0])
        team.world.at(team.world.now + 0.3, team.network.heal)
        team.soon(members.reject_all, remover, team.rng.choice((0.6, 1.5)))


def remove_each_other(team: Team, one: Computer) -> None:
    access = one.access
    for other in team.running:
        mutual = access.visible_to(other.device) and other.access.visible_to(one.device)
        if mutual and other.device != one.device and access.is_mine(other.device):
            members.remove(team, one, other.device)
            members.remove(team, other, one.device)
            team.world.happened("mutual removal", f"{one} and {other}")
            return


def remove_unheard(team: Team, remover: Computer) -> None:
    """The remover is cut off, so the removed device goes on through peers that have not heard."""
    before = remover.access.roster
    members.remove(team, remover)
    after = remover.access.roster
    gone = [c for c in team.running if before.is_active(c.device) > after.is_active(c.device)]
    if gone:
        team.network.part([remover], [c for c in team.computers if c is not remover])
        team.world.happened("one-way partition", f"from {remover}")
        for action in team.rng.choices(_PARTING_SHOTS, k=4):
            team.soon(action, gone[0], team.rng.choice((0, 0.1)))
        if team.world.odds(0.7):
            team.world.at(team.world.now + team.rng.choice((0.1, 0.4)), team.network.heal)
