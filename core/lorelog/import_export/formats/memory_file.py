"""A copy of the memory file, for when nothing else is left. It has no tags, dates or whole ids."""

from collections.abc import Iterator

from lorelog.import_export.documents import Document
from lorelog.import_export.results import ImportedRecord
from lorelog.memory_file import lines


def is_one(document: Document) -> bool:
    return lines.is_title(document.text.lstrip())


def read(document: Document) -> Iterator[ImportedRecord]:
    for number, line in document.lines():
        if not lines.is_comment(line) and (text := lines.parse(number, line).text):
            yield ImportedRecord(number, {"text": text, **lines.place_in(line)})
