"""An entry's versions as callers see them. All calls need a transaction from the store.

Sharing makes a new entry, which the team gets with no past. The link to its source is in `me`, so
its owner alone sees the versions from before.
"""

from dataclasses import replace

from lorelog.base.times import to_datetime, to_datetime_or_none
from lorelog.engine.log.operation import Ref
from lorelog.engine.roster.access import AccessState
from lorelog.entries import versions
from lorelog.entries.content import metadata_and_paths
from lorelog.entries.entry import Version
from lorelog.entries.store import EntryStore
from lorelog.entries.versions import Revision


def history_of(store: EntryStore, entry: Ref) -> list[Version]:
    """Each version after those that it replaced."""
    access, projection = store.access(), store.projection
    ordered = versions.in_order(projection.derivation.revisions_at(entry))
    own = [_version(revision, access) for revision in ordered if revision.is_authorized]
    sources = {link.source for link in projection.lineage.links_of(entry)} - {entry}
    # A source that still shows has a history of its own, and one never edited has none to add.
    hidden = (source for source in sorted(sources) if not store.entries.with_id(source.id))
    pasts = [past for source in hidden if len(past := history_of(store, source)) > 1]
    return _joined([version for past in pasts for version in past], own) if own else []


def _joined(earlier: list[Version], own: list[Version]) -> list[Version]:
    """The copy's first version takes the place of the edit that it was copied from."""
    if not earlier:
        return own
    first, replaced = own[0], {parent for version in earlier for parent in version.parents}
    heads = [version for version in earlier if version.id not in replaced]
    if any(head.text != first.text for head in heads):  # It was copied from a merge of them.
        parents, last = tuple(head.id for head in heads), max(head.written_at for head in heads)
        return [*earlier, replace(first, parents=parents, written_at=last), *own[1:]]
    first = replace(
        heads[-1], id=first.id, scope=first.scope, tags=first.tags, metadata=first.metadata
    )
    return [*(version for version in earlier if version.id in replaced), first, *own[1:]]


def _version(revision: Revision, access: AccessState) -> Version:
    content, edit, log = revision.content, revision.edit, revision.header.log
    author, device = access.display_names(log.device)
    return Version(
        id=revision.id.hex(),
        parents=tuple(parent.hex() for parent in edit.parents),
        scope=access.entry_scopes[log.scope],
        text=content.text,
        tags=list(content.tags),
        metadata=metadata_and_paths(content.metadata)[0],
        pinned=content.pinned,
        expires_at=to_datetime_or_none(content.expires_us),
        author=author,
        device=device,
        agent=edit.agent,
        written_at=to_datetime(edit.edited_us),
    )
