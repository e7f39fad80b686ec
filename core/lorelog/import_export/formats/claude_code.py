"""Claude Code's memory folder: a file for each memory, and an index that may hold notes itself.

The folder's name cannot be turned back into a path, so it is about the repository of the import.
"""

from collections.abc import Iterator
from dataclasses import replace

from lorelog.import_export.documents import Document
from lorelog.import_export.formats import markdown
from lorelog.import_export.notes import read_note
from lorelog.import_export.results import Finding, ImportedRecord, titled


def read(document: Document, agent: str = "claude-code") -> Iterator[Finding]:
    """Gemini CLI lays out its folder in the same way."""
    note = read_note(document)
    name, description, body = note.text("name"), note.text("description"), note.body.strip()
    if not (name or description) or markdown.is_index(document):
        for found in markdown.read(document):
            if isinstance(found, ImportedRecord):
                found = replace(found, fields={**found.fields, "agent": agent}, is_local=True)
            yield found
        return
    date, remarks = note.date("modified")
    fields = {
        "text": titled(name, body or description),
        "tags": [note.text("type").lower(), *note.tags()],
        "metadata": {"description": description} if description and body else None,
        "agent": agent,
        "session": note.text("origin_session_id") or None,
        "created_at": date,
    }
    yield ImportedRecord(1, fields, is_local=True, is_whole_file=True)
    yield from remarks
