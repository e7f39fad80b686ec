"""Edits JSON that may have comments and trailing commas, and changes no byte that it need not.

Comments and trailing commas are blanked out in a copy of the same length. The standard library
reads the copy, and the positions found there hold in the original. Removing what was added gives
the original back, but for the space before the closing bracket of a container that was empty:
see `padding` and `pad`.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

Place = tuple[str | int, ...]

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/|\A\ufeff)", re.S)
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])", re.S)
_BETWEEN = re.compile(r"[\s,:]*")
_COMMA = re.compile(r"\s*,")
_INDENT = re.compile(r"[ \t]*")
_read_value = json.JSONDecoder().raw_decode


@dataclass(frozen=True)
class _Item:
    key: str | int
    start: int  # of the key, if it has one
    value: int
    end: int


def is_blank(text: str) -> bool:
    return not _blanked(_COMMENT, text).strip()


class JsoncDocument:
    """Raises ValueError for text that is not JSON."""

    def __init__(self, text: str) -> None:
        self._load(text)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r'^([ \t]+)"', self._strict, re.M)
        self._step = indented[1] if indented else "  "

    @property
    def is_plain(self) -> bool:
        """Whether it has no comment and no trailing comma."""
        return self.text.replace("\ufeff", " ") == self._strict.replace("\ufeff", " ")

    def get(self, place: Place) -> Any:
        """The value at a place, or None."""
        value = self._data
        for key in place:
            if isinstance(key, str) and not isinstance(value, dict):
                return None
            value = value.get(key) if isinstance(key, str) else value[key]
        return value

    def put(self, place: Place, value: object) -> None:
        """Set a value, and make the objects that lead to it."""
        parent, key = place[:-1], place[-1]
        holder = self.get(parent)
        if holder is None:
            self.put(parent, {key: value})
        elif isinstance(key, str) and key not in holder:
            self._insert(parent, f"{json.dumps(key)}: ", value)
        elif holder[key] != value:
            item = self._find(place)
            shown = self._shown(value, self._indent_at(item.start))
            self._splice((item.value, item.end, shown))

    def append(self, place: Place, value: object) -> None:
        if self.get(place) is None:
            self.put(place, [value])
        else:
            self._insert(place, "", value)

    def remove(self, place: Place) -> None:
        """Take a value out, with its key and its comma. Comments around it stay."""
        items = self._items(self._find(place[:-1]))
        item = self._find(place)
        start = len(self.text[: item.start].rstrip())
        if comma := _COMMA.match(self._uncommented, item.end):
            cuts = [(comma.end() - 1, comma.end(), "")]
        elif len(items) > 1:
            before = self._uncommented.index(",", items[-2].end)
            cuts = [(before, before + 1, "")]
        else:
            cuts = []
        # What follows on this line must not move up, where it could land in a comment.
        rest = self.text[item.end :].partition("\n")[0]
        if "\n" in self.text[start : item.start] and rest.strip(", \t\r"):
            start = item.start
        self._splice((start, item.end, ""), *cuts)

    def span(self, place: Place) -> tuple[int, int]:
        item = self._find(place)
        return item.value, item.end

    def has_comment(self, place: Place) -> bool:
        start, end = self.span(place)
        return self.text[start:end] != self._uncommented[start:end]

    def padding(self, place: Place) -> str:
        """The space before a container's closing bracket."""
        inside = self.text[: self.span(place)[1] - 1]
        return inside[len(inside.rstrip()) :]

    def pad(self, place: Place, padding: str) -> None:
        start, end = self.span(place)
        if "\n" in padding or "//" not in self.text[start:end]:
            self._splice((end - 1 - len(self.padding(place)), end - 1, padding))

    def _load(self, text: str) -> None:
        self.text = text
        self._uncommented = _blanked(_COMMENT, text)
        self._strict = _blanked(_TRAILING_COMMA, self._uncommented)
        self._data = json.loads(self._strict)

    def _splice(self, *edits: tuple[int, int, str]) -> None:
        text = self.text
        for start, end, new in sorted(edits, reverse=True):
            text = text[:start] + new + text[end:]
        self._load(text)

    def _find(self, place: Place) -> _Item:
        start = self._skip(0)
        item = _Item("", start, start, len(self._strict.rstrip()))
        for key in place:  # Of two members with one name, readers take the last.
            item = [inner for inner in self._items(item) if inner.key == key][-1]
        return item

    def _items(self, container: _Item) -> list[_Item]:
        items: list[_Item] = []
        at = container.value + 1
        while (start := self._skip(at)) < container.end - 1:
            key, value = len(items), start
            if self._strict[container.value] == "{":
                key, at = _read_value(self._strict, start)
                value = self._skip(at)
            _, at = _read_value(self._strict, value)
            items.append(_Item(key, start, value, at))
        return items

    def _skip(self, at: int) -> int:
        found = _BETWEEN.match(self._strict, at)
        return found.end() if found else at

    def _insert(self, place: Place, label: str, value: object) -> None:
        container = self._find(place)
        items = self._items(container)
        padding = self.padding(place)
        close = container.end - 1
        at = close - len(padding)
        outer = self._indent_at(container.value)
        if not items:
            indent = outer + self._step
            new = f"{self._newline}{indent}{label}{self._shown(value, indent)}"
            self._splice((at, close, new + (padding if "\n" in padding else self._newline + outer)))
            return
        last = items[-1]
        if "\n" in padding:
            has_own_line = "\n" in self.text[container.value : last.start]
            indent = self._indent_at(last.start) if has_own_line else outer + self._step
            new = f"{self._newline}{indent}{label}{self._shown(value, indent)}"
        else:
            new = f" {label}{json.dumps(value, ensure_ascii=False)}"
        if _COMMA.match(self._uncommented, last.end):
            self._splice((at, at, f"{new},"))
        else:
            self._splice((last.end, at, f",{self.text[last.end : at]}{new}"))

    def _indent_at(self, at: int) -> str:
        found = _INDENT.match(self.text, self.text.rfind("\n", 0, at) + 1)
        return found[0] if found else ""

    def _shown(self, value: object, indent: str) -> str:
        lines = json.dumps(value, indent=self._step, ensure_ascii=False)
        return lines.replace("\n", self._newline + indent)


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Line ends stay, so that an error names the right line."""
    return pattern.sub(
        lambda found: re.sub(r"[^\n]", " ", found[1]) if found[1] else found[0], text
    )
