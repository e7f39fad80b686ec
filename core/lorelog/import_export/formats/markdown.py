"""Any Markdown, such as CLAUDE.md: an entry for each top-level bullet and each stretch of prose."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from lorelog import limits
from lorelog.documents import leads
from lorelog.entries.checks import checked_path
from lorelog.errors import InvalidInputError
from lorelog.import_export.documents import Document
from lorelog.import_export.notes import Note, read_note
from lorelog.import_export.pieces import Piece
from lorelog.import_export.results import SUPERSEDED, Finding, ImportedRecord, Remark, titled

_LINK_TO_NOTE = re.compile(
    r"(?:\d+[.)] |\|)?[\s*_]*(?:see:? )?(?:\[.{0,500}?\]\((?!\w+://).{1,500}?\.md>?\)"
    r"|\[\[[^\]\n]+\]\]|`?[^\s`]+\.md`?[*_]*(?:$|:| [-\u2013\u2014|]))",
    re.IGNORECASE,
)
_FILE_NAME = re.compile(r"\S+\.md", re.IGNORECASE)  # as the outermost heading, says nothing
_BRACES = re.compile(r"\{([^{}]*)\}")
_HEADER_KEYS = {
    *("title", "tags", "tag", "created", "created_at", "date", "modified"),
    *("globs", "applyto", "paths", "alwaysapply"),
}
_OTHER_KEYS = Remark("Of a YAML header, only the title, tags, date and file patterns were read.")


def read(document: Document) -> Iterator[Finding]:
    note = read_note(document)
    if note.is_superseded:
        yield SUPERSEDED
        return
    details, remarks = header_details(note)
    yield from remarks
    if note.header.keys() - _HEADER_KEYS - {"description" if _is_rule(note) else ""}:
        yield _OTHER_KEYS
    if paths := _paths(note):
        details["paths"] = paths
    titles = _titles(document, note)
    for piece in note.pieces():
        if not isinstance(piece, Piece):
            yield from () if is_index(document) else (piece,)  # It starts with empty sections.
        elif not (is_index(document) and _is_links(piece)):
            headings = piece.headings
            if headings[1:] and _FILE_NAME.fullmatch(headings[0]):
                headings = headings[1:]
            yield record(piece, " > ".join(dict.fromkeys([*titles, *headings])), details)


def record(piece: Piece, context: str, details: dict[str, Any]) -> ImportedRecord:
    fields = details | {"text": titled(context, piece.whole)}
    return ImportedRecord(piece.line, fields, own_text=piece.text)


def is_index(document: Document) -> bool:
    """Claude Code, Gemini CLI and LVIS list their notes in one. Its links only repeat those."""
    return document.path.name.lower() == "memory.md"


def header_details(note: Note) -> tuple[dict[str, Any], list[Remark]]:
    date, remarks = note.date("created", "created_at", "date", "modified")
    return {"tags": note.tags(), "created_at": date}, remarks


def _titles(document: Document, note: Note) -> list[str]:
    """What governs the whole note from outside its body. A first heading can say it instead."""
    title, description = note.text("title"), note.text("description")
    has_heading = re.search(r"(?m)^#\s", note.body)
    titles = [title or (description if _is_rule(note) else "")] * (not has_heading)
    name = re.sub(r"[_-]", " ", document.path.stem) if not (title or has_heading) else ""
    titles += filter(leads.forbids, (name, title, description))
    return [one[: limits.MAX_TITLE_CHARS // 4] for one in titles if one]


def _is_rule(note: Note) -> bool:
    return not note.header.keys().isdisjoint(("globs", "alwaysapply", "applyto", "paths"))


def _paths(note: Note) -> list[str]:
    """The files that a rule of Cursor, Copilot or Claude Code is for, unless it is for all."""
    if note.text("always_apply").lower() == "true":
        return []
    written = note.values("globs", "apply_to", "paths")
    patterns = [part for one in written for part in re.split(r",(?![^{}]{0,200}\})", one)]
    paths = list[str]()
    while patterns and len(paths) + len(patterns) <= limits.MAX_PATHS:
        pattern = patterns.pop(0).strip(" \"'[]").lstrip("/")
        if braces := _BRACES.search(pattern):
            before, after = pattern[: braces.start()], pattern[braces.end() :]
            patterns += (before + choice.strip() + after for choice in braces[1].split(","))
        elif not pattern.strip("*/."):
            return []
        elif not pattern.startswith("!"):
            with suppress(InvalidInputError):
                paths.append(checked_path(pattern))
    return [] if patterns else paths


def _is_links(piece: Piece) -> bool:
    """Bullets under a link are notes of their own."""
    if piece.is_bullet:
        return not re.search(r"\n[-*+] ", piece.text) and bool(_LINK_TO_NOTE.match(piece.text))
    lines = [line for line in piece.text.split("\n") if line]
    rows = lines[2:] if lines[2:] and lines[0].startswith("|") else lines
    return all(map(_LINK_TO_NOTE.match, rows))
