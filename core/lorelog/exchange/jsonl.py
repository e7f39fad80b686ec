"""Reading JSON Lines: one object a line, in which only `text` is required."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

import msgspec

from lorelog import limits
from lorelog.entries.checks import FIELDS
from lorelog.errors import InvalidInputError

_BY_LETTERS = {name.replace("_", ""): name for name in (*FIELDS, "id")}
_ARRAY = re.compile(r"\[\s*(\{|\]|$)")
_REMARKS = ("#", "//", "```")  # comments, and the fence of a pasted block
_SWITCH = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True)
class Record:
    """One entry as a file gives it, not yet checked."""

    line: int
    fields: dict[str, Any]
    id: bytes | None = None  # in the home that exported it


@dataclass(frozen=True)
class Problem:
    line: int
    reason: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.reason}"


def read_jsonl(source: str | os.PathLike[str] | TextIO) -> Iterator[Record | Problem]:
    """A bad line is a problem of its own, and costs no other line."""
    if not isinstance(source, str | os.PathLike):
        yield from _read_lines(source)
        return
    try:
        with Path(source).open(encoding="utf-8-sig", errors="surrogateescape") as file:
            yield from _read_lines(file)
    except OSError as error:
        raise InvalidInputError(f"cannot read {source}: {error.strerror}; check the path") from None


def _read_lines(file: TextIO) -> Iterator[Record | Problem]:
    number, is_first = 0, True
    while line := file.readline(limits.MAX_IMPORT_LINE_BYTES + 1):
        number += 1
        if is_first and line.count("\0") > len(line) // 3:
            raise InvalidInputError("the file is not UTF-8 text; save it as UTF-8 and try again")
        text = line.strip().removeprefix("\ufeff")  # Joined files have a mark at each seam.
        if is_first and _ARRAY.match(text):
            yield from _read_array(line + file.read(limits.MAX_IMPORT_ARRAY_BYTES), number)
            return
        if len(line) > limits.MAX_IMPORT_LINE_BYTES:
            megabytes = limits.MAX_IMPORT_LINE_BYTES // limits.MIB
            yield Problem(
                number, f"it is longer than {megabytes} MiB, so it and the rest were not read"
            )
            return
        if text and not text.startswith(_REMARKS):
            is_first = False
            yield _read_object(number, text.removesuffix(","))


def _read_array(text: str, number: int) -> Iterator[Record | Problem]:
    """One JSON array in place of lines, as `list --json` prints. It starts on line `number`."""
    if len(text) >= limits.MAX_IMPORT_ARRAY_BYTES:
        raise InvalidInputError(
            f"the array is larger than {limits.MAX_IMPORT_ARRAY_BYTES // limits.MIB} MiB; "
            "put one entry on each line instead"
        )
    try:
        data = text.removeprefix("\ufeff").encode()
        items = msgspec.json.decode(data, type=list[msgspec.Raw])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise InvalidInputError(
            f"line {number} starts an array that is not valid JSON in UTF-8; mend it, "
            "or put one entry on each line"
        ) from None
    position = 0
    for item in map(bytes, items):
        start = data.index(item, position)
        number += data.count(b"\n", position, start)
        yield _read_object(number, item.decode())
        number, position = number + item.count(b"\n"), start + len(item)


def _read_object(number: int, text: str) -> Record | Problem:
    try:
        given = msgspec.json.decode(text, type=dict[str, Any])
    except UnicodeError:
        return Problem(number, "it is not UTF-8; save the file as UTF-8")
    except (msgspec.DecodeError, RecursionError) as error:
        place = re.search(r" \(byte \d+\)$", str(error))
        return Problem(
            number,
            f"it is not a JSON object{place[0] if place else ''}; "
            'write one a line, as in {"text": "..."}',
        )
    values = {_field_name(key): value for key, value in given.items() if value not in (None, "")}
    if "text" not in values:
        return Problem(number, 'it has no "text"; add what to remember')
    fields = {name: value for name, value in values.items() if name in FIELDS}
    for name in fields.keys() & {"agent", "session", "namespace"}:
        if isinstance(fields[name], int):
            fields[name] = str(fields[name])
    if isinstance(scope := fields.get("scope"), str):
        fields["scope"] = scope.strip().lower()
    if isinstance(pinned := fields.get("pinned"), str):
        fields["pinned"] = _SWITCH.get(pinned.strip().lower(), pinned)
    id = str(values.get("id")).strip().lower()
    return Record(number, fields, bytes.fromhex(id) if re.fullmatch("[0-9a-f]{64}", id) else None)


def _field_name(key: str) -> str:
    """`Created At`, `createdAt` and `created_at` are the same field."""
    return key if key in FIELDS else _BY_LETTERS.get(re.sub("[^a-z]", "", key.lower()), key)
