"""Once all have flushed, the archive has what its members hold, and no text that they forgot.

A real `restore` then gives what the `restoring` checker has worked out from the objects.
"""

from bench.simulator.checkers import forgetting, stored
from bench.simulator.checkers.restoring import Auditor
from bench.simulator.computer import Computer
from bench.simulator.history import Item, family_in
from bench.simulator.storage import View
from bench.simulator.team import Team
from bench.simulator.world import ViolationError
from lorelog import ArchiveError, NotAllowedError
from lorelog.engine.roster.access import ME
from lorelog.engine.roster.events import Remove
from lorelog_replication.archive import restore


def check(team: Team, auditor: Auditor) -> None:
    names = auditor.server.objects.keys()
    for computer in filter(team.archives_as_member, team.computers):
        access, operations = computer.access, stored.operations(computer)
        scopes = {s for name, s in access.scopes.items() if name != ME or computer.includes_me}
        held = stored.items([op for op in operations if op.header.log.scope in scopes])
        if lacking := team.history.owed(held) - _restorable_for(computer, auditor):
            raise ViolationError("archived", f"{computer} has not archived {min(lacking)}")
        erased = forgetting.erased_in(team.history, computer, operations)
        with computer.replica.db.read():
            readable = auditor.objects.readable(names, computer.replica.membership.key)
        for name, blob in sorted(readable.items()):
            for run, _ in blob.runs if blob.scope in access.scopes.values() else ():
                for index in range(len(run)):
                    if run.payload(index) and stored.is_among(run.header(index), erased):
                        text = Item(run.ref(index), family_in(run.payload(index)))
                        raise ViolationError(
                            "archived", f"{name} has {text}, forgotten on {computer}"
                        )


def check_restore(team: Team, auditor: Auditor) -> None:
    if not (members := list(filter(team.archives_as_member, team.computers))):
        return
    member = team.rng.choice(members)
    person, server = member.access.identity.person, auditor.server
    expected = team.history.owed(_restorable_for(member, auditor))
    fresh = team.add(member.name[0])
    try:
        fresh.start()
        view = View(server, fresh.name, lambda: None)
        try:
            restore(fresh.memory, team.history.recovery_keys[person], view)
        except ArchiveError as error:
            is_refused = isinstance(error.__cause__, NotAllowedError)
            if is_refused and _stays_by_review(member, team.history.accepted):
                return
            raise
        team.world.happened("archive: restore", f"{fresh} with the key of {member}")
        if lacking := expected - stored.items(stored.operations(fresh)):
            raise ViolationError("archived", f"a restore by {fresh} lacks {min(lacking)}")
        forgetting.check(team.history, fresh)
    finally:
        fresh.stop()
        team.computers.remove(fresh)


def _stays_by_review(member: Computer, accepted: set[bytes]) -> bool:
    """A review can accept a removed person's new device, but their key admits no other."""
    person, events = member.access.identity.person, member.access.roster.events
    removed = {one.event.person for one in events if isinstance(one.event, Remove)}
    admitted = {grant.person for one in events if one.id in accepted for grant in one.grants}
    return person in removed & admitted


def _restorable_for(member: Computer, auditor: Auditor) -> set[Item]:
    """A computer that has left writes its heads with a new key, which a restore does not trust."""
    objects, access = auditor.objects, member.access
    outside = {name for name, device in objects.signers.items() if not access.roster.knows(device)}
    trusted = [name for name in auditor.server.objects if name not in outside]
    return objects.restorable(trusted, access.identity.person)
