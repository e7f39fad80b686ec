"""When a forget crosses a link, between an entry and its shared copy.

A forget cannot be taken back, so none follows from an operation that a review may overturn.
All calls need an open transaction.
"""

from lorelog.entries.content import Link, read_body
from lorelog.log.ledger import Authority, Ledger
from lorelog.log.operation import Kind, Ref


def end_to_forget(ledger: Ledger, authority: Authority, link: Link) -> tuple[bytes, Ref] | None:
    """The scope and place of the end that has outlived the other, if it is to go as well."""
    source, copy = (link.source_scope, link.source), (link.copy_scope, link.copy)
    if ledger.is_forgotten(*source):
        # The original may have gone only in answer to a forget of the copy that no longer counts.
        is_named = any(header.kind == Kind.FORGET for header in ledger.headers.naming(*copy))
        return None if is_named else copy
    if not ledger.is_forgotten(*copy):
        return None
    # A review rejects a removed device's copy by forgetting it, which says nothing of the original.
    counts = all(authority.counts(header) for header, _ in ledger.runs.read([link.copy]))
    return source if counts else None


def spent(ledger: Ledger, me: bytes) -> set[Ref]:
    """The link operations in a personal scope whose copies are forgotten."""
    refs = [header.ref for header in ledger.headers.of_kind(me, Kind.LINK)]
    links = ((header.ref, read_body(payload, Link)) for header, payload in ledger.runs.read(refs))
    return {ref for ref, link in links if link and ledger.is_forgotten(link.copy_scope, link.copy)}
