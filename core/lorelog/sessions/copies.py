"""Finding copies of forgotten texts in other text, in time that grows only with that text."""

import json
from collections.abc import Iterable

import re2

MARK = "[forgotten]"

_OPENING_CHARS = 24  # finds a copy, which then reaches as far as the two agree
_TELLING_CHARS = 80  # Less than this is a copy only if it is whole, or the text ends there.
_LEAST_LINE_CHARS = 24  # from which one line of an entry is a copy by itself
_OPENINGS_PER_PATTERN = 500


class Copies:
    """A copy may differ in letter case, lack the final stop, or be quoted, wrapped or cut short."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._endings: dict[str, set[str]] = {}  # by opening
        for text in texts:
            lines = (line for line in text.splitlines() if len(line.strip()) >= _LEAST_LINE_CHARS)
            plain = (text, " ".join(text.split()), *lines)
            for part in {*plain, *(json.dumps(one, ensure_ascii=False)[1:-1] for one in plain)}:
                if part := _folded(part.strip().rstrip(".!")):
                    self._endings.setdefault(part[:_OPENING_CHARS], set()).add(
                        part[_OPENING_CHARS:]
                    )
        openings = sorted(self._endings, key=len, reverse=True)
        self._lengths = set(map(len, openings))
        self._patterns = [
            re2.compile("|".join(map(re2.escape, openings[start : start + _OPENINGS_PER_PATTERN])))
            for start in range(0, len(openings), _OPENINGS_PER_PATTERN)
        ]

    def is_in(self, text: str) -> bool:
        return self.erased_from(text) != text

    def erased_from(self, text: str) -> str:
        folded = _folded(text)
        pieces, position = list[str](), 0
        for start, end in sorted(self._span(folded, *at) for at in self._openings_in(folded)):
            if start >= position and end > start:
                pieces += (text[position:start], MARK)
            position = max(position, end) if end > start else position
        return "".join(pieces) + text[position:]

    def _openings_in(self, folded: str) -> set[tuple[int, int]]:
        """Also those that start inside another, which a pattern passes over."""
        return {
            (start, end)
            for pattern in self._patterns
            for match in pattern.finditer(folded)
            for start in range(*match.span())
            for length in self._lengths
            if (end := start + length) <= len(folded) and folded[start:end] in self._endings
        }

    def _span(self, folded: str, start: int, end: int) -> tuple[int, int]:
        if end - start < _LEAST_LINE_CHARS and (_joins(folded, start) or _joins(folded, end)):
            return start, start  # A short text inside a longer word is no copy.
        reaches = [start]
        for ending in self._endings[folded[start:end]]:
            reach = end + _agreement(folded[end : end + len(ending)], ending)
            # Port 543 is not port 5433.
            is_whole = reach == end + len(ending) and not folded[reach - 1 : reach + 1].isdigit()
            if is_whole or reach == len(folded) or reach - start >= _TELLING_CHARS:
                reaches.append(reach)
        return start, max(reaches)


def _agreement(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(one), len(other)))


def _joins(text: str, position: int) -> bool:
    pair = text[position - 1 : position + 1] if position else ""
    return len(pair) == 2 and pair.isascii() and pair.isalnum()


def _folded(text: str) -> str:
    """In lower case and on one line, with every character still in its place."""
    return text.replace("\u0130", "i").replace("\n", " ").lower()
