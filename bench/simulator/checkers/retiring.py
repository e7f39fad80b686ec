"""An entry is retired only by a retirement that stands, and no cycle of them hides its entries."""

from graphlib import CycleError, TopologicalSorter

from bench.simulator.checkers import stored
from bench.simulator.computer import Computer
from bench.simulator.history import History
from bench.simulator.world import ViolationError
from lorelog.engine.log.operation import Kind
from lorelog.entries import lifecycle
from lorelog.entries.lifecycle import Retire, Unretire


def check(history: History, computer: Computer) -> None:
    if computer.at_risk:
        return  # A damaged entry shows as it last was.
    operations = stored.operations(computer)
    held = lifecycle.read((op.header, op.payload) for op in operations if op.is_authorized)
    ended = {id for _, body in held if isinstance(body, Unretire) for id in body.retirements}
    forgets = (op.header for op in operations if op.header.kind == Kind.FORGET)
    ended |= {h.target.id for h in forgets if h.target and h.ref.id not in history.rejected}
    standing: dict[bytes, list[Retire]] = {}
    for header, body in held:
        if isinstance(body, Retire) and header.target and header.ref.id not in ended:
            standing.setdefault(header.target.id, []).append(body)
    with computer.store.reading():
        rows = computer.store.entries.columns_after(0, "id", "retired")
    replaced = TopologicalSorter[bytes]()
    for id, is_retired in rows:
        own = standing.get(id, [])
        must_be = any(not (one.agent or one.successor_existed) for one in own)
        if (is_retired and not own) or (must_be and not is_retired):
            raise ViolationError("retiring", f"{computer} has {id.hex()[:6]} in the wrong state")
        if is_retired and all(one.successor_existed for one in own) and len(own) == 1:
            replaced.add(id, *filter(None, [own[0].successor]))
    try:
        replaced.prepare()
    except CycleError:
        raise ViolationError(
            "retiring", f"{computer} hides entries that replace each other"
        ) from None
