"""Our own Markdown: a bullet for each entry, closed by a comment that holds its other fields.

What a viewer would run or fetch, or an editor would change, is written as a character reference.
"""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO

import msgspec

from lorelog.entries.entry import Entry
from lorelog.import_export.documents import Document
from lorelog.import_export.formats import jsonl
from lorelog.import_export.json_rows import JSON_ERRORS, JSON_OBJECT
from lorelog.import_export.results import Finding, ImportProblem
from lorelog.import_export.rows import SourceRow, each

_MARK = "<!-- lorelog "
_OPENING = f"{_MARK}export: the comment under an entry holds the rest of it, for an import -->"
_FRAGILE = re.compile(r"&(?=#)|<(?=[A-Za-z/!?])|!(?=\[)|[\0-\x08\x0b-\x1f]|[^\S\n]$", re.MULTILINE)
_REFERENCE = re.compile(r"&#(\d{1,5});")


def is_one(document: Document) -> bool:
    """A part cut out of an export is one too."""
    return document.text.startswith(_OPENING) or f'\n{_MARK}{{"id"' in document.text


def read(document: Document) -> Iterator[Finding]:
    return each(_rows(document.text), jsonl.record)


def write(entries: Iterable[Entry], file: TextIO) -> None:
    file.write(f"{_OPENING}\n# Memory\n")
    day, retired = None, []
    for entry in entries:
        if entry.retired:
            retired.append(entry)
            continue
        if day != (day := entry.created_at.astimezone().date()):
            file.write(f"\n## {day}\n")
        file.write(_bullet(entry))
    if retired:
        file.write("\n# Retired: these no longer hold\n")
        file.writelines(map(_bullet, retired))


def _bullet(entry: Entry) -> str:
    text = _FRAGILE.sub(lambda found: f"&#{ord(found[0])};", entry.text).replace("\n", "\n  ")
    fields = {name: value for name, value in entry.to_json().items() if value and name != "text"}
    rest = msgspec.json.encode(fields).decode().replace(">", "\\u003e")
    return f"\n- {text}\n{_MARK}{rest} -->\n"


def _rows(text: str) -> Iterator[SourceRow | ImportProblem]:
    """An entry without its comment is a problem: it may be one that was forgotten since."""
    start, lines = 0, list[str]()
    for number, line in enumerate(map(str.rstrip, [*text.split("\n"), "#"]), 1):
        if lines and (not line or line.startswith("  ")):
            lines.append(line[2:])
            continue
        if lines:
            yield _row(start, "\n".join(lines), line)
        start, lines = number, [line[2:]] if line == "-" or line.startswith("- ") else []
        if line and not lines and not line.startswith(("#", _MARK)):
            yield ImportProblem(
                number, "it belongs to no entry; indent it by two spaces, or remove it"
            )


def _row(line: int, text: str, comment: str) -> SourceRow | ImportProblem:
    try:
        rest = comment.removeprefix(_MARK).removesuffix("-->")
        fields = JSON_OBJECT.decode(rest)
    except JSON_ERRORS:
        return ImportProblem(
            line, f"the comment under it is damaged or missing; for a new entry add {_MARK}{{}} -->"
        )
    return SourceRow(
        line, fields | {"text": _REFERENCE.sub(lambda found: chr(int(found[1])), text)}
    )
