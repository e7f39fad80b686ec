"""One document as it is now: its parts, the files that it governs, and whether it still holds."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from lorelog import limits
from lorelog.documents import records, sections
from lorelog.documents.kinds import DECISION, INSTRUCTIONS, RULE, folder_governed, kind_of

_LEAST_PART_CHARS = 100  # Items that are shorter together are matched together.
_MAX_PATTERNS = 64


class Part(NamedTuple):
    """A paragraph or list item. It is matched by itself, since its neighbours would blur it."""

    id: bytes  # which changes with its file's path, its heading and its text
    section: int
    heading: str
    text: str
    context: str  # what is shown for it: its section, or that much of a long one

    @property
    def whole(self) -> str:
        return "\n".join(filter(None, (self.heading, self.text)))


class Document(NamedTuple):
    parts: dict[bytes, Part]  # by id, in order; a superseded record has none
    problem: str | None = None  # why it could not be read
    is_superseded: bool = False
    supersedes: tuple[records.Reference, ...] = ()
    patterns: tuple[str, ...] = ()  # of the files that it governs, within `folder_governed`
    always_applies: bool = False  # says a rule file of itself


def read(file: str, path: str, layer: str) -> Document:
    """`path` is the file's from the top of its repository."""
    try:
        text = sections.start_of(file).decode("utf-8-sig", "replace")
    except OSError as error:
        return Document({}, f"it cannot be read ({error.strerror})")
    if "\0" in text:
        return Document({}, "it is not text in UTF-8; save it as that")
    (header, found), kind = sections.header_and_sections(text), kind_of(path)
    if kind != DECISION:
        patterns = _patterns(header) if kind == RULE else ()
        is_nested = kind == INSTRUCTIONS and bool(folder_governed(path))
        return Document(
            _parts(f"{layer}:{path}", found, _title(header, "description"), _has_words),
            patterns=patterns or ("*",) * is_nested,
            always_applies=_always_applies(path, header, patterns),
        )
    held, is_superseded, supersedes = records.standing(path, text, header, found)
    parts = _parts(path, held, _title(header, "title"), records.says_something)
    return Document(parts, is_superseded=is_superseded, supersedes=supersedes)


def _parts(
    path: str, found: list[sections.Section], title: str, is_wanted: Callable[[str], bool]
) -> dict[bytes, Part]:
    parts = {}
    for number, section in enumerate(found):
        heading = section.title if title in section.title else f"{title} > {section.title}"
        heading = heading.removesuffix(" > ")
        for context in sections.parts(section.text, limits.MAX_EXCERPT_CHARS):
            for text in filter(is_wanted, sections.parts(context, _LEAST_PART_CHARS)):
                id = hashlib.sha256(f"{path}\0{heading}\0{text}".encode(errors="replace")).digest()
                if heading or text:
                    parts[id] = Part(id, number, heading, text, context)
    return parts


def _has_words(text: str) -> bool:
    """With no text at all, the heading is the instruction."""
    return not text or bool(re.search(r"\w", text))


def _title(header: Mapping[str, object], key: str) -> str:
    title = header.get(key)
    return title[: limits.MAX_LABEL_CHARS] if isinstance(title, str) else ""


def _patterns(header: Mapping[str, object]) -> tuple[str, ...]:
    """Cursor, Copilot and Claude Code each have their own key, for a list or a text with commas."""
    given = header.get("globs") or header.get("applyto") or header.get("paths") or []
    written = ",".join(map(str, given if isinstance(given, list) else [given]))
    listed = re.findall(r"(?:\{[^{}]*\}|[^\s,\"'])+", written[: 8 * limits.KIB].strip("[] "))
    expanded = (one for pattern in listed for one in _without_braces(pattern) if one[:1] != "!")
    return tuple(one.removeprefix("./").lstrip("/") for one in expanded)[:_MAX_PATTERNS]


def _without_braces(pattern: str, depth: int = 2) -> Iterator[str]:
    if depth and (found := re.search(r"\{([^{}]*)\}", pattern)):
        for choice in found[1].split(",")[:_MAX_PATTERNS]:
            chosen = pattern[: found.start()] + choice.strip() + pattern[found.end() :]
            yield from _without_braces(chosen, depth - 1)
    else:
        yield pattern


def _always_applies(path: str, header: Mapping[str, object], patterns: tuple[str, ...]) -> bool:
    if ".claude/rules/" in path:
        return not patterns
    return str(header.get("alwaysapply")).lower() == "true" or patterns in (("**",), ("**/*",))
