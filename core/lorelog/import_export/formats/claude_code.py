"""Claude Code's memory folder: a file for each memory, and an index that may hold notes itself.

The folder's name cannot be turned back into a path, so it is about the repository of the import.
"""

from collections.abc import Iterator
from dataclasses import replace

from lorelog.import_export.documents import Document
from lorelog.import_export.formats import markdown
from lorelog.import_export.notes import read_note
from lorelog.import_export.results import Finding, ImportedRecord, titled


def read(document: Document) -> Iterator[Finding]:
    note = read_note(document)
    header, body = note.header, note.body.strip()
    if not header.get("name", "description"):
        for found in markdown.read(document):
            yield replace(found, is_local=True) if isinstance(found, ImportedRecord) else found
        return

    def detail(name: str) -> str | None:
        return header.part("metadata").text(name) or header.text(name) or None

    description = header.text("description")
    fields = {
        "text": titled(header.text("name"), body or description),
        "tags": [(detail("type") or "").lower(), *header.tags("tags")],
        "metadata": {"description": description} if description and body else None,
        "agent": "claude-code",
        "session": detail("origin_session_id"),
        "created_at": detail("modified"),
    }
    yield ImportedRecord(1, fields, is_local=True)
