"""One page of a recall: entries, then sections of documents, then parts of captured turns."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from lorelog import limits
from lorelog.documents.documents import Documents
from lorelog.documents.layers import PERSONAL, PROJECT
from lorelog.engine.roster.access import ME
from lorelog.entries.checks import checked_limit, checked_page
from lorelog.entries.entry import DocumentExcerpt, Entry, Excerpt, Hits
from lorelog.entries.filters import Filter, Filters
from lorelog.entries.reader import Reader
from lorelog.errors import InvalidInputError, StoreError
from lorelog.memory.parts import Parts
from lorelog.repos.repos import Repos

if TYPE_CHECKING:
    from lorelog.search.embeddings import Known


class Recalling:
    """Its steps are called in the order in which they stand here."""

    def __init__(
        self, query: str, filters: Filters, limit: int, offset: int, min_confidence: float
    ) -> None:
        """The page has `limit` places, after the first `offset`."""
        self._limit, self._offset = checked_limit(limit), checked_page(limit, offset).start
        if not isinstance(min_confidence, int | float) or not 0 <= min_confidence <= 1:
            raise InvalidInputError("the least confidence must be a number from 0 to 1")
        self._query, self._filters, self._min_confidence = query, filters, min_confidence
        self._end = self._offset + self._limit
        self._known: Known = {}
        self._hits, self._excerpts = Hits(), list[Excerpt]()

    def find_entries(self, search: Callable[[str, Filters, int, Known, float], Hits]) -> None:
        self._hits = search(
            self._query, self._filters, self._end, self._known, self._min_confidence
        )

    def find_excerpts(
        self,
        parts: Parts,
        reader: Reader,
        documents: Documents,
        project: Repos | None,
        is_readable: Callable[[Excerpt], bool],
    ) -> None:
        """`parts` and `reader` are those of the first home, which has the captured sessions."""
        query, least, notice = self._query, self._min_confidence, None
        only = _for_excerpts(self._filters, parts, reader)
        try:
            layers = _layers(only, project) if self._limit else []
            sections, notice = documents.search(query, layers, limits.MAX_SECTIONS, self._known)
            self._excerpts += (one for one in sections if one.confidence >= least)
        except StoreError as error:
            notice = f"documents were not searched: {error}"
        if parts.local.is_in_use and not least:  # A captured turn has no confidence.
            try:
                self._excerpts += filter(is_readable, parts.sessions().excerpts(query, only))
            except StoreError as error:
                notice = f"captured sessions were not searched: {error}"
        notices = ". Also, ".join(filter(None, (self._hits.notice, notice)))
        self._hits.notice = " ".join(notices.splitlines()) or None  # A file's name may have breaks.

    def page(self, hand_over: Callable[[list[Entry]], list[Entry]]) -> Hits:
        hits, found, offset, end = self._hits, self._excerpts, self._offset, self._end
        strong = sum(isinstance(one, DocumentExcerpt) and not one.is_weak for one in found)
        first, last = (min(_room(Hits(hits[:n]), strong, n), len(found)) for n in (offset, end))
        shown = hits[offset - first : end - last]
        entries = hand_over([hit.entry for hit in shown])
        page = Hits(
            hit if entry is hit.entry else replace(hit, entry=entry)
            for hit, entry in zip(shown, entries, strict=True)
        )
        page.notice, page.excerpts = hits.notice, found[first:last]
        return page


def _for_excerpts(filters: Filters, parts: Parts, reader: Reader) -> Filter:
    """Excerpts are in no scope, and have no author."""
    wanted = filters.copy()
    author = wanted.pop("author", None)
    with parts.store.reading():
        only = Reader(parts.store, reader.namespaces_seen()).filter(wanted)
    return only if author is None else replace(only, devices=())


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
