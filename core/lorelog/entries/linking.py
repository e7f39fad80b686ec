"""When a forget crosses a link, between an entry and its shared copy.

A forget cannot be taken back. So none follows from a review's rejection, and none from a forget
that was itself only an answer. All calls need an open transaction.
"""

from lorelog.entries.content import Link, read_body
from lorelog.log.ledger import Ledger
from lorelog.log.operation import Kind, NewOperation, Ref
from lorelog.roster.authority import RosterAuthority, Verdict
from lorelog.roster.standing import ME


def answer(
    ledger: Ledger, authority: RosterAuthority, link: Link
) -> list[tuple[bytes, NewOperation]]:
    """What to write, and in which scopes, if one end has outlived the other."""
    source, copy = (link.source_scope, link.source), (link.copy_scope, link.copy)
    is_source_gone = ledger.is_forgotten(*source)
    if is_source_gone == ledger.is_forgotten(*copy):
        return []
    gone, left = (source, copy) if is_source_gone else (copy, source)
    standing = authority.standing()
    verdicts = (authority.verdict(header) for header, _ in ledger.runs.read([gone[1]]))
    if left[0] not in standing.entry_scopes or Verdict.REJECTED in verdicts:
        return []
    me, forget = standing.scopes[ME], (left[0], NewOperation(Kind.FORGET, target=left[1]))
    if not is_source_gone:
        # A review may yet undo the copy's forget, and ours must not then come back to it.
        return [(me, NewOperation(Kind.ECHO, target=link.copy)), forget]
    is_echo = any(header.kind == Kind.ECHO for header in ledger.headers.naming(me, link.copy))
    return [] if is_echo else [forget]


def spent(ledger: Ledger, me: bytes) -> set[Ref]:
    """The link operations in a personal scope whose copies are forgotten."""
    refs = [header.ref for header in ledger.headers.of_kind(me, Kind.LINK)]
    links = ((header.ref, read_body(payload, Link)) for header, payload in ledger.runs.read(refs))
    return {ref for ref, link in links if link and ledger.is_forgotten(link.copy_scope, link.copy)}
