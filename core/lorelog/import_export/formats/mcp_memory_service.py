"""mcp-memory-service's export, by script or dashboard. Its only id is a hash of the text."""

from collections.abc import Iterator

from lorelog.import_export.json_rows import JsonRows
from lorelog.import_export.results import DELETED, Finding, ImportedRecord
from lorelog.import_export.rows import SourceRow, each


def read(file: JsonRows) -> Iterator[Finding]:
    return each(file.rows("memories"), _record)


def _record(row: SourceRow) -> Finding:
    if row.get("deleted_at"):
        return DELETED
    fields = {
        "text": row.required("content", "text", "memory"),
        "tags": row.tags("tags"),
        "metadata": row.mapping("metadata") | row.some("memory_type"),
        "created_at": row.get("created_at", "created_at_iso", "updated_at"),
    }
    return ImportedRecord(row.line, fields)
