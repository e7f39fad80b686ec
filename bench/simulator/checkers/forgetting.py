"""Nothing forgotten returns, short of a review that rejects the forget. No file holds its text.

A home's logs say which operations have reached it. Whether one of them may be without effect is
decided by the simulator's history alone: the product can add to what is demanded, and never excuse.

An entry and its shared copy need not go together if a review rejects one of them, if the entry has
an edit that the sharer had not seen, or if it was shared twice. A computer whose roster has it
removed signs no forgets, so there the second of the two must go only once the computer has left.
"""

from bench.simulator.checkers import stored
from bench.simulator.checkers.stored import Stored
from bench.simulator.computer import Computer
from bench.simulator.history import History, Share, family_of, words_in
from bench.simulator.world import ViolationError
from lorelog import Entry
from lorelog.engine.log.operation import Kind
from lorelog.entries.content import EntryKind, Link, read_body


def note_share(history: History, computer: Computer, entry: Entry, before: list[Stored]) -> None:
    """Record a share that has just been acknowledged. `before` is what the home held until then."""
    identity, old = computer.access.identity, {op.header.ref for op in before}
    seen = frozenset(words_in(b" ".join(op.payload for op in before)))
    shares = {
        op.header.ref.id: Share(
            link.source.id, link.copy.id, link.copy_scope, identity.person, seen
        )
        for op in stored.operations(computer)
        if op.header.kind == EntryKind.LINK and op.header.ref not in old
        if (link := read_body(op.payload, Link))
    }
    if bytes.fromhex(entry.id) not in {share.source for share in shares.values()}:
        raise ViolationError("forgetting", f"{computer} did not link {entry.id[:6]} to its copy")
    history.shares |= shares
    history.families |= {share.copy.hex(): family_of(entry.text) for share in shares.values()}
    history.unrecorded_shares -= 1


def note_unknown_links(history: History, computer: Computer, named: list[bytes]) -> None:
    """Without the link, a forget of a copy cannot take its original. That follows later."""
    if copies := {id: share.copy for id, share in history.shares.items() if share.copy in named}:
        held = {op.header.ref.id for op in stored.operations(computer)}
        history.forgets_before_link |= {
            (computer.device, copies[id]) for id in copies.keys() - held
        }


def check(history: History, computer: Computer) -> None:
    shown, operations = stored.shown(computer), stored.operations(computer)
    erased = erased_in(history, computer, operations)
    if returned := shown.keys() & (erased | _withdrawn(history, operations)):
        raise ViolationError("forgetting", f"{computer} shows {shown[min(returned)]!r}")

    # The text of a damaged entry stays in the views, from which it may be saved.
    bodies = [*((op.header, op.payload) for op in operations), *history.damaged.items()]
    living = [payload for header, payload in bodies if not stored.is_among(header, erased)]
    allowed = words_in(b" ".join(living))
    for path in sorted(computer.folder.rglob("*")):
        if path.is_file() and (left := words_in(path.read_bytes()) - allowed):
            raise ViolationError("forgetting", f"{computer} has {min(left)!r} in {path.name}")


def check_once_left(history: History, computer: Computer) -> None:
    """The owner of a removed computer runs `lorelog leave`, as every refused command advises."""
    if not computer.access.is_active:
        computer.memory.network.leave()
        check(history, computer)


def erased_in(history: History, computer: Computer, operations: list[Stored]) -> set[bytes]:
    """The ids of the entries that must be gone from a home which holds these operations."""

    def stands(op: Stored) -> bool:
        return op.is_authorized or not history.may_be_out(op.header.log.device)

    forgets = _forgets(operations)
    erased = {id for op, id in forgets if stands(op)}
    if not computer.access.is_active:
        return erased
    asked = [(op, id) for op, id in forgets if (op.header.log.device, id) in history.forgets]
    meant = {id for op, id in asked if stands(op)}
    doubtful = {id for op, id in asked if not stands(op)}
    rejected = {op.header.ref.id for op in operations if not stands(op)} & history.rejected
    withdrawn = _withdrawn(history, operations)
    for op in operations:
        share = history.shares.get(op.header.ref.id)
        if not (share and stands(op) and share.scope in computer.access.entry_scopes):
            continue
        # One review may reject a link, which erases it, while another accepts it.
        may_be_gone = history.may_unlink(share) or op.header.ref.id in history.rejected
        is_gone = not op.payload or op.header.ref.id in withdrawn
        if history.is_edited_apart(share) or (may_be_gone and is_gone):
            continue
        crossing = erased - rejected
        # An original that went only in answer to its copy does not take that copy along. The copy
        # waits for its own forget, which may be under review, or still on its way from its author.
        signers = {forget.header.log.device for forget, id in forgets if id == share.source}
        askers = {device for device, id in history.forgets if id == share.copy}
        early = {device for device, id in history.forgets_before_link if id == share.copy}
        is_asked_elsewhere = bool(askers) and (askers - early).isdisjoint(signers)
        is_answer = (share.copy in doubtful or is_asked_elsewhere) and share.source not in meant
        if share.copy in crossing or (share.source in crossing and not is_answer):
            erased |= {share.source, share.copy}
    return erased


def _withdrawn(history: History, operations: list[Stored]) -> set[bytes]:
    """The ids that a forget names which nobody has rejected. It may still wait for a review."""
    return {id for op, id in _forgets(operations) if op.header.ref.id not in history.rejected}


def _forgets(operations: list[Stored]) -> list[tuple[Stored, bytes]]:
    """Each with the id of its target."""
    forgets = (op for op in operations if op.header.kind == Kind.FORGET)
    return [(op, op.header.target.id) for op in forgets if op.header.target]
