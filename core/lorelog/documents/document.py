"""One document as it is now: its parts, the files that it governs, and whether it still holds."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from lorelog import limits
from lorelog.base.note_headers import is_superseded
from lorelog.documents import sections
from lorelog.documents.kinds import DECISION, INSTRUCTIONS, RULE, folder_governed, kind_of

_LEAST_PART_CHARS = 100  # Items that are shorter together are matched together.
_MAX_PATTERNS = 64
_NUMBER = r"(?i)(?:adr)?[-_ ]?(\d{1,5})\b"
_SUPERSEDES = re.compile(r"(?im)^\W{0,8}super[sc]edes\W{0,8}((?:adr\W?|record )?\d.{0,300})")
_IS_UNDECIDED = re.compile(r"(?im)^\W{0,8}status\W{1,12}(?:proposed|draft)\b\W{0,4}$")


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
    supersedes: tuple[int, ...] = ()  # the numbers of records in the same folder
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
            _parts(f"{layer}:{path}", found, _title(header, "description")),
            patterns=patterns or ("*",) * is_nested,
            always_applies=_always_applies(path, header, patterns),
        )
    if is_superseded(header, text := "\n".join(text.splitlines())):
        return Document({}, is_superseded=True)
    title = _title(header, "title")
    if _IS_UNDECIDED.search(text):
        found = [one._replace(title=f"{one.title} (only proposed)") for one in found]
        return Document(_parts(path, found, title))
    return Document(_parts(path, _current(found), title), supersedes=_superseded_numbers(text))


def number_of(path: str) -> int | None:
    """A decision record's, as in `0007-use-queues.md`."""
    name = path.rpartition("/")[2].replace("_", "-")
    found = None if re.match(r"\d{4}-\d\d-\d\d", name) else re.match(_NUMBER, name)
    return int(found[1]) if found else None


def _parts(path: str, found: list[sections.Section], title: str) -> dict[bytes, Part]:
    parts = {}
    for number, section in enumerate(found):
        heading = section.title if title in section.title else f"{title} > {section.title}"
        heading = heading.removesuffix(" > ")
        for context in sections.parts(section.text, limits.MAX_EXCERPT_CHARS):
            for text in filter(_says_something, sections.parts(context, _LEAST_PART_CHARS)):
                id = hashlib.sha256(f"{path}\0{heading}\0{text}".encode(errors="replace")).digest()
                parts[id] = Part(id, number, heading, text, context)
    return parts


def _says_something(text: str) -> bool:
    """A record's date and status would otherwise be found by its title, ahead of its decision."""
    said = re.sub(
        r"(?im)^\W*(?:date|status|deciders|accepted|proposed|approved)\b.{0,40}$", "", text
    )
    return bool(re.search(r"\w", said))


def _current(found: list[sections.Section]) -> list[sections.Section]:
    """A file may hold many records, each under its own heading and with its own status."""
    ended = set[str]()
    for title, text in found:
        record, _, last = title.rpartition(" > ")
        if re.fullmatch(r"(?i)\W*status\W*", last) and is_superseded({}, f"## Status\n{text}"):
            ended.add(record)
        elif " > " in title and is_superseded({}, f"# {last}\n{text}"):
            ended.add(title)
    return [one for one in found if not any(f"{one.title} > ".startswith(f"{e} > ") for e in ended)]


def _superseded_numbers(text: str) -> tuple[int, ...]:
    """People often say so only in the new record, and leave the old one as it was."""
    lines = (
        line for line in _SUPERSEDES.findall(text) if not re.search(r"(?i)\bpart|section", line)
    )
    lists = (re.match(r"(?i)(?:adr|record|and|[\d\s,&#\[\]-])*", line) for line in lines)
    return tuple(int(n) for listed in lists if listed for n in re.findall(r"\d{1,5}", listed[0]))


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
