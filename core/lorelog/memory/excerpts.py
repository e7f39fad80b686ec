"""What a recall finds beside entries: sections of instructions, then parts of captured turns."""

from lorelog.base.git import Folder
from lorelog.entries.entry import Hits
from lorelog.entries.filters import Filter
from lorelog.entries.store import EntryStore
from lorelog.errors import StoreError


def add_excerpts(
    hits: Hits, store: EntryStore, query: str, only: Filter, limit: int, project: Folder | None
) -> None:
    """Excerpts fill the places that entries leave, and take at most one in five from them."""
    from lorelog.agents import instruction_search

    room = max(limit - len(hits), limit // 5)
    hits.excerpts = found = instruction_search.search(store.home.folder, project, query, only, room)
    if store.local.is_in_use:
        from lorelog.sessions.sessions import Sessions

        try:
            hits.excerpts = [*found, *Sessions(store).excerpts(query, only)][:room]
        except StoreError as error:
            hits.notice = hits.notice or f"captured sessions were not searched: {error}"
    del hits[limit - len(hits.excerpts) :]
