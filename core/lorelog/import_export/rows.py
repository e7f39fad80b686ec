"""Named values from a file, read so that one of the wrong type fails only its own row.

`Created At`, `createdAt` and `created_at` are one name, and are all asked for as the last.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from functools import lru_cache
from typing import Any

from lorelog.entries.checks import checked_tags
from lorelog.errors import InvalidInputError
from lorelog.import_export.results import Finding, ImportProblem

_RANDOM_UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")


@lru_cache(maxsize=1024)
def letters(name: str) -> str:
    """A name or keyword without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


class SourceRow:
    __slots__ = ("_values", "line")

    def __init__(self, line: int, values: Mapping[str, Any]) -> None:
        self.line = line
        self._values = {letters(name): value for name, value in values.items()}

    def has(self, *names: str) -> bool:
        return all(letters(name) in self._values for name in names)

    def has_other_than(self, names: Set[str]) -> bool:
        """`names` are as `letters` gives them."""
        return not self._values.keys() <= names

    def get(self, *names: str) -> Any:
        """The value of the first of these names that has one."""
        for name in names:
            if (value := self._values.get(letters(name))) is not None and value != "":
                return value
        return None

    def text(self, *names: str) -> str:
        value = self.get(*names)
        if isinstance(value, list | dict):
            raise InvalidInputError(f'its "{names[0]}" must be a string')
        return "" if value is None else str(value).strip()

    def required(self, *names: str) -> str:
        if text := self.text(*names):
            return text
        raise InvalidInputError(f'it has no "{names[0]}"; add one, or remove the row')

    def keyword(self, *names: str) -> str:
        return letters(self.text(*names))

    def random_id(self) -> str:
        """Its id, if that is a random UUID. One of any other form may be a hash of the text."""
        id = self.text("id").lower()
        return id if _RANDOM_UUID.fullmatch(id) else ""

    def tags(self, *names: str) -> tuple[str, ...]:
        given = self.get(*names)
        if isinstance(given, list):
            given = [str(tag) if type(tag) is int else tag for tag in given]
        return checked_tags(given)

    def items(self, name: str) -> list[Any]:
        if isinstance(value := self.get(name) or [], list):
            return value
        raise InvalidInputError(f'its "{name}" must be a list')

    def mapping(self, name: str) -> dict[str, Any]:
        if isinstance(value := self.get(name) or {}, dict):
            return value
        raise InvalidInputError(f'its "{name}" must be an object')

    def part(self, name: str) -> SourceRow:
        return SourceRow(self.line, self.mapping(name))

    def over(self, earlier: SourceRow, *names: str) -> SourceRow:
        """This row, with those of these values that it lacks taken from an earlier version."""
        return SourceRow(self.line, self._values | earlier.some(*names) | self.some(*names))

    def some(self, *names: str) -> dict[str, Any]:
        """Those of these values that are set."""
        return {name: value for name in names if (value := self.get(name)) is not None}


def each(
    rows: Iterable[SourceRow | ImportProblem], read: Callable[[SourceRow], Finding | list[Finding]]
) -> Iterator[Finding]:
    for row in rows:
        try:
            found = row if isinstance(row, ImportProblem) else read(row)
        except InvalidInputError as error:
            found = ImportProblem(row.line, str(error))
        yield from found if isinstance(found, list) else (found,)
