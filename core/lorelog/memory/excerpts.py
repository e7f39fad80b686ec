"""What a recall finds beside entries: sections of documents, then parts of captured turns."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from lorelog import limits
from lorelog.documents.documents import Documents
from lorelog.documents.layers import PERSONAL, PROJECT
from lorelog.engine.roster.access import ME
from lorelog.entries.entry import DocumentExcerpt, Excerpt, Hits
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
    *,
    offset: int = 0,
    min_confidence: float = 0,
) -> None:
    """Cut `hits` to one page, of `limit` places after the first `offset`, and add its excerpts."""
    end, notice = offset + limit, None
    sections, turns = list[DocumentExcerpt](), list[Excerpt]()
    try:
        layers = _layers(only, project) if limit else []
        sections, notice = documents.search(query, layers, limits.MAX_SECTIONS, known)
        sections = [one for one in sections if one.confidence >= min_confidence]
    except StoreError as error:
        notice = f"documents were not searched: {error}"
    if parts.local.is_in_use and not min_confidence:  # A captured turn has no confidence.
        try:
            turns += filter(is_readable, parts.sessions().excerpts(query, only))
        except StoreError as error:
            notice = f"captured sessions were not searched: {error}"
    found, strong = [*sections, *turns], sum(not one.is_weak for one in sections)
    first, last = (min(_room(Hits(hits[:n]), strong, n), len(found)) for n in (offset, end))
    hits.excerpts = found[first:last]
    hits.notice = ". Also, ".join(filter(None, (hits.notice, notice))) or None
    hits[:] = hits[offset - first : end - last]


def _room(hits: Hits, strong_sections: int, places: int) -> int:
    """Excerpts fill the places that entries leave, and take at most one in five from them.

    A section that is a strong match also takes the place of an entry that is a weak one. One more
    place adds at most one to the room, so pages neither lose nor repeat anything.
    """
    return max(places - len(hits), places // 5, min(strong_sections, places - hits.strong_count))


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
