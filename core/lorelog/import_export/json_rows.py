"""The objects in a JSON file, each with its line: one a line, in an array, or in a wrapper's lists.

In JSON Lines, a damaged line is reported and the rest are read. A file that is one large value
cannot be read past its damage, so it is refused whole.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import msgspec

from lorelog.import_export.documents import DamagedFileError, Document
from lorelog.import_export.results import ImportProblem
from lorelog.import_export.rows import SourceRow, letters

JSON_ERRORS = (msgspec.DecodeError, UnicodeError, RecursionError)
JSON_OBJECT = msgspec.json.Decoder(dict[str, Any])

# Comments, the fence of a pasted block, and the marks at the seams of joined files.
_ASIDES = re.compile(r"^(?:[ \t\ufeff]*(?:#|//|```).*|\ufeff)", re.MULTILINE)
_ONE_VALUE = re.compile(rb"\s*(\[\s*[{\]]|[{\[][ \t]*\n|\{.*[\[{][ \t]*\n)")
_OBJECTS = re.compile(rb"\[\s*\{")
_MAX_OBJECT_LISTS = 16  # Each is searched for from the start of the file.
_SHALLOW = msgspec.json.Decoder(dict[str, msgspec.Raw] | list[msgspec.Raw])


class JsonRows:
    def __init__(self, document: Document) -> None:
        self._data = _ASIDES.sub("", document.text).encode(errors="surrogateescape")
        self._is_array = False
        self._members: dict[str, bytes] = {}  # of a file that is one object
        try:
            whole = _SHALLOW.decode(self._data)
        except JSON_ERRORS as error:
            if _ONE_VALUE.match(self._data):
                raise self._damage(error) from None
            return
        if isinstance(whole, dict):
            self._members = {letters(name): bytes(value) for name, value in whole.items()}
        else:
            self._is_array = True

    @cached_property
    def lists(self) -> list[str]:
        """The names under which a file that is one object has lists."""
        return [name for name, value in self._members.items() if value.startswith(b"[")]

    @cached_property
    def object_lists(self) -> list[str]:
        """Those of them that hold objects, if the file can be a wrapper around these."""
        names = [name for name in self.lists if _OBJECTS.match(self._members[name])]
        return names if len(names) <= _MAX_OBJECT_LISTS else []

    def has(self, name: str) -> bool:
        return name in self._members

    def text(self, name: str) -> str:
        """A string that stands beside the lists."""
        try:
            return msgspec.json.decode(self._members.get(name, b""), type=str)
        except JSON_ERRORS:
            return ""

    def rows(self, *lists: str) -> Iterator[SourceRow | ImportProblem]:
        """The items of these lists or, if the file has none of them, its own."""
        if wrapped := [self._members[name] for name in lists if name in self.lists]:
            for array in wrapped:
                yield from self._items(array)
        elif self._is_array:
            yield from self._items(self._data)
        elif self._members:
            yield _row(self._line_at(self._data.index(b"{")), self._data)
        else:
            for number, line in enumerate(self._data.split(b"\n"), 1):
                if line := line.strip():
                    yield _row(number, line.removesuffix(b","))

    def _items(self, array: bytes) -> Iterator[SourceRow | ImportProblem]:
        position = self._data.index(array)
        line = self._line_at(position)
        for item in map(bytes, msgspec.json.decode(array, type=list[msgspec.Raw])):
            start = self._data.index(item, position)
            line += self._data.count(b"\n", position, start)
            yield _row(line, item)
            line, position = line + item.count(b"\n"), start + len(item)

    def _line_at(self, position: int) -> int:
        return self._data.count(b"\n", 0, position) + 1

    def _damage(self, error: Exception) -> DamagedFileError:
        place = re.search(r"\(byte (\d+)\)$", str(error))
        return DamagedFileError(
            self._line_at(int(place[1]) if place else len(self._data.rstrip())),
            "the JSON is damaged or cut short here; mend it, or export it again",
        )


def _row(line: int, data: bytes) -> SourceRow | ImportProblem:
    try:
        return SourceRow(line, JSON_OBJECT.decode(data.decode()))
    except UnicodeError:
        return ImportProblem(line, "it is not UTF-8; save the file as UTF-8")
    except JSON_ERRORS as error:
        place = re.search(r" \(byte \d+\)$", str(error))
        return ImportProblem(
            line,
            f"it is not a JSON object{place[0] if place else ''}; "
            'write one a line, as in {"text": "..."}',
        )
