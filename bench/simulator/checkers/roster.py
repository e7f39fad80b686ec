"""The roster does not depend on the order of delivery, and a removal shuts out what came after."""

from collections.abc import Iterable

from bench.simulator.computer import Computer
from bench.simulator.team import Team
from bench.simulator.world import ViolationError
from lorelog.engine.log.difference import digest
from lorelog.engine.roster import events, resolution
from lorelog.engine.roster.events import FOUNDING, SignedEvent
from lorelog.engine.roster.roster import Roster

Events = dict[tuple[bool, bytes], SignedEvent]  # by whether it is the founding one, and its id


def check_agreement(team: Team) -> None:
    """Computers that hold the same events got them in different orders."""
    first: dict[bytes, Computer] = {}
    for computer in team.computers:
        with computer.replica.db.read():
            tips = computer.replica.runs.tips_in(computer.access.identity.network)
        other = first.setdefault(digest(tips.values()), computer)
        if other.access.roster != computer.access.roster:
            raise ViolationError("roster", f"{computer} and {other} read the same acts differently")


def check(team: Team) -> None:
    for computer in team.computers:
        roster, held = computer.access.roster, list(_events_of(computer).items())
        team.rng.shuffle(held)
        if _resolve(roster.network, held) != roster:
            raise ViolationError("roster", f"{computer}'s acts give another roster when shuffled")
        _check_cutoffs(team, computer, roster)


def belong_together(one: Computer, other: Computer) -> bool:
    """Whether all that the two know makes both members, and overturns no removal that either knows.

    A removed device is not listened to, so a removal can be overturned only through a third party.
    """
    views = [one.access.roster, other.access.roster]
    whole = _resolve(views[0].network, (_events_of(one) | _events_of(other)).items())
    both = whole.is_active(one.device) and whole.is_active(other.device)
    return both and all(_removals(view) <= _removals(whole) for view in views)


def _removals(roster: Roster) -> set[bytes]:
    return {removal.id for device in roster.devices.values() for removal in device.removals}


def _check_cutoffs(team: Team, computer: Computer, roster: Roster) -> None:
    history = team.history
    with computer.store.reading():
        rows = computer.store.entries.columns_after(0, "id", "device", "log")
        runs = computer.replica.runs
        team_logs = runs.tips_in(computer.access.scopes["team"])
        numbers = {runs.number_of(log.id) for log in team_logs}
    for id, device, log in rows:
        if log in numbers and device in roster.devices and id not in history.accepted:
            earlier = history.removals[: history.removals_before.get(id, 0)]
            if any(removal.id in earlier for removal in roster.devices[device].removals):
                problem = f"{computer} shows {id.hex()[:6]}, written after its author's removal"
                raise ViolationError("roster", problem)


def _events_of(computer: Computer) -> Events:
    network, runs = computer.access.identity.network, computer.replica.runs
    found = {}
    with computer.replica.db.read():
        for run in [run for log in runs.tips_in(network) for run in runs.after(log.id)]:
            for index in range(len(run)):
                founds, id = index == 0 and run.founds_its_scope, run.ref(index).id
                under = FOUNDING if founds else network
                found[founds, id] = events.read(under, id, run.log.device, run.payload(index))
    return found


def _resolve(network: bytes, held: Iterable[tuple[tuple[bool, bytes], SignedEvent]]) -> Roster:
    held = list(held)
    founding = next(event for (founds, _), event in held if founds)
    return resolution.resolve(
        network, founding, [event for (founds, _), event in held if not founds]
    )
