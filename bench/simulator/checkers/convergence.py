"""Computers that accept each other end with equal digests and entries in each shared scope.

A removed device is not listened to. So if two devices remove each other and everyone hears the
junior's removal first, the senior's never spreads, and the two groups need not converge. Where
secret rules differ, or a flipped bit took an only copy, entries may differ but digests may not.
"""

from dataclasses import dataclass
from itertools import combinations

from bench.simulator.checkers import roster, stored
from bench.simulator.computer import Computer
from bench.simulator.history import STATES, family_of, items_of
from bench.simulator.team import Team
from lorelog.engine.log.difference import digest
from lorelog.engine.roster.access import ME, AccessState
from lorelog.entries.row import Row


@dataclass(frozen=True)
class _Copy:
    computer: Computer
    access: AccessState
    digests: dict[bytes, bytes]  # by scope
    entries: dict[bytes, set[Row]]  # by scope, without the numbers that are local to a home


def difference(team: Team) -> str | None:
    """The first thing in which two computers differ and should not."""
    for one, other in combinations(map(_copy_of, team.computers), 2):
        if found := _compare(team, one, other):
            return f"{one.computer} and {other.computer} {found}"
    return None


def _compare(team: Team, one: _Copy, other: _Copy) -> str | None:
    ours, theirs = one.access, other.access
    accepts = (
        ours.roster.is_active(theirs.identity.device),
        theirs.roster.is_active(ours.identity.device),
    )
    one_person = ours.identity.person == theirs.identity.person
    if ours.identity.network != theirs.identity.network:
        return "are one person's, in two networks" if one_person and all(accepts) else None
    if team.knows_its_removal(one.computer) and team.knows_its_removal(other.computer):
        return None  # Neither dials any more.
    if not all(accepts):
        apart = any(accepts) and roster.belong_together(one.computer, other.computer)
        return "do not accept each other" if apart else None
    # Where either refuses some bodies, an entry with such a version may show differently.
    is_picky = one.computer.rules.taboo or other.computer.rules.taboo
    excused = team.history.tainted if is_picky else set()
    # An entry of which both have lost a version goes on showing where it did, until a repair.
    at_risk = one.computer.at_risk | other.computer.at_risk
    lost_states: set[bytes] = set()
    if at_risk:
        held = stored.items([*stored.operations(one.computer), *stored.operations(other.computer)])
        damaged = (item for op in team.history.damaged.items() for item in items_of(*op))
        lost = [item for item in damaged if item.ref in at_risk and item not in held]
        # So does an original stay hidden, on the computer that has lost the only copy of its link.
        shares = (team.history.shares.get(item.ref.id) for item in lost)
        originals = {team.history.families.get(share.source.hex()) for share in shares if share}
        excused = excused | {item.family for item in lost} | set(filter(None, originals))
        # An operation that retires or confirms may have no words, and is known by its target.
        wordless = {item.ref for item in lost if item.family == STATES}
        lost_states = {h.target.id for h in team.history.damaged if h.target and h.ref in wordless}
    for name, scope in ours.scopes.items():
        if name == ME and not one_person:
            continue
        if one.digests[scope] != other.digests[scope]:
            return f"have different digests of {name}"
        for row in sorted(one.entries[scope] ^ other.entries[scope], key=lambda row: row.id):
            if family_of(row.text) not in excused and row.id not in lost_states:
                return f"differ on the {name} entry {row.id.hex()[:6]} {row.text!r}"
    return None


def _copy_of(computer: Computer) -> _Copy:
    replica = computer.replica
    with replica.db.read():
        change_seq = replica.runs.change_seq()
    with computer.store.reading():
        if replica.runs.change_seq() != change_seq:
            computer.wake()  # Updating the views has forgotten the other end of a shared entry.
        access = replica.access()
        logs = {scope: replica.runs.tips_in(scope) for scope in access.scopes.values()}
        rows = [Row._make(row) for row in computer.store.entries.columns_after(0, *Row._fields)]
        numbers = {s: {replica.runs.number_of(log.id) for log in logs[s]} for s in logs}
    return _Copy(
        computer,
        access,
        {scope: digest(tips.values()) for scope, tips in logs.items()},
        {s: {r._replace(number=0, log=0) for r in rows if r.log in numbers[s]} for s in logs},
    )
