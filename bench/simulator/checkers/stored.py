"""What a home's logs hold, read from the runs themselves and from no index or view."""

from dataclasses import dataclass

from bench.simulator.computer import Computer
from bench.simulator.history import Item, items_of
from lorelog.engine.log.operation import Header


@dataclass(frozen=True)
class Stored:
    header: Header
    payload: bytes
    is_authorized: bool


def operations(computer: Computer) -> list[Stored]:
    """The product is believed that an operation does not count only if its author is out."""
    replica = computer.replica
    with replica.db.read():
        runs = [run for log_id in replica.runs.log_ids() for run in replica.runs.after(log_id)]
        is_active = replica.access().roster.is_active
        return [
            Stored(h, run.payload(i), is_active(h.log.device) or replica.authority.is_authorized(h))
            for run in runs
            for i, h in enumerate(map(run.header, range(len(run))))
        ]


def shown(computer: Computer) -> dict[bytes, str]:
    """The text of each entry by its id, duplicates included."""
    with computer.store.reading():
        return dict(computer.store.entries.columns_after(0, "id", "text"))


def is_among(header: Header, entries: set[bytes]) -> bool:
    """Whether an operation is one of these entries, or names one as an edit does."""
    return header.ref.id in entries or (header.target or header.ref).id in entries


def items(held: list[Stored]) -> set[Item]:
    return {item for op in held for item in items_of(op.header, op.payload)}
