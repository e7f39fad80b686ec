"""CSV, with commas, semicolons or tabs, under a header row that names a text column.

No cell that we write can start a formula, and reading undoes that escaping exactly.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, TextIO

import msgspec

from lorelog import limits
from lorelog.entries.content import format_metadata
from lorelog.entries.entry import Entry
from lorelog.import_export import sheet_dates
from lorelog.import_export.documents import DamagedFileError, Document
from lorelog.import_export.formats import jsonl
from lorelog.import_export.json_rows import JSON_ERRORS
from lorelog.import_export.results import Finding, ImportedRecord, ImportProblem, Remark
from lorelog.import_export.rows import SourceRow, each, letters
from lorelog.secrets.pasted import KEY_OPENING

# The text comes first, where its quotes hold even if the spreadsheet expects another separator.
_SET_BY_USERS = ("text", "tags", "scope", "created_at", "pinned", "expires_at", "metadata")
_COLUMNS = (*_SET_BY_USERS, *jsonl.LABELS, "author", "device", "id", *jsonl.STATE)
_TEXT, _TAGS = ({letters(name) for name in names} for names in (jsonl.TEXT, jsonl.TAGS))
_DATES = {letters(name) for name in (*jsonl.CREATED, *jsonl.EXPIRES)}
_NO_TITLE = re.compile(r"sep=.|```\w*")

# Where a semicolon is the separator, a cell also starts after each of those.
_FORMULA = r"""(?=['"\s]*[=+\-@\uff1d\uff0b\uff0d\uff20]|'*[\t\r\n])"""
_UNESCAPED, _ESCAPED = re.compile(f"(^|;){_FORMULA}"), re.compile(f"(^|;)'{_FORMULA}")


@dataclass(frozen=True)
class HeaderRow:
    line: int
    separator: str
    cells: list[str]

    @cached_property
    def names(self) -> list[str]:
        return [letters(cell) for cell in self.cells]

    @property
    def known(self) -> int:
        return len(jsonl.KNOWN.intersection(self.names))

    @property
    def rank(self) -> tuple[int, bool, bool]:
        """A title such as "Notes" names a field too."""
        named = list(filter(None, self.names))
        return self.known, named == ["text"], len(named) > 1

    @property
    def is_ours(self) -> bool:
        return "id" in self.names and "device" in self.names


def find_header(document: Document) -> HeaderRow | None:
    """Of the first lines, read with each separator, the one that names the most fields."""
    opening = io.StringIO(document.verbatim[: 64 * limits.KIB], newline=None)
    headers = (
        HeaderRow(number, separator, cells)
        for number, line in enumerate(islice(opening, limits.MAX_LINES_ABOVE_HEADER + 1), 1)
        for separator in ",;\t"
        for cells in csv.reader([line], delimiter=separator, skipinitialspace=True)
    )
    with_text = (header for header in headers if _TEXT.intersection(header.names))
    return max(with_text, key=lambda header: header.rank, default=None)


def read(document: Document) -> Iterator[Finding]:
    if not (header := find_header(document)):
        raise DamagedFileError(
            1,
            'no header row names a "text" column between commas, semicolons or tabs; '
            "add one, or give --format lines",
        )
    # In our own export every character counts. Elsewhere, line ends are the editor's choice.
    rows = list(_cells(document.verbatim if header.is_ours else document.text, header))
    sound = [row[1] for row in rows if not isinstance(row, ImportProblem)]
    yield from _unread(document, header, sound)
    for index in (index for index, name in enumerate(header.names) if name in _DATES):
        dated = [cells for cells in sound if index < len(cells)]
        for cells, date in zip(dated, sheet_dates.settled([c[index] for c in dated]), strict=True):
            cells[index] = date
    found = each(
        (r if isinstance(r, ImportProblem) else _row(*r, header) for r in rows), jsonl.record
    )
    yield from _with_key_openings(found, document) if KEY_OPENING.search(document.text) else found


def write(entries: Iterable[Entry], file: TextIO) -> None:
    file.write("\ufeff")  # Without the mark, Excel does not read UTF-8.
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(_COLUMNS)
    for entry in entries:
        needs_json = any("," in tag or tag.startswith("[") for tag in entry.tags)
        tags = msgspec.json.encode(entry.tags).decode() if needs_json else ", ".join(entry.tags)
        cells = entry.to_json() | {
            "tags": tags,
            **{name: "true" * getattr(entry, name) for name in ("pinned", "confirmed", "retired")},
            **{name: "\n".join(getattr(entry, name)) for name in ("paths", "replaced_by")},
            "last_agent": entry.last_agent,
            "source": entry.source,
            "key": entry.key,
            "reason": " ".join(r.reason for r in entry.retirements if r.reason and entry.retired),
            "metadata": format_metadata(entry.metadata),
        }
        writer.writerow(_UNESCAPED.sub(r"\1'", cells[name] or "") for name in _COLUMNS)


def _unread(document: Document, header: HeaderRow, rows: list[list[str]]) -> Iterator[Remark]:
    above = document.text.split("\n", header.line - 1)[:-1]
    if any(re.search(r"\w", _NO_TITLE.sub("", line)) for line in above):
        yield Remark(f"Line {header.line} was taken for the header, and all above it for a title.")
    filled = {index for cells in rows for index, cell in enumerate(cells) if cell.strip()}
    unknown = [n for n, name in enumerate(header.names) if name not in jsonl.KNOWN and n in filled]
    if numbers := ", ".join(str(n + 1) for n in unknown):
        yield Remark(f"Columns that name no field of an entry were ignored: {numbers}.")
    for names in (jsonl.TEXT, jsonl.TAGS, jsonl.CREATED, jsonl.EXPIRES):
        given = [name for name in names for _ in range(header.names.count(letters(name)))]
        for name in given[1:]:
            which = f'second "{name}"' if name == given[0] else f'"{name}"'
            yield Remark(f'The {which} column was read only where "{given[0]}" is empty.')


def _with_key_openings(findings: Iterable[Finding], document: Document) -> Iterator[Finding]:
    """A key may start in another column or in a bad row, and its other lines be rows with texts."""
    lines = document.text.split("\n")
    for found in findings:
        if isinstance(found, ImportedRecord | ImportProblem):
            line = lines[found.line - 1]
            text = found.fields["text"] if isinstance(found, ImportedRecord) else ""
            if KEY_OPENING.search(line) and not KEY_OPENING.search(text):
                found = ImportedRecord(found.line, {"text": line})
        yield found


def _cells(text: str, header: HeaderRow) -> Iterator[tuple[int, list[str]] | ImportProblem]:
    """After a broken quote it goes on from the next line, and waits there for a whole row."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL_CHARS))
    lines, width = io.StringIO(text, newline="").readlines(), len(header.names)
    done, is_astray = header.line, False
    for _ in range(limits.MAX_BROKEN_QUOTES):
        start, rest = done, islice(lines, done, None)
        reader = csv.reader(rest, delimiter=header.separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                line, done = done + 1, start + reader.line_num
                is_short = len(cells) < width and (is_astray or header.is_ours)
                if "".join(cells).strip() in ("", "```"):  # or the end of a pasted block
                    continue
                if width > 1 and _repeats(header, cells):
                    continue
                if is_short or "".join(cells[width:]).strip():
                    advice = "put quotes around a text that holds the separator"
                    yield ImportProblem(
                        line, f"it does not have the header's {width} cells; {advice}"
                    )
                else:
                    is_astray = False
                    yield line, cells
            return
        except csv.Error:
            done, is_astray = done + 1, True
            yield ImportProblem(
                done, 'a quote is not closed; close it, and write one inside a text as ""'
            )
    raise DamagedFileError(
        done, f"{limits.MAX_BROKEN_QUOTES} rows have a broken quote; save it again"
    )


def _repeats(header: HeaderRow, cells: list[str]) -> bool:
    """As where two files were joined, each perhaps with its byte-order mark."""
    pairs = zip(cells, header.names, strict=False)
    return len(cells) == len(header.names) and all(letters(cell) == name for cell, name in pairs)


def _row(line: int, cells: list[str], header: HeaderRow) -> SourceRow | ImportProblem:
    values: dict[str, Any] = {}
    for name, cell in zip(header.names, cells, strict=False):
        if not header.is_ours:
            cell = cell.replace(";", ",") if name in _TAGS else cell.strip()
        if not values.get(name):
            values[name] = _ESCAPED.sub(r"\1", cell) if "'" in cell else cell
    if header.is_ours and values["device"] and not values["id"]:
        return ImportProblem(
            line, "its id is missing, so it may have been forgotten; export it again"
        )
    if metadata := values.get("metadata"):
        try:
            values["metadata"] = msgspec.json.decode(metadata)
        except JSON_ERRORS:
            return ImportProblem(line, 'its metadata is not JSON; write it as in {"key": "value"}')
    return SourceRow(line, values)
