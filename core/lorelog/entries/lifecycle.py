"""Retiring and confirming an entry: the operations, and the state that they add up to.

The rules
1. An entry is retired while it has a retirement that no `Unretire` names. An `Unretire` names only
   those that its author had seen, so the retirements are an observed-remove set, which is a CRDT.
2. An agent's retirement of a pinned or confirmed entry is only a dispute, and the entry still
   shows. That holds if the agent saw the pin, and also if the two happened apart.
3. Two devices can replace two entries by each other. Such retirements are disputes too, or else
   both entries would be hidden.
4. A confirmation is for one text. It lapses when an agent changes the text, but not when a person
   does.

Each operation has the entry as its target, so a forget of the entry erases it, reason and all. The
first release stores, relays and erases these operations, and otherwise ignores them.
"""

from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256
from typing import Annotated

import msgspec
from msgspec import Meta

from lorelog import limits
from lorelog.base.encoding import Bytes32, Record, encode
from lorelog.engine.log.operation import Header, NewOperation, Ref
from lorelog.engine.roster.access import ME
from lorelog.entries.content import EntryKind, Label, Moment, read_body
from lorelog.entries.row import OpenRetirement, Row


class Retire(Record, frozen=True):
    at_us: Moment
    agent: Label | None = None
    session: Label | None = None
    successor: Bytes32 | None = None  # the id of the entry that replaces this one
    # A successor that is written with the retirement cannot lead back here, but an older one may.
    successor_existed: bool = False
    is_dispute: bool = False
    reason: Annotated[str, Meta(max_length=limits.MAX_REASON_TO_RETIRE_CHARS)] = ""


class Unretire(Record, frozen=True):
    at_us: Moment
    retirements: tuple[Bytes32, ...]


class Confirm(Record, frozen=True):
    at_us: Moment
    text_hash: Bytes32


Body = Retire | Unretire | Confirm
Held = Sequence[tuple[Header, Body]]

SHAPES: dict[int, type[Body]] = {
    EntryKind.RETIRE: Retire,
    EntryKind.UNRETIRE: Unretire,
    EntryKind.CONFIRM: Confirm,
}
_KINDS = {shape: kind for kind, shape in SHAPES.items()}


def read(operations: Iterable[tuple[Header, bytes]]) -> Held:
    """Those of these operations that belong here and have their bodies."""
    known = ((header, payload) for header, payload in operations if header.kind in SHAPES)
    return [(h, body) for h, payload in known if (body := read_body(payload, SHAPES[h.kind]))]


def operation(body: Body, entry: Ref) -> NewOperation:
    return NewOperation(_KINDS[type(body)], encode(body), entry)


def confirmation(text: str, at_us: int) -> Confirm:
    return Confirm(at_us, sha256(text.encode()).digest())


def open_retirements(held: Held) -> list[tuple[Header, Retire]]:
    undone = {id for _, body in held if isinstance(body, Unretire) for id in body.retirements}
    found = [(h, body) for h, body in held if isinstance(body, Retire) and h.ref.id not in undone]
    return sorted(found, key=lambda pair: (pair[1].at_us, pair[0].ref.id))


def is_protected(row: Row) -> bool:
    """Whether an agent may only dispute it. A pin that an agent gave its own note is no bar."""
    is_agents_note = row.scope == ME and row.last_agent is not None
    return row.confirmed_us is not None or (bool(row.pinned) and not is_agents_note)


def with_state(row: Row, held: Held, leads_back: Callable[[bytes], bool]) -> Row:
    """`leads_back` tells whether a chain of replacements goes from an entry to this row's."""
    text_hash = confirmation(row.text, 0).text_hash
    confirmed = [
        body.at_us
        for _, body in held
        if isinstance(body, Confirm) and (body.text_hash == text_hash or not row.last_agent)
    ]
    row = row._replace(confirmed_us=max(confirmed, default=None))

    if not (found := open_retirements(held)):
        return row
    on_cycle = {
        header.ref.id
        for header, body in found
        if body.successor and body.successor_existed and leads_back(body.successor)
    }
    is_retired = any(
        header.ref.id not in on_cycle
        and not (body.agent and (body.is_dispute or is_protected(row)))
        for header, body in found
    )
    listed = [
        OpenRetirement(
            header.ref.id.hex(),
            header.log.device.hex(),
            body.agent,
            body.at_us,
            body.reason,
            body.successor.hex() if body.successor else None,
            header.ref.id in on_cycle and not is_retired,
        )
        for header, body in found
    ]
    return row._replace(
        retired=is_retired,
        retirements=msgspec.json.encode(listed).decode(),
        changed_us=max(row.changed_us, found[-1][1].at_us) if is_retired else row.changed_us,
    )


def restated(row: Row, entry: Ref) -> list[NewOperation]:
    """The operations that give an entry, which is a copy of this row, the row's state."""
    bodies: list[Body] = [
        Retire(
            one.at_us,
            # Who decided is lost, so a retirement in effect becomes the copier's own.
            None if row.retired else one.agent or "unknown",
            successor=bytes.fromhex(one.successor) if one.successor else None,
            is_dispute=not row.retired,
            reason=one.reason,
        )
        for one in row.retirement_list()
    ]
    # The copy names the agent that first wrote the entry, even if a person has reworded it since.
    if row.confirmed_us is not None or (row.agent and not row.last_agent):
        bodies.append(confirmation(row.text, row.confirmed_us or row.changed_us))
    return [operation(body, entry) for body in bodies]
