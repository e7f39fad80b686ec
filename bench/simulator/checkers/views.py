"""Views that are rebuilt from the log equal those kept up along the way, and `verify` passes."""

from bench.simulator.computer import Computer
from bench.simulator.team import Team
from bench.simulator.world import ViolationError
from lorelog.entries.row import Row
from lorelog.memory.internals import parts_of
from lorelog.memory.verification import verify_state


def check(team: Team) -> None:
    for computer in team.computers:
        replica = computer.replica
        with replica.db.read():
            is_waiting = computer.at_risk and replica.ledger.damage.all()  # for a good copy
        if faults := verify_state(computer.store) if is_waiting else computer.memory.verify():
            raise ViolationError("views", f"{computer} does not verify: {faults[0]}")
        if is_waiting:
            continue  # The views may hold the only good text, so a rebuild is refused.
        live = _views_of(computer)
        computer.memory.rebuild()
        if _views_of(computer) != live:
            raise ViolationError("views", f"{computer} has other entries once rebuilt")


def _views_of(computer: Computer) -> tuple[dict[Row, object], int]:
    """Each entry, with the terms by which a keyword search finds it."""
    with computer.store.reading():
        rows = map(Row._make, computer.store.entries.columns_after(0, *Row._fields))
        terms = [held[-4:] for held in parts_of(computer.memory).search_index.entries_after(0, -1)]
    by_row = zip((row._replace(number=0) for row in rows), terms, strict=False)
    return dict(by_row), len(terms)
