"""basic-memory's notes: an entry for each observation, each relation and each stretch of prose."""

import re
from collections.abc import Iterator
from dataclasses import replace

from lorelog.import_export.documents import Document
from lorelog.import_export.formats import markdown
from lorelog.import_export.notes import read_note
from lorelog.import_export.pieces import Piece
from lorelog.import_export.results import SUPERSEDED, Finding, Remark

_CATEGORY = re.compile(r"\[(?![ xX-]\])([^\[\]()\n]{1,100})\]\s+")  # no checkbox, and no link
_RELATION = re.compile(r"([\w ]{0,100})\[\[([^\[\]]+)\]\](\s*\(.*\))?")
_TAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]*)")
_SECTIONS = ("observations", "relations")  # headings that say nothing of the subject


def read(document: Document) -> Iterator[Finding]:
    note = read_note(document)
    if note.is_superseded:
        yield SUPERSEDED
        return
    (details, remarks), title = (
        markdown.header_details(note),
        note.text("title") or document.path.stem,
    )
    yield from remarks
    for piece in note.pieces():
        if not isinstance(piece, Piece):
            yield from () if isinstance(piece, Remark) else (piece,)  # It has empty sections.
            continue
        headings = (h for h in piece.headings if h.lower() not in _SECTIONS)
        context = " > ".join(filter(None, dict.fromkeys([title, *headings])))
        text, tags = piece.text, list[str]()
        if piece.is_bullet and (relation := _RELATION.fullmatch(text)):
            verb = relation[1].replace("_", " ").strip() or "links to"
            text = f"{title} {verb} {relation[2]}{relation[3] or ''}"
        elif piece.is_bullet:
            text, tags = _observation(text)
        tagged = details | {"tags": [*details["tags"], *tags]}
        yield markdown.record(replace(piece, text=text), context, tagged)


def _observation(text: str) -> tuple[str, list[str]]:
    """`[category] text #tag (context)`. A tag in the middle of the text is also a word of it."""
    tags = _TAG.findall(text)
    if category := _CATEGORY.match(text):
        text, tags = text[category.end() :], [category[1], *tags]
    context = ""
    if text.endswith(")") and " (" in text:
        text, opening, rest = text.rpartition(" (")
        context = opening + rest
    words = text.split(" ")
    while len(words) > 1 and _TAG.fullmatch(words[-1]):
        words.pop()
    return " ".join(words) + context, tags
