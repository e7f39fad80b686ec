"""What goes wrong."""

from bench.simulator.computer import Computer, Rules
from bench.simulator.history import TABOOS
from bench.simulator.members import MAX_COMPUTERS
from bench.simulator.team import Team

_YEAR_US = 365 * 24 * 3600 * 10**6


def partition(team: Team, computer: Computer) -> None:
    side = [other for other in team.computers if other is computer or team.world.odds(0.25)]
    if rest := [other for other in team.computers if other not in side]:
        ways = team.chance.sample([(side, rest), (rest, side)], team.chance.choice((1, 2, 2)))
        for senders, receivers in ways:
            team.network.part(senders, receivers)
        what = "one-way partition" if len(ways) == 1 else "partition"
        team.world.happened(what, f"from {' '.join(map(str, ways[0][0]))}")


def heal(team: Team, _: Computer) -> None:
    if team.network.blocked:
        team.network.heal()
        team.world.happened("heal", "")


def cut(team: Team, computer: Computer) -> None:
    if computer.ends:
        end = team.chance.choice(computer.ends)
        end.cut(noticed=True)
        end.peer.cut(noticed=team.world.odds(0.6))
        team.world.happened("cut connection", f"{computer} to {end.peer.computer}")


def crash(team: Team, computer: Computer) -> None:
    if team.world.odds(0.7):
        computer.die_after(team.chance.randint(1, 14))
    else:
        computer.stop(computer.image())
        team.world.happened("crash between transactions", computer.name)


def restart(team: Team, computer: Computer) -> None:
    if team.world.odds(0.15):
        computer.rules = Rules(team.chance.choice((None, *TABOOS)))
        team.world.happened("change of secret rules", f"{computer} to {computer.rules.taboo}")
    computer.start()
    team.world.happened("restart", computer.name)


def restore(team: Team, computer: Computer) -> None:
    """Go back to the last backup, or else make one."""
    if backup := computer.backup:
        computer.backup = None
        computer.stop(backup)
        computer.start()
        team.world.happened("restored backup", computer.name)
    else:
        back_up(team, computer)


def back_up(team: Team, computer: Computer) -> None:
    computer.backup = computer.image()
    team.world.happened("backup", computer.name)


def clone(team: Team, original: Computer) -> None:
    if len(team.computers) < MAX_COMPUTERS:
        copy = team.add(original.name[0])
        copy.rules = original.rules
        copy.stop(original.image())
        copy.start()
        team.world.happened("cloned home", f"{original} to {copy}")


def skew_clock(team: Team, computer: Computer) -> None:
    years = team.chance.randint(-20, 20) or 1
    computer.skew_us = years * _YEAR_US
    team.world.happened("clock years off", f"{computer} by {years}")


def change_address(team: Team, computer: Computer) -> None:
    computer.address = team.network.plug_in(computer)
    computer.swarm.address_book.own = [computer.address]
    for end in computer.ends:
        end.cut(noticed=True)
        end.peer.cut(noticed=False)
    computer.neighbours.hurry()
    computer.wake()
    team.world.happened("change of address", computer.name)
