"""Finds the sections of instructions that answer a query, by keyword. No index is kept."""

from collections import Counter
from dataclasses import dataclass, replace

from lorelog import limits
from lorelog.agents import instructions
from lorelog.agents.instructions import PERSONAL, PROJECT, InstructionFile, Section
from lorelog.base import git
from lorelog.base.times import to_datetime
from lorelog.engine.roster.access import ME
from lorelog.entries.entry import Excerpt
from lorelog.entries.filters import Filter
from lorelog.search.terms import packed_codes

_LEAST_COVERAGE = 0.45  # about half of the query
_LEAST_SECTIONS = 20  # Among fewer, a word that they all have would seem to say nothing.
_MAX_QUERY_TERMS = 64


@dataclass(frozen=True)
class InstructionExcerpt(Excerpt):
    """A section of an AGENTS.md. Its role is `instructions`, and its time is the file's."""

    layer: str
    path: str


def search(
    home: git.Folder, project: git.Folder | None, query: str, only: Filter, limit: int
) -> list[InstructionExcerpt]:
    """The best sections, with the personal ones first."""
    paths = instructions.files_by_layer(home, project).items()
    files = [instructions.read(*item) for item in paths if _admits(only, item[0], project)]
    sections = [(file, number) for file in files for number in range(len(file.sections))]
    if not sections:
        return []
    scores = _coverage([file.sections[number] for file, number in sections], query)
    ranked = sorted(zip(scores, sections, strict=True), key=lambda scored: -scored[0])
    found = [
        _excerpt(file, number, query, score)
        for score, (file, number) in ranked[: min(limit, limits.MAX_EXCERPTS)]
        if score >= _LEAST_COVERAGE
    ]
    return sorted(found, key=lambda excerpt: excerpt.layer == PROJECT)


def _admits(only: Filter, layer: str, project: git.Folder | None) -> bool:
    """The personal layer is like a global entry in `me`. The project's is in no scope."""
    others = replace(only, scopes=None, repos=None, namespace=None, retired=only.retired or None)
    if only.namespace or others != Filter():
        return False
    if layer == PERSONAL:
        return only.scopes in (None, (ME,)) and (only.repos is None or None in only.repos)
    if only.scopes is not None or only.repos is None:
        return only.scopes is None
    repo = git.repository_at(project) if project else None
    return repo in only.repos if repo else not any(only.repos)


def _coverage(sections: list[Section], query: str) -> list[float]:
    """Sections are scored as entries are, with the statistics of these sections alone."""
    from lorelog.search import bm25  # loads numpy

    texts = [_codes(" ".join(section)) or [0] for section in sections]
    holders = Counter(code for text in texts for code in set(text))
    size, asked = max(len(texts), _LEAST_SECTIONS), _codes(query)[:_MAX_QUERY_TERMS]
    return bm25.coverage(texts, {code: bm25.idf(size, holders[code]) for code in asked})


def _codes(text: str) -> list[int]:
    return list(memoryview(packed_codes(text)).cast("I"))


def _excerpt(file: InstructionFile, number: int, query: str, score: float) -> InstructionExcerpt:
    from lorelog.sessions.turns import best_part

    title, text = file.sections[number]
    return InstructionExcerpt(
        id=f"{file.layer}:{number}",
        text="\n".join(filter(None, (title, best_part(text, query)))),
        role="instructions",
        session=None,
        agent=None,
        repo=None,
        created_at=to_datetime(file.changed_us),
        score=score,
        layer=file.layer,
        path=file.path,
    )
