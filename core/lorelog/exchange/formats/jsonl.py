"""Our own JSON Lines: one object a line, in which only `text` is required.

The CSV and Markdown exports hold the same fields, and are read by the same `record`.
"""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO

import msgspec

from lorelog.entries.entry import Entry
from lorelog.entries.lineage_table import origin_of
from lorelog.errors import InvalidInputError
from lorelog.exchange.findings import DELETED, Finding, Record
from lorelog.exchange.json_rows import JsonRows
from lorelog.exchange.rows import Row, each

# What people call each field. Where a row has several of the names, the first wins.
TEXT = ("text", "content", "memory", "fact", "note", "notes")
TAGS = ("tags", "tag", "labels", "categories", "category")
CREATED = ("created_at", "created", "date", "timestamp")
EXPIRES = ("expires_at", "expires")
LABELS = ("namespace", "agent", "repo", "session")

_SWITCH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}
_ID = re.compile("[0-9a-f]{64}")


def read(file: JsonRows) -> Iterator[Finding]:
    return each(file.rows(), record)


def record(row: Row) -> Finding:
    if row.get("deleted_at"):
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
        "expires_at": row.get(*EXPIRES),
        "pinned": _SWITCH.get(row.keyword("pinned"), pinned),
    }
    id = bytes.fromhex(given) if _ID.fullmatch(given := row.text("id").lower()) else None
    # Only our exports name a device. Another tool's id of this form may be a hash of the text.
    return Record(row.line, fields, id, origin_of(id) if id and row.has("device") else None)


def write(entries: Iterable[Entry], file: TextIO) -> None:
    for entry in entries:
        file.write(f"{msgspec.json.encode(entry.to_json()).decode()}\n")
