"""People and their agents retire, replace, bring back and confirm entries."""

from functools import partial

from bench.simulator import work
from bench.simulator.computer import Computer
from bench.simulator.history import family_of
from bench.simulator.team import Team
from bench.simulator.world import ViolationError
from lorelog import Entry


def retire(
    team: Team, computer: Computer, entry: Entry | None = None, successor: Entry | None = None
) -> None:
    if entry := entry or work.pick(team, computer):
        # A reason starts with the entry's first word, so that checkers know which forget erases it.
        reason = f"{family_of(entry.text).decode()} {team.history.new_word()}"
        team.history.writing(reason, entry.scope)
        agent = "agent" if not successor and team.world.odds(0.5) else None
        with team.acting(computer, "retire", f"{entry.id[:6]} by {agent}, for {reason!r}"):
            caller = computer.memory.as_caller(computer.folder, agent).caller
            caller.retire(entry.id, reason=reason, replaced_by=successor.id if successor else None)
            after = computer.memory.get(entry.id)
            team.world.tally["dispute"] += after.disputed
            if not (after.retired or after.disputed):
                raise ViolationError("retiring", f"{computer} did not retire {entry.id[:6]}")


def replace(team: Team, computer: Computer) -> None:
    if entry := work.pick(team, computer):
        text = work.new_text(team)
        team.history.writing(text, entry.scope)
        with team.acting(computer, "replace", f"{entry.id[:6]} by {text!r}"):
            new = computer.memory.remember(text, scope=entry.scope, replaces=entry.id)
            work.note_written(team, computer, new)


def replace_each_other(team: Team, computer: Computer) -> None:
    """Two computers settle one pair in opposite ways, before either hears of the other."""
    other = team.rng.choice([one for one in team.running if one is not computer] or [computer])
    theirs = {entry.id for entry in other.memory.list(scope="team")}
    both = [entry for entry in computer.memory.list(scope="team") if entry.id in theirs]
    if other is not computer and len(both) > 1:
        one, two = team.rng.sample(sorted(both, key=lambda entry: entry.id), 2)
        team.world.tally["replace each other"] += 1
        retire(team, computer, one, two)
        team.soon(partial(_retire_if_shown, entry=two, successor=one), other, 0)


def unretire(team: Team, computer: Computer) -> None:
    if entry := _a_retired_one(team, computer):
        with team.acting(computer, "unretire", entry.id[:6]):
            computer.memory.unretire(entry.id)


def confirm(team: Team, computer: Computer) -> None:
    """Half the time someone then retires the entry, which for an agent makes a dispute."""
    if entry := work.pick(team, computer):
        with team.acting(computer, "confirm", entry.id[:6]):
            computer.memory.confirm(entry.id)
        if team.world.odds(0.5):
            team.soon(partial(_retire_if_shown, entry=entry), team.rng.choice(team.running), 0)


def forget_retired(team: Team, computer: Computer) -> None:
    if entry := _a_retired_one(team, computer):
        work.forget(team, computer, entry)


def _a_retired_one(team: Team, computer: Computer) -> Entry | None:
    if not computer.memory.list(retired=True, limit=1):
        retire(team, computer)
    return work.pick(team, computer, retired=True)


def _retire_if_shown(
    team: Team, computer: Computer, entry: Entry, successor: Entry | None = None
) -> None:
    if {entry.id, (successor or entry).id} <= {one.id for one in computer.memory.list()}:
        retire(team, computer, entry, successor)
