"""What a recall finds beside entries: sections of documents, then parts of captured turns."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from lorelog import limits
from lorelog.documents.documents import Documents
from lorelog.documents.layers import PERSONAL, PROJECT
from lorelog.engine.roster.access import ME
from lorelog.entries.entry import Excerpt, Hits
from lorelog.entries.filters import Filter
from lorelog.errors import StoreError
from lorelog.memory.parts import Parts
from lorelog.repos.repos import Repos

if TYPE_CHECKING:
    from lorelog.search.embeddings import Known


def add_excerpts(
    hits: Hits,
    parts: Parts,
    documents: Documents,
    query: str,
    only: Filter,
    limit: int,
    project: Repos | None,
    known: "Known",
    is_readable: Callable[[Excerpt], bool],
) -> None:
    """Excerpts fill the places that entries leave, and take at most one in five from them.

    A section that is a strong match also takes the place of an entry that is a weak one.
    """
    found, room = list[Excerpt](), max(limit - len(hits), limit // 5)
    try:
        sections, notice = documents.search(
            query, _layers(only, project), min(limit, limits.MAX_SECTIONS), known
        )
        strong = sum(not one.is_weak for one in sections)
        room = max(room, min(strong, limit - hits.strong_count))
        found += sections[:room]
    except StoreError as error:
        notice = f"documents were not searched: {error}"
    if parts.local.is_in_use:
        try:
            found += filter(is_readable, parts.sessions().excerpts(query, only))
        except StoreError as error:
            notice = f"captured sessions were not searched: {error}"
    hits.excerpts = found[:room]
    hits.notice = ". Also, ".join(filter(None, (hits.notice, notice))) or None
    del hits[limit - len(hits.excerpts) :]


def _layers(only: Filter, project: Repos | None) -> list[str]:
    """The personal layer is like a global entry in `me`. The project's is in no scope."""
    others = replace(only, scopes=None, repos=None, namespace=None, retired=only.retired or None)
    if only.namespace or others != Filter():
        return []
    is_personal = only.scopes in (None, (ME,)) and (only.repos is None or None in only.repos)
    is_project = only.scopes is None and (only.repos is None or _is_among(project, only.repos))
    return [PERSONAL] * is_personal + [PROJECT] * is_project


def _is_among(project: Repos | None, repos: tuple[str | None, ...]) -> bool:
    repo = project.here() if project else None
    return repo in repos if repo else not any(repos)
