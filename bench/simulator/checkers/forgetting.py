"""Nothing forgotten returns, short of a review that rejects the forget. No file holds its text."""

from bench.simulator.checkers import stored
from bench.simulator.computer import Computer
from bench.simulator.history import History, words_in
from bench.simulator.world import ViolationError
from lorelog.entries.content import Link, read_body
from lorelog.log.operation import Kind


def check(history: History, computer: Computer) -> None:
    shown, operations = stored.shown(computer), stored.operations(computer)
    forgets = [op for op in operations if op.header.kind == Kind.FORGET]
    targets = [(op, op.header.target.id) for op in forgets if op.header.target]
    erased = {id for op, id in targets if op.counts}
    # No forget crosses a link from a rejected end, or back to the copy at which it started.
    void = {op.header.ref.id for op in operations if not op.counts} & history.rejected
    echoes = (op.header.target for op in operations if op.header.kind == Kind.ECHO)
    restorable = {id for op, id in targets if not op.counts} & {ref.id for ref in echoes if ref}
    for op in operations:
        link = op.header.kind == Kind.LINK and op.counts and read_body(op.payload, Link)
        if link and link.copy_scope in computer.standing.entry_scopes:
            source, copy = link.source.id, link.copy.id
            if (source in erased - void and copy not in restorable) or copy in erased - void:
                erased |= {source, copy}
    hidden = {id for op, id in targets if op.header.ref.id not in history.rejected}
    if returned := shown.keys() & (erased | hidden):
        raise ViolationError("forgetting", f"{computer} shows {shown[min(returned)]!r}")

    living = [
        op.payload
        for op in operations
        if op.header.ref.id not in erased and (op.header.target or op.header.ref).id not in erased
    ]
    allowed = words_in(b" ".join(living))
    for path in sorted(computer.folder.rglob("*")):
        if path.is_file() and (left := words_in(path.read_bytes()) - allowed):
            raise ViolationError("forgetting", f"{computer} has {min(left)!r} in {path.name}")
