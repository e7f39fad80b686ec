"""The Lighthouse Memory SDK: its index file of flushed and pending memories, or bare records."""

from collections.abc import Iterator
from functools import partial

from lorelog.import_export.json_rows import JsonRows
from lorelog.import_export.results import Finding, ImportedRecord, Remark, origin_in
from lorelog.import_export.rows import SourceRow, each

_NO_METADATA = Remark(
    "Lighthouse's index file lacks the metadata of flushed memories, which is only in their blobs."
)


def read(file: JsonRows) -> Iterator[Finding]:
    return each(file.rows(*_record_lists(file)), partial(_record, file.text("namespace")))


def _record_lists(file: JsonRows) -> list[str]:
    """What a batch blob calls its list is not published, so any list of records will do."""
    found = (
        name
        for name in file.object_lists
        if isinstance(first := next(file.rows(name)), SourceRow) and first.has("id", "content")
    )
    return list(dict.fromkeys(["entries", "pending", *found]))


def _record(namespace: str, row: SourceRow) -> list[Finding]:
    fields = row.some("metadata", "created_at") | {
        "text": row.required("content"),
        "tags": row.tags("tags"),
        "agent": row.text("agent"),
        "namespace": row.text("namespace") or namespace,
    }
    record = ImportedRecord(row.line, fields, origin=origin_in("lighthouse", row.random_id()))
    return [record] if row.has("metadata") else [record, _NO_METADATA]
