"""Turns a prompt, a task or a failed command's output into at most three short queries.

One vector for a long text blurs all that is in it, and takes long to make. People say what they
want at the start or at the end, and what they paste matters most for its errors.
"""

import re

from lorelog.search import terms

_WHOLE_CHARS = 400
_PART_CHARS = 240
_ERROR_CHARS, _CHARS_BEFORE_ERROR = 150, 60
_LEAST_WORDS, _LEAST_PLAIN_SHARE = 4, 0.7
_LOOKED_AT_CHARS = 32_000  # at each end
# The second is used only if no line has the first, since warnings and tests' names have it too.
_ERRORS = (
    re.compile(r"(?i:(?:error|exception|fatal|panic)(?:\[\w+\])?:)|\bE[A-Z]{4,}\b|\bERR\b"),
    re.compile(
        r"(?i)\b(?:error|fatal|failed|denied|refused|not found|no such|cannot|can't|could not"
        r"|unable to|timed? ?out|invalid|unknown|missing)\b"
    ),
)
_FILLER_TEXT = """
ahead alright carry cheers continue cool fine go good great hello hi keep let lgtm like look looks
make next nice now ok okay perfect please proceed right sounds sure thank thanks try yeah yep yes
"""
_FILLER = frozenset(_FILLER_TEXT.split())


def queries_in(text: str) -> list[str]:
    text = text.strip().encode(errors="replace").decode()
    if len(text) > 2 * _LOOKED_AT_CHARS:
        text = f"{text[:_LOOKED_AT_CHARS]}\n{text[-_LOOKED_AT_CHARS:]}"
    lines = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
    whole = " ".join(lines)
    parts = [whole]
    if len(whole) > _WHOLE_CHARS:
        said = [line for line in lines if _is_prose(line)] or [whole]
        parts = [said[0][:_PART_CHARS], said[-1][-_PART_CHARS:]]
    if len(lines) > 1:
        parts.append(_errors(lines))
    return [part for part in dict.fromkeys(parts) if not _FILLER.issuperset(terms.words(part))]


def _is_prose(line: str) -> bool:
    """Unlike a bare command, or a line of a traceback or of code."""
    words = line.split()
    plain = sum(word.strip(",.?!:").isalpha() for word in words)
    is_unspaced = len(re.findall(f"[{terms.UNSPACED}]", line)) >= _LEAST_WORDS
    return is_unspaced or plain >= max(_LEAST_WORDS, _LEAST_PLAIN_SHARE * len(words))


def _errors(lines: list[str]) -> str:
    """The first and the last line that tell of an error, which hold its cause in most tools."""
    for pattern in _ERRORS:
        found = [
            line[max(0, error.start() - _CHARS_BEFORE_ERROR) :][:_ERROR_CHARS]
            for line in lines
            if (error := pattern.search(line))
        ]
        if found:
            return " ".join(dict.fromkeys([found[0], found[-1]]))
    return ""
