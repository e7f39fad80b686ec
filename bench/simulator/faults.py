"""What goes wrong."""

from bench.simulator import disk
from bench.simulator.computer import Computer, Rules
from bench.simulator.history import TABOOS
from bench.simulator.members import MAX_COMPUTERS
from bench.simulator.team import Team
from lorelog.engine.log.operation import Kind

_YEAR_US = 365 * 24 * 3600 * 10**6
_COLUMNS = (
    *("operations",) * 3,
    *("ids", "previous", "signature", "first_seq", "last_seq", "body_hashes", "checksum"),
)


def partition(team: Team, computer: Computer) -> None:
    side = [other for other in team.computers if other is computer or team.world.odds(0.25)]
    if rest := [other for other in team.computers if other not in side]:
        ways = team.rng.sample([(side, rest), (rest, side)], team.rng.choice((1, 2, 2)))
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
        end = team.rng.choice(computer.ends)
        end.cut(noticed=True)
        end.peer.cut(noticed=team.world.odds(0.6))
        team.world.happened("cut connection", f"{computer} to {end.peer.computer}")


def crash(team: Team, computer: Computer) -> None:
    if computer.archive and team.world.odds(0.4):
        computer.die_after_storage(team.rng.randint(1, 5))
    elif team.world.odds(0.7):
        computer.die_after(team.rng.randint(1, 14))
    else:
        computer.stop(computer.image())
        team.world.happened("crash between transactions", computer.name)


def restart(team: Team, computer: Computer) -> None:
    if team.world.odds(0.15):
        computer.rules = Rules(team.rng.choice((None, *TABOOS)))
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
        if team.auditor and original.archive:
            copy.start_archiving(team.auditor.server, include_me=original.includes_me)
        team.world.happened("cloned home", f"{original} to {copy}")


def flip_bit(team: Team, computer: Computer) -> None:
    """In the body of an entry, edit or link, or anywhere in the row of a run."""
    if computer.has_flip:
        return
    replica, rng = computer.replica, team.rng
    with replica.db.read():
        numbers = replica.db.column("SELECT number FROM runs ORDER BY number")
        runs = {number: replica.runs.get(number) for number in numbers}
    texts = [
        (number, index)
        for number, run in runs.items()
        for index, kind in enumerate(run.columns.kinds)
        if kind != Kind.GOVERN and run.columns.bodies[index]
    ]
    if texts and team.world.odds(0.6):
        number, index = rng.choice(texts)
        what, column, body = "a body", "operations", runs[number].columns.bodies[index]
        at_risk = [(runs[number], index)]
    else:
        number, column, body = rng.choice(numbers), rng.choice(_COLUMNS), b""
        what, hit = "another column", runs[number]
        later = [r for r in runs.values() if r.log == hit.log and r.first_seq >= hit.first_seq]
        at_risk = [(run, index) for run in later for index in range(len(run))]
    damaged = team.history.damaged  # This computer may lack a body that another has lost.
    for header, payload in ((run.header(i), run.payload(i)) for run, i in at_risk):
        damaged[header] = payload or damaged.get(header, b"")
    computer.at_risk |= {run.ref(i) for run, i in at_risk}
    computer.has_flip = computer.ever_had_flip = True
    team.world.happened(f"flipped bit in {what}", f"{computer} {column} {runs[number].tip.seq}")
    team.history.wrong.add(disk.flip_bit(replica.db, number, column, rng, body))


def skew_clock(team: Team, computer: Computer) -> None:
    years = team.rng.randint(-20, 20) or 1
    computer.skew_us = years * _YEAR_US
    team.world.happened("clock years off", f"{computer} by {years}")


def change_address(team: Team, computer: Computer) -> None:
    computer.address = team.network.plug_in(computer)
    computer.swarm.known_addresses.own = [computer.address]
    for end in computer.ends:
        end.cut(noticed=True)
        end.peer.cut(noticed=False)
    computer.neighbours.hurry()
    computer.wake()
    team.world.happened("change of address", computer.name)
