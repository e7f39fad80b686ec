"""mem0: what `get_all()`, the platform's list or the command line gives, or a bare array of it."""

import re
from collections.abc import Iterator

from lorelog.import_export.json_rows import JsonRows
from lorelog.import_export.results import Finding, ImportedRecord, Remark, origin_in
from lorelog.import_export.rows import SourceRow, each

_DEFAULT_PAGE_ITEMS = 20


def read(file: JsonRows) -> Iterator[Finding]:
    rows = list(file.rows("results", "data"))
    if file.text("next"):
        text = "This is one page of mem0's list, and more follow; import those too."
        yield Remark(text, is_partial=True)
    elif file.text("previous"):
        yield Remark("This is the last page of mem0's list.", is_partial=True)
    elif len(rows) == _DEFAULT_PAGE_ITEMS:
        yield Remark(
            f"The file has exactly {_DEFAULT_PAGE_ITEMS} memories, which is where mem0's get_all() "
            "stops by default; if you have more, raise its limit and import again.",
            is_partial=True,
        )
    yield from each(rows, _record)


def _record(row: SourceRow) -> ImportedRecord:
    metadata = {name: value for name, value in row.mapping("metadata").items() if name != "tags"}
    last_day = row.text("expiration_date")
    is_date = re.fullmatch(r"\d{4}-\d\d-\d\d", last_day)
    fields = {
        "text": row.required("memory", "text", "content"),
        "tags": row.part("metadata").tags("tags") + row.tags("categories") + row.tags("tags"),
        "metadata": metadata | row.some("user_id"),
        "agent": row.text("agent_id"),
        "session": row.text("run_id"),
        "created_at": row.get("created_at", "updated_at"),
        "expires_at": f"{last_day}T23:59:59.999999Z" if is_date else last_day or None,
    }
    return ImportedRecord(row.line, fields, origin=origin_in("mem0", row.random_id()))
