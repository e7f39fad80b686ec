"""Lightbulb's export: a log of remembers and forgets. Its signatures are not checked."""

from collections.abc import Iterator
from contextlib import suppress

from lorelog.errors import InvalidInputError
from lorelog.import_export.json_rows import JsonRows
from lorelog.import_export.results import (
    DELETED,
    REPLACED,
    Finding,
    ImportedRecord,
    LeftOut,
    origin_in,
    titled,
)
from lorelog.import_export.rows import SourceRow, each


def read(file: JsonRows) -> Iterator[Finding]:
    rows = list(file.rows())
    gone: dict[str, LeftOut] = {}  # A forget may stand before its target, or after it.
    for row in rows:
        if isinstance(row, SourceRow):
            with suppress(InvalidInputError):  # It is reported below.
                operation = row.part("op")
                gone |= {str(id).strip().lower(): REPLACED for id in operation.items("replaces")}
                if target := operation.text("target"):
                    gone[target.lower()] = DELETED
    return each(rows, lambda row: gone.get(row.text("id").lower()) or _records(row))


def _records(row: SourceRow) -> list[Finding]:
    operation = row.part("op")
    if operation.keyword("t") == "forget":
        operation.required("target")
        return []
    operation.items("replaces")
    source = operation.part("source")
    fields = {
        "text": titled(operation.text("subject"), operation.required("fact")),
        "tags": [operation.text("kind")],
        "metadata": operation.some("when"),
        "agent": source.text("harness"),
        "session": source.text("session"),
        "created_at": row.get("at"),
    }
    # Its id is a hash over the text, and must not be kept. Its place in a log names it as well.
    origin = origin_in("lightbulb", row.text("author"), row.text("seq"))
    is_private = operation.keyword("scope") != "team"
    project = source.text("repo")
    return [ImportedRecord(row.line, fields, origin=origin, project=project, is_private=is_private)]
