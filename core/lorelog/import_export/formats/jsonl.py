"""Our own JSON Lines: one object a line, in which only `text` is required.

The CSV and Markdown exports hold the same fields, and are read by the same `record`.
"""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO

import msgspec

from lorelog import limits
from lorelog.entries.content import SOURCE
from lorelog.entries.entry import Entry
from lorelog.entries.file_paths import candidates
from lorelog.entries.lineage_table import origin_of
from lorelog.errors import InvalidInputError
from lorelog.import_export.json_rows import JsonRows
from lorelog.import_export.results import (
    DELETED,
    EntryState,
    Finding,
    ImportedRecord,
    ImportProblem,
    Remark,
)
from lorelog.import_export.rows import SourceRow, each, letters

# What people call each field. Where a row has several of the names, the first wins.
TEXT = ("text", "content", "memory", "fact", "note", "notes")
TAGS = ("tags", "tag", "labels", "categories", "category")
CREATED = ("created_at", "created", "date", "timestamp")
EXPIRES = ("expires_at", "expires")
LABELS = ("namespace", "agent", "repo", "session")
_OTHERS = ("scope", "pinned", "metadata", "deleted_at", "author", "device", "id")
STATE = ("paths", "confirmed", "retired", "replaced_by", "reason", "last_agent", "source", "key")
KNOWN = set(map(letters, (*TEXT, *TAGS, *CREATED, *EXPIRES, *LABELS, *_OTHERS, *STATE)))

_WRAPPERS = ("memories", "results", "data")
_IGNORED = Remark('Fields that an entry does not have, such as a "title", were ignored.')
_NOT_SET = ("", "null", "none", "na", "false", "no", "0")  # as databases and spreadsheets put it
_SWITCH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}
_NEVER = re.compile("0$|00010101|00000000")  # also as Go and MySQL put it
_ID = re.compile("[0-9a-f]{64}")


def read(file: JsonRows) -> Iterator[Finding]:
    return each(rows_in(file), _remarked)


def rows_in(file: JsonRows) -> Iterator[SourceRow | ImportProblem]:
    """One object is a wrapper if it has no text of its own, or is as in {"memories": [...]}."""
    if any(map(file.text, TEXT)) and not any(name in file.object_lists for name in _WRAPPERS):
        return file.rows()
    return file.rows(*(file.object_lists or _WRAPPERS))  # These may be empty.


def _remarked(row: SourceRow) -> list[Finding]:
    is_foreign = row.has_other_than(KNOWN) and not row.has("device")
    return [record(row), _IGNORED] if is_foreign else [record(row)]


def record(row: SourceRow) -> Finding:
    if row.keyword("deleted_at") not in _NOT_SET:
        return DELETED
    if (text := row.get(*TEXT)) is None:
        raise InvalidInputError('it has no "text"; add what to remember')
    pinned = row.get("pinned")
    fields = {name: row.text(name) or None for name in LABELS} | {
        "text": text,
        "scope": row.keyword("scope"),
        "tags": row.tags(*TAGS),
        "metadata": row.get("metadata"),
        "created_at": row.get(*CREATED),
        "expires_at": None if _NEVER.match(row.keyword(*EXPIRES)) else row.get(*EXPIRES),
        "pinned": _SWITCH.get(row.keyword("pinned"), pinned),
    }
    named = candidates(text) if isinstance(text, str) else []
    if paths := [path for path in _listed(row, "paths") if path not in named]:
        fields["paths"] = paths
    fields["agent"] = fields["agent"] or row.text("last_agent") or None
    id = bytes.fromhex(given) if _ID.fullmatch(given := row.text("id").lower()) else None
    # Only our exports name a device. Another tool's id of this form may be a hash of the text.
    origin = origin_of(id) if id and row.has("device") else None
    if origin:  # In another tool's file, a field of this name may mean anything.
        fields["key"] = row.get("key")
    if origin and (source := row.text("source")):
        fields["metadata"] = row.mapping("metadata") | {SOURCE: source}
    return ImportedRecord(row.line, fields, id, origin, state=_state(row))


def _state(row: SourceRow) -> EntryState | None:
    """A dispute is not imported: it was put to the people of another team, or of another time."""
    confirmed, said = _SWITCH.get(row.keyword("confirmed"), False), row.keyword("retired")
    if (retired := False if said in _NOT_SET else _SWITCH.get(said)) is None:
        raise InvalidInputError('its "retired" must be true or false')
    if not (confirmed or retired):
        return None
    reasons = [one.get("reason") for one in row.items("retirements") if isinstance(one, dict)]
    reason = row.text("reason") or " ".join(dict.fromkeys(map(str, filter(None, reasons))))
    ids = (bytes.fromhex(id) for id in _listed(row, "replaced_by") if _ID.fullmatch(id))
    return EntryState(confirmed, retired, reason[: limits.MAX_REASON_TO_RETIRE_CHARS], tuple(ids))


def _listed(row: SourceRow, name: str) -> list[str]:
    """A list, or in a table's cell, an item on each line."""
    given = row.get(name)
    return [str(one) for one in (given.splitlines() if isinstance(given, str) else row.items(name))]


def write(entries: Iterable[Entry], file: TextIO) -> None:
    for entry in entries:
        file.write(f"{msgspec.json.encode(entry.to_json()).decode()}\n")
