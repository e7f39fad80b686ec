"""The reference MCP memory server's graph: an entry for each observation and each relation."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from lorelog.import_export.formats import jsonl
from lorelog.import_export.json_rows import JsonRows
from lorelog.import_export.results import (
    DELETED,
    SUPERSEDED,
    Finding,
    ImportedRecord,
    ImportProblem,
    titled,
)
from lorelog.import_export.rows import SourceRow, each


def read(file: JsonRows) -> Iterator[Finding]:
    return each(file.rows("entities", "relations"), _records)


def _records(row: SourceRow) -> list[Finding]:
    if row.keyword("type") == "relation" or row.has("relation_type"):
        verb = row.required("relation_type").replace("_", " ")
        text = f"{row.required('from')} {verb} {row.required('to')}"
        return [ImportedRecord(row.line, {"text": text})]
    name, kind = row.required("name"), row.text("entity_type")
    # An observation often has no subject. An entity without any still says what it is.
    said = row.get("observations")
    observations = [said] if isinstance(said, str | dict) else row.items("observations")
    if not observations:
        return [ImportedRecord(row.line, {"text": titled(name, kind), "tags": [kind]})]
    rows = (SourceRow(row.line, o if isinstance(o, dict) else {"text": o}) for o in observations)
    return list(each(rows, partial(_observation, name, kind)))


def _observation(name: str, kind: str, row: SourceRow) -> Finding:
    """Servers made from the reference one keep an observation as an object, with its date."""
    if row.get("deleted_at") or row.get("deleted") is True:
        return DELETED
    if row.get("superseded_by", "superseded_at") or row.keyword("status") == "superseded":
        return SUPERSEDED
    text = row.get("text", "content", "observation", "fact", "value")
    if not isinstance(text, str):
        return ImportProblem(row.line, "one of its observations has no text; remove that one")
    fields: dict[str, Any] = {"text": titled(name, text.strip()), "tags": [kind, *row.tags("tags")]}
    fields["created_at"] = row.get(*jsonl.CREATED)
    return ImportedRecord(row.line, fields, own_text=text.strip())
