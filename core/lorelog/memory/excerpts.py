"""What a recall finds beside entries: sections of instructions, then parts of captured turns."""

from lorelog.base.git import Folder
from lorelog.entries.entry import Hits
from lorelog.entries.filters import Filter
from lorelog.errors import StoreError
from lorelog.memory.parts import Parts


def add_excerpts(
    hits: Hits, parts: Parts, query: str, only: Filter, limit: int, project: Folder | None
) -> None:
    """Excerpts fill the places that entries leave, and take at most one in five from them."""
    from lorelog.agents import instruction_search

    room = max(limit - len(hits), limit // 5)
    hits.excerpts = found = instruction_search.search(
        parts.store.home.folder, project, query, only, room
    )
    if parts.local.is_in_use:
        try:
            hits.excerpts = [*found, *parts.sessions().excerpts(query, only)][:room]
        except StoreError as error:
            hits.notice = hits.notice or f"captured sessions were not searched: {error}"
    del hits[limit - len(hits.excerpts) :]
