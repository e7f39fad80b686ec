"""engram's export: an entry for each observation. Sessions and prompts are not memories."""

import re
from collections.abc import Iterator

from lorelog.import_export.json_rows import JsonRows
from lorelog.import_export.results import DELETED, Finding, ImportedRecord, origin_in, titled
from lorelog.import_export.rows import SourceRow, each

_WITHOUT_ZONE = re.compile(r".*[ T]\d\d?:[\d:.]+")


def read(file: JsonRows) -> Iterator[Finding]:
    # An export with no observations has null for the list.
    is_empty = (file.text("version") or file.has("sessions")) and "observations" not in file.lists
    return each(() if is_empty else file.rows("observations"), record)


def record(row: SourceRow) -> Finding:
    if row.get("deleted_at") or row.get("deleted") is True:
        return DELETED
    created, session = row.text("created_at"), row.text("session_id")
    fields = {
        "text": titled(row.text("title"), row.required("content")),
        "tags": [row.text("type")],
        "session": session,
        # Its times come from SQLite's datetime('now'), which is UTC and does not say so.
        "created_at": f"{created}Z" if _WITHOUT_ZONE.fullmatch(created) else created or None,
    }
    return ImportedRecord(
        row.line,
        fields,
        # An id is a row's number. A row that came as a mutation has only its random `sync_id`.
        origin=origin_in("engram", row.text("id"), session, created)
        or origin_in("engram", row.text("sync_id")),
        project=row.text("project"),
        is_private=row.keyword("scope") not in ("project", ""),
    )
