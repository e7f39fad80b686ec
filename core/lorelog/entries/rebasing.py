"""Taking the words of a rejected edit out of the edits that were made on top of it.

An edit holds its whole result, so even one that only adds a tag repeats its parent's text. If a
review rejects the parent, such an edit is forgotten too, and its own changes are written again on
top of the versions that remain. These are ordinary edits and forgets, which every release applies.
"""

from collections.abc import Sequence

from lorelog.base.encoding import encode
from lorelog.engine.log.ledger import Ledger
from lorelog.engine.log.operation import Kind, NewOperation, Ref
from lorelog.engine.roster.access import ME
from lorelog.engine.roster.authority import RosterAuthority, Verdict
from lorelog.entries import delta, versions
from lorelog.entries.content import Content, Delta, EntryKind
from lorelog.entries.derivation import Derivation
from lorelog.entries.versions import Revision

_Step = tuple[Revision, Delta]


def operations(
    ledger: Ledger, authority: RosterAuthority, derivation: Derivation, entry: Ref, now_us: int
) -> tuple[bytes, list[NewOperation]]:
    """What to write for an entry, if anything, and in which scope. Needs an open transaction."""
    access, held = authority.access(), ledger.runs.read([entry])
    if not held or (scope := held[0][0].log.scope) not in access.scopes.values():
        return access.scopes[ME], []
    discarded = {
        header.ref.id
        for header in ledger.headers.naming(scope, entry)
        if authority.verdict(header) is Verdict.REJECTED or ledger.is_forgotten(scope, header.ref)
    }
    revisions = versions.in_order(derivation.revisions(*held[0]))
    if ledger.damage.concerning(entry.id):  # It is due again when the missing version comes back.
        return scope, []
    steps = _repeating(revisions, discarded)
    # Whoever writes changed lines again is named as their editor, so a bystander does not.
    writers = {r.header.log.device for r, change in steps if delta.changes_text(change)}
    if not (access.is_admin or all(map(access.is_mine, writers))):
        return scope, []
    discarded |= {revision.id for revision, _ in steps}
    remaining = [revision for revision in revisions if revision.id not in discarded]
    before, current = versions.current(revisions), versions.current(remaining)
    if before is None or current is None:
        return scope, []
    if steps:
        edits = current.edits(lambda base: _replayed(steps, base), now_us, keeps_text=not writers)
    elif current.conflicts and not before.conflicts:
        # Only the discarded edits said that a later version replaces an earlier one.
        edits = current.edits(lambda _: before.content, now_us, keeps_text=False)
    else:
        edits = []
    return scope, [
        *(NewOperation(EntryKind.EDIT, encode(edit), entry) for edit in edits),
        *(NewOperation(Kind.FORGET, target=revision.header.ref) for revision, _ in steps),
    ]


def _repeating(revisions: Sequence[Revision], discarded: set[bytes]) -> list[_Step]:
    """The edits that would say something else without the discarded ones, and all after them."""
    by_id, later = {revision.id: revision for revision in revisions}, set(discarded)
    for revision in revisions:
        if later.intersection(revision.edit.parents):
            later.add(revision.id)
    base = versions.current([revision for revision in revisions if revision.id not in later])
    if base is None:
        return []
    content, suspect, steps = base.content, set(discarded), list[_Step]()
    for revision in revisions:
        if revision.id in discarded or not suspect.intersection(revision.edit.parents):
            continue
        if not revision.is_authorized:  # It waits for a review of its own.
            suspect.add(revision.id)
        elif change := _delta_of(revision, by_id):
            content, own = delta.applied(change, revision.content, content), revision.content
            differs = (content.text, delta.keys_of(content)) != (own.text, delta.keys_of(own))
            if differs or not (suspect - discarded).isdisjoint(revision.edit.parents):
                suspect.add(revision.id)
                steps.append((revision, change))
    return steps


def _delta_of(revision: Revision, by_id: dict[bytes, Revision]) -> Delta | None:
    """An edit of the first release records none, and is compared with its parents while it can."""
    parents = revision.edit.parents
    if revision.edit.delta or not all(parent in by_id for parent in parents):
        return revision.edit.delta
    return delta.between([by_id[parent].content for parent in parents], revision.content)


def _replayed(steps: Sequence[_Step], content: Content) -> Content:
    for revision, change in steps:
        content = delta.applied(change, revision.content, content)
    return content
