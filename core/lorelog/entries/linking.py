"""When a forget crosses a link, between an entry and its shared copy.

A forget cannot be taken back. So none follows from a review's rejection, and none from a forget
that was itself a cascade. Nor does one cross between rows that show apart. Such a link is
removed, by forgetting its operation, so that devices on the first release do not follow it either.
All calls need an open transaction.
"""

from collections.abc import Collection, Iterator

from lorelog.engine.log.ledger import Ledger
from lorelog.engine.log.operation import Kind, NewOperation, Ref
from lorelog.engine.roster.access import ME
from lorelog.engine.roster.authority import RosterAuthority, Verdict
from lorelog.entries.content import EntryKind, Link, read_body
from lorelog.entries.lineage_table import LineageTable


def cascade_forgets(
    ledger: Ledger, authority: RosterAuthority, lineage: LineageTable
) -> Iterator[tuple[bytes, list[NewOperation]]]:
    """What to write for the links that are due, and where. Write each before taking the next."""
    me, due = authority.access().scopes[ME], lineage.due()
    yield me, removals(ledger, me, {link for link in due if _is_outdated(ledger, authority, link)})
    for link in due:
        if link not in (neighbours := lineage.links_of(link.source)):
            continue
        for scope, operation in _cascade_forget(ledger, authority, link):
            if operation.target == link.source:  # Its other copies are entries of their own.
                others = {n for n in neighbours if n.source == link.source and n.copy != link.copy}
                yield me, removals(ledger, me, others)
            yield scope, [operation]


def _is_outdated(ledger: Ledger, authority: RosterAuthority, link: Link) -> bool:
    """Whether the source has an edit that the copy lacks, as from another device meanwhile."""
    scope = link.source_scope
    edits = [
        header.ref
        for header in ledger.headers.naming(scope, link.source)
        if header.kind == EntryKind.EDIT and header.ref.id not in link.edits
        if authority.is_authorized(header) and not ledger.is_forgotten(scope, header.ref)
    ]
    # An edit whose body has not come does not show. One erased along with the source did.
    return bool(edits) and (
        ledger.is_forgotten(scope, link.source) or any(body for _, body in ledger.runs.read(edits))
    )


def removals(ledger: Ledger, me: bytes, links: Collection[Link]) -> list[NewOperation]:
    """The forgets that remove these links, and leave both ends of each as they are."""
    held = _links_in(ledger, me) if links else ()
    return [NewOperation(Kind.FORGET, target=ref) for ref, link in held if link in links]


def _cascade_forget(
    ledger: Ledger, authority: RosterAuthority, link: Link
) -> list[tuple[bytes, NewOperation]]:
    """What to write, and in which scopes, if one end has outlived the other."""
    source, copy = (link.source_scope, link.source), (link.copy_scope, link.copy)
    is_source_gone = ledger.is_forgotten(*source)
    if is_source_gone == ledger.is_forgotten(*copy):
        return []
    gone, left = (source, copy) if is_source_gone else (copy, source)
    access = authority.access()
    verdicts = (authority.verdict(header) for header, _ in ledger.runs.read([gone[1]]))
    if left[0] not in access.entry_scopes or Verdict.REJECTED in verdicts:
        return []
    me, forget = access.scopes[ME], (left[0], NewOperation(Kind.FORGET, target=left[1]))
    if not is_source_gone:
        # A review may yet undo the copy's forget, and ours must not then come back to it.
        return [(me, NewOperation(EntryKind.FORGET_CASCADED, target=link.copy)), forget]
    is_cascaded = any(
        header.kind == EntryKind.FORGET_CASCADED for header in ledger.headers.naming(me, link.copy)
    )
    return [] if is_cascaded else [forget]


def dead_links(ledger: Ledger, me: bytes) -> set[Ref]:
    """The link operations in a personal scope whose copies are forgotten."""
    links = _links_in(ledger, me)
    return {ref for ref, link in links if ledger.is_forgotten(link.copy_scope, link.copy)}


def _links_in(ledger: Ledger, me: bytes) -> list[tuple[Ref, Link]]:
    held = ledger.runs.read(header.ref for header in ledger.headers.of_kind(me, EntryKind.LINK))
    return [(header.ref, link) for header, body in held if (link := read_body(body, Link))]
