"""Any Markdown, such as CLAUDE.md: an entry for each top-level bullet and each stretch of prose."""

import re
from collections.abc import Iterator
from typing import Any

from lorelog.import_export.documents import Document
from lorelog.import_export.notes import Note, Piece, read_note
from lorelog.import_export.results import Finding, ImportedRecord, Remark, titled

_LINK_TO_NOTE = re.compile(r"\[.{0,500}?\]\((?!\w+://).{1,500}?\.md>?\)", re.IGNORECASE)
_FILE_NAME = re.compile(r"\S+\.md", re.IGNORECASE)  # as the outermost heading, says nothing
_HEADER_KEYS = {"title", "tags", "created", "createdat", "date", "modified"}


def read(document: Document) -> Iterator[Finding]:
    note = read_note(document)
    details, title = header_details(note), note.header.text("title")
    if note.header.has_other_than(_HEADER_KEYS):
        yield Remark("Of a YAML header, only the title, tags and date were read.")
    for piece in note.pieces():
        if isinstance(piece, Remark):
            yield from () if is_index(document) else (piece,)  # It starts with empty sections.
        elif not (is_index(document) and _is_link(piece)):
            headings = piece.headings
            if headings[1:] and _FILE_NAME.fullmatch(headings[0]):
                headings = headings[1:]
            context = " > ".join(headings) or title
            text = titled(context, f"{piece.lead} {piece.text}".lstrip())
            yield ImportedRecord(piece.line, details | {"text": text})


def is_index(document: Document) -> bool:
    """Claude Code and LVIS list their notes in one. Its links only repeat those."""
    return document.path.name.lower() == "memory.md"


def _is_link(piece: Piece) -> bool:
    """Bullets under a link are notes of their own."""
    is_alone = piece.is_bullet and not re.search(r"\n[-*+] ", piece.text)
    return is_alone and bool(_LINK_TO_NOTE.match(piece.text))


def header_details(note: Note) -> dict[str, Any]:
    return {
        "tags": tuple(tag.removeprefix("#") for tag in note.header.tags("tags")),
        "created_at": note.header.text("created", "created_at", "date", "modified") or None,
    }
