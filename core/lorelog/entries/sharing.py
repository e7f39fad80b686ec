"""Links between a personal entry and its team copy: what they hide, and when a forget crosses one.

An operation cannot move to another scope. So sharing writes a copy for the team, and a `Link` in
the personal scope. The original is then hidden behind the copy, and the two seem to be one entry.

Forgetting one end of a link also forgets the other. That is irreversible, so we do not cascade when
a review rejected the first end, or when the first forget was itself a cascade. Nor do we when the
original has an edit that the copy lacks, since both then show. Such a link is removed, by
forgetting its operation, so that devices on the first release do not follow it either.

All calls need an open transaction.
"""

from collections.abc import Collection, Iterator

from lorelog.engine.log.ledger import Ledger
from lorelog.engine.log.operation import Header, Kind, NewOperation, Ref
from lorelog.engine.roster.access import ME, TEAM
from lorelog.engine.roster.authority import RosterAuthority, Verdict
from lorelog.entries import forget_notes
from lorelog.entries.content import EntryKind, Link, read_body
from lorelog.entries.lineage_table import LineageTable
from lorelog.entries.row import Row
from lorelog.entries.table import EntryTable


def link_in(header: Header, payload: bytes, authority: RosterAuthority) -> Link | None:
    """The link that an operation makes, if it is our person's and is in force.

    One that leads out of a team is not in force once we are back in that team, whose entry must
    not be hidden or forgotten because of a copy elsewhere.
    """
    scopes = authority.access().scopes
    is_ours = header.log.scope == scopes[ME] and authority.has_effect(header)
    link = read_body(payload, Link) if is_ours else None
    return link if link and link.source_scope != scopes[TEAM] else None


def copies_of(entry: Ref, edits: set[bytes], lineage: LineageTable) -> Iterator[Ref]:
    """The copies that have taken in all these edits of an entry, and so may show in its place."""
    links = lineage.links_of(entry)
    return (link.copy for link in links if link.copy != entry and edits <= set(link.edits))


def shown_for(ref: Ref, lineage: LineageTable, table: EntryTable) -> Row | None:
    """An entry's row or, if it has been shared, that of its copy."""
    seen, waiting = {ref}, [ref]
    while waiting:
        if row := table.with_id((ref := waiting.pop()).id):
            return row
        copies = {link.copy for link in lineage.links_of(ref)} - seen
        seen |= copies
        waiting += copies
    return None


def linked(
    entries: dict[Ref, bytes], lineage: LineageTable, table: EntryTable
) -> tuple[dict[Ref, bytes], dict[Link, Row]]:
    """These entries and all that sharing has hidden behind them, each with its scope.

    The second result has the links that lead on from those to an entry that shows by itself.
    """
    found, waiting, apart = dict(entries), list(entries), dict[Link, Row]()
    while waiting:
        for link in lineage.links_of(waiting.pop()):
            for ref, scope in ((link.source, link.source_scope), (link.copy, link.copy_scope)):
                if ref in found:
                    continue
                if row := table.with_id(ref.id):
                    apart[link] = row
                else:
                    found[ref] = scope
                    waiting.append(ref)
    return found, apart


def cascade_forgets(
    ledger: Ledger, authority: RosterAuthority, lineage: LineageTable
) -> Iterator[tuple[bytes, list[NewOperation]]]:
    """The operations for the links that are due, by scope. Append each batch before the next."""
    me, due = authority.access().scopes[ME], lineage.due()
    yield me, removals(ledger, me, {link for link in due if _is_outdated(ledger, authority, link)})
    for link in due:
        if link not in (neighbours := lineage.links_of(link.source)):
            continue
        for scope, operation in _cascade_forget(ledger, authority, link):
            if operation.target == link.source:  # Its other copies must outlive it.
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
    # An edit whose body has not arrived was never shown, unlike one erased with the source.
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
        # A review may yet reject the copy's forget. Ours must not then cascade back to the copy.
        return [(me, NewOperation(EntryKind.FORGET_CASCADED, target=link.copy)), forget]
    is_cascaded = any(
        header.kind == EntryKind.FORGET_CASCADED for header in ledger.headers.naming(me, link.copy)
    )
    return [] if is_cascaded and not _was_asked_for(ledger, authority, *source) else [forget]


def _was_asked_for(ledger: Ledger, authority: RosterAuthority, scope: bytes, entry: Ref) -> bool:
    """Whether somebody chose to forget this entry. A cascaded forget has no note."""
    notes = forget_notes.held_in(ledger, scope)
    return any(gone.id == entry.id and authority.is_authorized(header) for header, _, gone in notes)


def dead_links(ledger: Ledger, me: bytes) -> set[Ref]:
    """The link operations in a personal scope whose copies are forgotten."""
    links = _links_in(ledger, me)
    return {ref for ref, link in links if ledger.is_forgotten(link.copy_scope, link.copy)}


def _links_in(ledger: Ledger, me: bytes) -> list[tuple[Ref, Link]]:
    held = ledger.runs.read(header.ref for header in ledger.headers.of_kind(me, EntryKind.LINK))
    return [(header.ref, link) for header, body in held if (link := read_body(body, Link))]
