"""Which format a document is in, and so what it holds.

Plain lines are the last resort, and never that of a file which looks like damaged JSON or CSV.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from lorelog import limits
from lorelog.errors import InvalidInputError
from lorelog.import_export.documents import Document
from lorelog.import_export.formats import (
    basic_memory,
    claude_code,
    codex,
    engram,
    jsonl,
    lightbulb,
    lighthouse,
    lines,
    lvis,
    markdown,
    markdown_export,
    mcp_memory,
    mcp_memory_service,
    mem0,
    memory_file,
    spreadsheet,
)
from lorelog.import_export.json_rows import JsonRows
from lorelog.import_export.notes import header_of
from lorelog.import_export.results import Finding
from lorelog.import_export.rows import SourceRow

_JSON_READERS: dict[str, Callable[[JsonRows], Iterator[Finding]]] = {
    "jsonl": jsonl.read,
    "mem0": mem0.read,
    "mcp-memory": mcp_memory.read,
    "mcp-memory-service": mcp_memory_service.read,
    "engram": engram.read,
    "lighthouse": lighthouse.read,
    "lightbulb": lightbulb.read,
}
_TEXT_READERS: dict[str, Callable[[Document], Iterator[Finding]]] = {
    "claude-code": claude_code.read,
    "codex": codex.read,
    "gemini": partial(claude_code.read, agent="gemini"),
    "basic-memory": basic_memory.read,
    "lvis": lvis.read,
    "markdown": markdown.read,
    "csv": spreadsheet.read,
    "lines": lines.read,
    "memory-file": memory_file.read,
}
FORMATS = (*_JSON_READERS, *_TEXT_READERS)
NOTE_SUFFIXES = (".md", ".markdown", ".mdc", ".mdx")

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_SAMPLE_ROWS = 20
# Names that only our own reader of JSON knows.
_HAND_MADE = (
    *("pinned", "repo", "scope", "session", "tag", "labels", "category"),
    *("created", "date", "timestamp", "expires", "expires_at"),
)
_JSON_LINE = re.compile(r'^(\{|\[\s*(\{|"|\]?$)|"[^"]*"\s*:|[\]}],?$)')
# Prose has a space after its commas, and a word processor puts a tab after a bullet.
_TABLE_LINE = re.compile(r"(?<!^[\u2022*-])\t|[,;](?! |\d{3}\b|$)")
_HEADING = re.compile(r"^#{1,6} ", re.MULTILINE)
_OBSERVATIONS = re.compile(r"^#{1,6} +observations *$", re.I | re.MULTILINE)
_OBSERVATION = re.compile(r"^[-*+] +\[\w{2,100}\] ", re.MULTILINE)
_CLAUDE_CODE_TYPES = ("user", "feedback", "project", "reference")
_CLAUDE_CODE_FOLDER = re.compile(r"/projects/-[^/]*/memory/")
_GEMINI_FOLDER = re.compile(r"/\.gemini/tmp/[^/]+/memory/")


def read(document: Document, format: str | None) -> tuple[str, Iterator[Finding]]:
    """The format's name, and the findings. A `format` that is given is not checked."""
    format = format or _by_outline(document)
    if format not in _TEXT_READERS:
        file = JsonRows(document)
        format = format or _json_format(file)
        return format, _JSON_READERS[format](file)
    if format != "csv" and markdown_export.is_one(document):  # Other readers would lose its ids.
        return "markdown", markdown_export.read(document)
    return format, _TEXT_READERS[format](document)


def note_format(document: Document) -> str | None:
    """The tool that wrote a Markdown file, if the file shows it."""
    header, path = header_of(document), str(document.path.absolute())
    if document.text.lstrip().startswith(lvis.MARK):
        return "lvis"
    if _GEMINI_FOLDER.search(path):
        return "gemini"
    if _CLAUDE_CODE_FOLDER.search(path):
        return "claude-code"
    if document.path.name == codex.SUMMARY or f"\n# {codex.GROUP}" in f"\n{document.text}":
        return "codex"
    if markdown.is_index(document):
        return "lvis" if "\n## Saved Memories" in document.text else "claude-code"
    is_typed = header.text("origin_session_id") or header.text("type").lower() in _CLAUDE_CODE_TYPES
    if is_typed and header.text("name"):
        return "claude-code"
    # Any note may have one of these, such as a `- [WIP]` bullet or Obsidian's `type`.
    has_permalink = header.text("permalink")[:1] not in ("", "/")
    if has_permalink and "type" in header.header:
        return "basic-memory"
    is_likely = has_permalink or _OBSERVATIONS.search(document.text)
    return "basic-memory" if is_likely and _OBSERVATION.search(document.text) else None


def _by_outline(document: Document) -> str | None:
    """None for JSON, which has to be parsed before more can be said."""
    if memory_file.is_one(document):
        raise InvalidInputError(
            "a memory file lacks tags and dates, and may bring back what was forgotten; "
            "import what `lorelog export` prints, or give --format memory-file"
        )
    if document.suffix in NOTE_SUFFIXES or document.text.startswith("<!-- "):
        return note_format(document) or "markdown"
    opening = map(str.strip, document.text[: 64 * limits.KIB].split("\n"))
    filled = (line for line in opening if line and not line.startswith(("#", "//", "```")))
    sample = list(islice(filled, _SAMPLE_ROWS))
    header = spreadsheet.find_header(document)
    starts_as_json = bool(sample and _JSON_LINE.match(sample[0]))
    has_header = header and (header.known > 1 or (header.line, header.names) == (1, ["text"]))
    if document.suffix in (".csv", ".tsv") or (has_header and not starts_as_json):
        return "csv"
    if starts_as_json or document.suffix in _JSON_SUFFIXES or _share(sample, _JSON_LINE) >= 0.5:
        return None
    text = document.prose()
    if document.suffix not in ("", ".txt", ".text"):
        raise InvalidInputError(
            f"cannot tell the format of a {document.suffix} file; name one with --format"
        )
    if header_of(document).header or (not document.suffix and _HEADING.search(text)):
        return note_format(document) or "markdown"
    return "csv" if len(sample) > 1 and _share(sample, _TABLE_LINE) > 0.5 else "lines"


def _json_format(file: JsonRows) -> str:
    """A tool's reader drops the fields that the tool lacks, so choosing one takes firm signs."""
    outer, items = (
        [row for row in islice(rows, _SAMPLE_ROWS) if isinstance(row, SourceRow)]
        for rows in (file.rows(), jsonl.rows_in(file))
    )

    def has(*names: str) -> bool:
        return any(row.has(*names) for row in outer + items)

    if has("observations", "name"):
        return "mcp-memory"
    if has("text") and not has("memory"):
        return "jsonl"
    if has("op", "seq"):
        return "lightbulb"
    if has("entity_type") or has("relation_type") or has("entities"):
        return "mcp-memory"
    if has("observations") or has("content", "title", "session_id"):
        return "engram"
    if any(map(has, ("export_metadata", "export_date", "content_hash", "memory_type"))):
        return "mcp-memory-service"
    if has("memory", "hash") or has("memory", "user_id"):
        return "mem0"
    if has("v", "entries"):
        return "lighthouse"
    if any(row.has(name) for row in items for name in _HAND_MADE):
        return "jsonl"
    if has("memory") or {"results", "data"}.intersection(file.lists):
        return "jsonl" if has("agent") or has("namespace") else "mem0"
    return "lighthouse" if has("id", "content", "agent") else "jsonl"


def _share(sample: list[str], pattern: re.Pattern[str]) -> float:
    return sum(bool(pattern.search(line)) for line in sample) / max(1, len(sample))
