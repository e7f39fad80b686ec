"""The reference MCP memory server's graph: an entry for each observation and each relation."""

from collections.abc import Iterator

from lorelog.import_export.json_rows import JsonRows
from lorelog.import_export.results import Finding, ImportedRecord, ImportProblem, titled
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
    return [
        ImportedRecord(row.line, {"text": titled(name, said.strip()), "tags": [kind]})
        if isinstance(said, str)
        else ImportProblem(row.line, "one of its observations is not a string; remove that one")
        for said in row.items("observations") or [kind]
    ]
