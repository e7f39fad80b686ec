"""A Markdown note: its YAML header, and its body cut at headings and top-level bullets."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import dedent

import yaml
from markdown_it import MarkdownIt

from lorelog import limits
from lorelog.import_export.documents import DamagedFileError, Document
from lorelog.import_export.results import Remark
from lorelog.import_export.rows import SourceRow

_HEADER = re.compile(r"\s*---[ \t]*\n(?=(?:#.*\n|\n)*[\w -]+:)(?s:(.*?))\n---[ \t]*$", re.MULTILINE)
# Agents write these without the quotes that YAML wants around a colon or a backtick.
_FREE_TEXT = re.compile(
    r"^(name|title|description): +(?![\"'|> ])(?=.*\S)(.*)$(?!\n[ \t]+\S)", re.I | re.MULTILINE
)
_BULLET = re.compile(r"\s*[-*+][ \t]*")
_COMMENTS = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
_LEAD = re.compile(r":[*_]{0,3}$|^\*\*[^*]+\*\*$")  # It ends in a colon, or is all bold.
_LEAST_SENTENCE_WORDS = 3
_EMPTY_HEADING = Remark("Headings of one or two words with nothing under them were skipped.")
_BLOCKS = MarkdownIt("commonmark").disable(["inline", "text_join"])


@dataclass(frozen=True, slots=True)
class Piece:
    """A bullet with all that is under it, the prose between bullets and headings, or a heading."""

    line: int
    text: str
    headings: tuple[str, ...]  # those that it stands under, outermost first
    is_bullet: bool = False
    lead: str = ""  # the line that introduces its list, as in "Never do these:"


@dataclass(frozen=True)
class Note:
    header: SourceRow
    body: str  # with empty lines in place of the header, so that lines keep their numbers

    def pieces(self) -> Iterator[Piece | Remark]:
        lines = self.body.split("\n")
        headings: dict[int, str] = {}
        start, lead = 0, ""  # where the prose not yet given out begins
        bare: Piece | None = None  # a heading that reads as a sentence, with nothing under it yet
        bare_level, is_empty = 0, False  # whether the last heading has nothing under it yet
        for first, last, kind, title in _cuts(self.body):
            under, before = tuple(headings.values()), lines[start:first]
            level = 0 if title is None else int(kind[1])
            prose = "\n".join(before).rstrip()
            if prose or kind == "li":
                bare, is_empty = None, False
            elif level or first == len(lines):
                is_said = bare and bare_level == max(headings)
                if is_empty and not is_said and level <= max(headings):
                    yield _EMPTY_HEADING
                if bare and level <= bare_level:
                    yield bare
                    bare = None
            if prose:
                rest, _, closing = prose.rpartition("\n")
                introduces = kind == "li" and _LEAD.search(closing)
                lead = (
                    closing.strip() if introduces and len(closing) <= limits.MAX_TITLE_CHARS else ""
                )
                if text := (rest if lead else prose).strip():
                    blank = next(n for n, line in enumerate(before) if line.strip())
                    yield Piece(start + blank + 1, text, under)
            start = last
            if kind != "li":
                lead = ""
            elif text := _bullet_text(lines[first:last]):
                yield Piece(first + 1, text, under, is_bullet=True, lead=lead)
            if title is not None:
                above = {n: text for n, text in headings.items() if n < level}
                headings, is_empty = above | {level: title}, True
                if len(title.split()) >= _LEAST_SENTENCE_WORDS:
                    bare, bare_level = Piece(first + 1, title, tuple(above.values())), level


def header_text(document: Document) -> str:
    found = _HEADER.match(document.text, 0, limits.MAX_NOTE_HEADER_CHARS)
    return found[1] if found else ""


def read_note(document: Document) -> Note:
    text = document.prose()
    if len(text) > limits.MAX_NOTE_CHARS or text.count("\n") > limits.MAX_NOTE_LINES:
        most = f"{limits.MAX_NOTE_CHARS // limits.MIB} MiB and {limits.MAX_NOTE_LINES:,} lines"
        raise DamagedFileError(1, f"a Markdown file can have {most} at most; split it")
    if not (found := _HEADER.match(text, 0, limits.MAX_NOTE_HEADER_CHARS)):
        return Note(SourceRow(1, {}), text)
    quoted = _FREE_TEXT.sub(lambda m: f"{m[1]}: {json.dumps(m[2], ensure_ascii=False)}", found[1])
    try:
        # This loader builds only strings, lists and mappings, so a tag such as `no` stays a word.
        values = yaml.load(quoted, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        values = None
    if not isinstance(values, dict):
        raise DamagedFileError(1, "the header between the --- lines is not valid YAML; mend it")
    return Note(SourceRow(1, values), "\n" * found[0].count("\n") + text[found.end() :])


def _cuts(body: str) -> Iterator[tuple[int, int, str, str | None]]:
    """All that is not prose, and then the end: its lines, its HTML tag, and a heading's title."""
    tokens = _BLOCKS.parse(body)
    for index, token in enumerate(tokens):
        if token.map is None or token.level > (token.tag == "li"):
            continue
        first, last = token.map
        is_comment = token.type == "html_block" and not _COMMENTS.sub("", token.content).strip()
        title = tokens[index + 1].content if token.type == "heading_open" else None
        if title is not None and len(title) <= limits.MAX_TITLE_CHARS:
            yield first, last, token.tag, title
        elif (
            token.type == "hr"
            or (token.tag == "li" and token.markup in "-*+")  # Numbered steps stay together.
            or (is_comment and token.content.rstrip().endswith("-->"))
        ):
            yield first, last, token.tag, None
    end = body.count("\n") + 1
    yield end, end, "", None


def _bullet_text(lines: list[str]) -> str:
    below = dedent("\n".join(lines[1:])) if lines[1:] else ""
    return f"{_BULLET.sub('', lines[0], 1)}\n{below}".strip()
