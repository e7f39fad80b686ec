"""Cuts a long text into overlapping passages, so that each part of it can be matched by itself."""

from lorelog import limits
from lorelog.search import terms

MAX_WHOLE_CHARS = 480  # A text up to this long is one passage.
_PASSAGE_CHARS = 320  # In a longer passage, a sentence on another subject is drowned.
_OVERLAP_CHARS = 80
_BREAKS = ("\n\n", "\n", ". ", "\u3002", "? ", "! ", " ")  # the best place to cut comes first


def passages(text: str) -> list[str]:
    """At least one passage. Together they hold all of the text."""
    if len(text) <= MAX_WHOLE_CHARS:
        return [text]
    found = []
    start = 0
    while len(text) - start > _PASSAGE_CHARS:
        end = _cut(text, start + _PASSAGE_CHARS * 2 // 3, start + _PASSAGE_CHARS)
        found.append(text[start:end])
        start = _cut(text, end - _OVERLAP_CHARS, end - _OVERLAP_CHARS // 4)
    found.append(text[start:])
    return [passage for passage in found if not passage.isspace()] or found[:1]


def best_part(text: str, query: str) -> str:
    """A short text whole, or the passage of a long one that has most of the query."""
    if len(text) <= limits.MAX_EXCERPT_CHARS:
        return text
    asked = set(map(terms.word_code, terms.words(query)))
    best = max(passages(text), key=lambda p: len(asked & set(map(terms.word_code, terms.words(p)))))
    return f"…{best.strip()}…"


def _cut(text: str, earliest: int, latest: int) -> int:
    for mark in _BREAKS:
        at = text.rfind(mark, earliest, latest)
        if at >= 0:
            return at + len(mark)
    return latest
