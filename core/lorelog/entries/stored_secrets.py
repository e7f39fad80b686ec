"""The stored entries that today's secret rules would refuse. Only their owners may erase them."""

from dataclasses import dataclass

from lorelog.entries import sharing
from lorelog.entries.content import EntryKind
from lorelog.entries.policy import secrets_in
from lorelog.entries.store import EntryStore


@dataclass(frozen=True)
class StoredSecret:
    """An entry with a secret in one of its versions. It holds none of the entry's text."""

    id: str
    rule: str
    author: str  # of the entry, who can forget it without asking anyone


def stored_secrets(store: EntryStore, namespace: str | None = None) -> list[StoredSecret]:
    """Each such entry once, in every namespace unless one is given. Needs `reading()`."""
    access, found = store.access(), dict[bytes, StoredSecret]()
    lineage = store.projection.lineage
    logs = (log for scope in access.entry_scopes for log in store.replica.runs.tips_in(scope))
    for run in (run for log in logs for run in store.replica.runs.after(log.id)):
        for index, rule in secrets_in(run, stored=False).items():
            header = run.header(index)
            is_version = header.kind in (EntryKind.ENTRY, EntryKind.EDIT)
            row = is_version and sharing.shown_for(
                header.target or header.ref, lineage, store.entries
            )
            if row and namespace in (None, row.namespace):
                author, _ = access.display_names(row.device)
                found.setdefault(row.id, StoredSecret(row.id.hex(), rule, author))
    return list(found.values())
