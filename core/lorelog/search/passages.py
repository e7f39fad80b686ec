"""Cuts a long text into overlapping passages, so that each part of it can be matched by itself."""

PASSAGE_CHARS = 480
_OVERLAP_CHARS = 120
_BREAKS = ("\n\n", "\n", ". ", "\u3002", "? ", "! ", " ")  # the best place to cut comes first


def passages(text: str) -> list[str]:
    """At least one passage. Together they hold all of the text."""
    found = []
    start = 0
    while len(text) - start > PASSAGE_CHARS:
        end = _cut(text, start + PASSAGE_CHARS * 2 // 3, start + PASSAGE_CHARS)
        found.append(text[start:end])
        start = _cut(text, end - _OVERLAP_CHARS, end - _OVERLAP_CHARS // 4)
    found.append(text[start:])
    return [passage for passage in found if not passage.isspace()] or found[:1]


def _cut(text: str, earliest: int, latest: int) -> int:
    for mark in _BREAKS:
        at = text.rfind(mark, earliest, latest)
        if at >= 0:
            return at + len(mark)
    return latest
