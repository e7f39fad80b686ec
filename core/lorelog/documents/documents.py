"""The documents of one folder's project, with the user's own AGENTS.md: what each call finds there.

Every call first looks at the files, so its answer is of the working tree as it is now. Parts are
ranked as entries are, but among themselves. A superseded decision record is never found.
"""

import hashlib
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

from lorelog import limits
from lorelog.base import git
from lorelog.base.times import to_datetime
from lorelog.documents.index import DocumentIndex
from lorelog.documents.indexes import Indexes
from lorelog.documents.kinds import DECISION, kind_of
from lorelog.documents.layers import PERSONAL, PROJECT
from lorelog.entries.entry import DocumentExcerpt
from lorelog.entries.filters import Filter
from lorelog.errors import EmbedderError
from lorelog.search.passages import best_part
from lorelog.search.prompts import queries_in
from lorelog.search.service import Progress

if TYPE_CHECKING:
    from lorelog.search.embeddings import Known
    from lorelog.search.match import Match

_SPARE = 10  # matches, for those in one section or in records that others supersede
_TELLING_WORDS = 3
_LEAST_COVERAGE = 0.45  # about half of the query
_LEAST_CONFIDENCE, _LEAST_CONFIDENCE_UNASKED = 0.1, 0.2


@dataclass(frozen=True)
class Survey:
    """Paths are from the top of the repository."""

    files: list[str]
    superseded: list[str]
    skipped: list[tuple[str, str]]  # each with the reason
    sections: int


@dataclass(frozen=True)
class Found:
    """A part, with what a hook needs to tell whether its agent has read it already."""

    excerpt: DocumentExcerpt
    section: int
    files: list[
        tuple[str, bool]
    ]  # all that have this text, and whether each says it always applies
    is_governing: bool = False  # Its document governs the file that it was found for.


class Documents:
    def __init__(self, indexes: Indexes, folder: git.Folder | None) -> None:
        self._indexes = indexes
        self._top = git.project_root(folder) if folder else ""

    def survey(self) -> Survey:
        """What the project has."""

        def of(index: DocumentIndex) -> Survey:
            ours = [one for one in index.sources if one.layer == PROJECT]
            problems = [(one.path, one.summary.problem) for one in ours if one.summary.problem]
            held = [one for one in ours if one.summary.ids and one.path not in index.superseded]
            parts = sum(len(one.summary.ids) for one in held)
            return Survey([one.path for one in held], sorted(index.superseded), problems, parts)

        found = self._indexes.using(self._top, of) or Survey([], [], [], 0)
        return replace(found, skipped=[*found.skipped, *self._indexes.skipped(self._top).items()])

    def embed(self, progress: Progress | None = None, seconds: float = float("inf")) -> int:
        """Embed for at most about that long. Returns how many parts are left for the service."""
        deadline = time.monotonic() + seconds

        def work(index: DocumentIndex) -> int:
            left = 0
            try:
                for done, left in index.searcher.updating():
                    if progress:
                        progress(done, done + left)
                    if time.monotonic() >= deadline:
                        break
            except EmbedderError:
                pass  # The next recall says why.
            if left:
                self._indexes.leave_to_service(index)
            return left

        return self._indexes.using(self._top, work) or 0

    def sample_question(self) -> str | None:
        """A query that the project's documents answer, to show a first recall with."""

        def of(index: DocumentIndex) -> str | None:
            ours = (
                s for s in index.sources if s.layer == PROJECT and s.path not in index.superseded
            )
            ordered = sorted(ours, key=lambda s: (kind_of(s.path) == DECISION, s.path.count("/")))
            for source in (one for one in ordered if one.summary.ids):
                parts = [index.part(id) for id in source.summary.ids]
                titles = [title for part in parts for title in reversed(part.heading.split(" > "))]
                # A title of several words says more than "Context" or "Tests" does.
                title = next((one for one in titles if len(one.split()) >= _TELLING_WORDS), None)
                return " ".join((title or parts[0].text).lstrip("0123456789.:-* ").split()[:8])
            return None

        return self._indexes.using(self._top, of)

    def search(
        self, query: str, layers: Sequence[str], limit: int, known: Known
    ) -> tuple[list[DocumentExcerpt], str | None]:
        """The best parts, with the user's own first, and a notice if some were searched in part."""

        def work(index: DocumentIndex) -> tuple[list[DocumentExcerpt], str | None]:
            only = Filter(scopes=tuple(layers))
            results = index.searcher.search(query, only, limit + _SPARE, 0, known=known)
            telling = _current(index, _telling(results.matches, _LEAST_CONFIDENCE))
            found = [_excerpt(index, m.row.id, m, query) for m in islice(telling, limit)]
            found.sort(key=lambda excerpt: (excerpt.is_weak, excerpt.layer != PERSONAL))
            if results.unembedded:
                self._indexes.leave_to_service(index)
                return found, (
                    f"{results.unembedded:,} sections of documents were searched by keyword only, "
                    "since they are not embedded yet; `lorelog serve` or `lorelog init` embeds them"
                )
            unread = (one for one in index.sources if one.summary.problem and one.layer in layers)
            if (one := next(unread, None)) and all(excerpt.is_weak for excerpt in found):
                return found, f"{one.path} was not searched, since {one.summary.problem}"
            return found, None

        return (self._indexes.using(self._top, work) if layers and limit else None) or ([], None)

    def bearing_on(self, text: str, limit: int, known: Known, *, by_meaning: bool) -> list[Found]:
        """As `SearchService.bearing_on`."""

        def work(index: DocumentIndex) -> list[Found]:
            matches = index.searcher.needed(
                queries, Filter(), limit + _SPARE, 0, by_meaning=by_meaning, known=known
            )
            if index.searcher.has_backlog:
                self._indexes.leave_to_service(index)
            best = islice(_current(index, _telling(matches, _LEAST_CONFIDENCE_UNASKED)), limit)
            return [_found(index, match.row.id, match, text) for match in best]

        queries = queries_in(text)
        return (self._indexes.using(self._top, work) if queries else None) or []

    def tied_to(self, paths: Sequence[str]) -> list[tuple[str, Found]]:
        """For each of the project's files, a few parts that name it or govern it."""

        def work(index: DocumentIndex) -> list[tuple[str, Found]]:
            found = []
            for path in paths:
                tied = dict(index.tied_to(path))
                for id in islice(_distinct(index, tied), limits.MAX_SECTIONS_FOR_FILE):
                    one = replace(_found(index, id, None, path), is_governing=tied[id])
                    found.append((path, one))
            return found

        return self._indexes.using(self._top, work) or []


def _current(index: DocumentIndex, matches: Iterable[Match]) -> Iterable[Match]:
    by_id = {m.row.id: m for m in matches if index.source_of(m.row.id).path not in index.superseded}
    return (by_id[id] for id in _distinct(index, by_id))


def _distinct(index: DocumentIndex, ids: Iterable[bytes]) -> Iterator[bytes]:
    """The first of the parts that are shown as the same text."""
    seen = set[tuple[str, str]]()
    for part in map(index.part, ids):
        if (shown := (part.heading, part.context)) not in seen:
            seen.add(shown)
            yield part.id


def _telling(matches: Iterable[Match], least_confidence: float) -> Iterator[Match]:
    """Some part of a long document shares a word with nearly any query."""
    for match in matches:
        is_by_meaning = match.cosine != 0
        if match.coverage >= _LEAST_COVERAGE or (
            is_by_meaning and match.confidence >= least_confidence
        ):
            yield match


def _found(index: DocumentIndex, id: bytes, match: Match | None, query: str) -> Found:
    sources = map(index.source_of, index.copies_of(id))
    files = [(one.file, one.summary.always_applies) for one in sources]
    return Found(_excerpt(index, id, match, query), index.part(id).section, files)


def _excerpt(index: DocumentIndex, id: bytes, match: Match | None, query: str) -> DocumentExcerpt:
    source, part = index.source_of(id), index.part(id)
    text = f"{part.heading}\n{part.context}"
    return DocumentExcerpt(
        id=f"{source.name}:{hashlib.sha256(text.encode()).hexdigest()[:12]}",
        text="\n".join(filter(None, (part.heading, _shown(part.context, query)))),
        role="instructions",
        session=None,
        agent=None,
        repo=None,
        created_at=to_datetime(source.summary.stamp[1] // 1000),
        score=match.score if match else 0,
        layer=source.layer,
        path=source.file,
        file=source.name,
        heading=part.heading,
        confidence=match.confidence if match else 1,
    )


def _shown(text: str, query: str) -> str:
    """Of a long table or paragraph, the best passage and the opening, which may govern it."""
    if len(text) <= 2 * limits.MAX_EXCERPT_CHARS:
        return text
    opening, rest = text[: limits.MAX_EXCERPT_CHARS // 2], text[limits.MAX_EXCERPT_CHARS // 2 :]
    return f"{opening}…\n{best_part(rest, query)}"
