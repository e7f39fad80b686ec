"""Finding what is forgotten in text that is no entry's line: comments, and editors' own files."""

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cached_property
from itertools import groupby

from lorelog.entries.reader import Reader
from lorelog.entries.row import Row
from lorelog.errors import NotFoundError
from lorelog.memory_file import encodings, lines
from lorelog.memory_file.table import LineStatus, LineTable


class Erasure:
    """A forgotten entry's line is known by its mark, or by its text during the forget itself."""

    def __init__(self, reader: Reader, table: LineTable, texts: Collection[str]) -> None:
        self._reader = reader
        self._table = table
        self._texts = texts

    def finds_any(self, content: bytes) -> bool:
        """In a file of any kind. An editor's swap file ends each line with a zero."""

        def cleaned(text: str) -> str:
            plain = text.replace("\0", "\n")
            return text if self.cleaned(plain) == plain else ""

        return encodings.cleaned_bytes(content, cleaned) != content

    def can_search(self, content: bytes) -> bool:
        """Whether a file in which nothing is found is sure to hold none of the texts."""
        for_ascii = all(map(str.isascii, self._texts))
        return not self._texts or encodings.is_searchable(content, for_ascii=for_ascii)

    def cleaned_bytes(self, content: bytes) -> bytes:
        return encodings.cleaned_bytes(content, self.cleaned)

    def cleaned(self, text: str) -> str:
        if not self._has_forgotten_mark(text) and self._without_copies(text) == text:
            return text  # far quicker than line by line
        kept = (line for line in text.split("\n") if not self._has_forgotten_mark(line))
        # Another entry may have the same words, and changing its line would edit it.
        return "\n".join(
            "\n".join(some) if are_entries else self._without_copies("\n".join(some))
            for are_entries, some in groupby(kept, self._is_live_duplicate)
        )

    def _is_live_duplicate(self, line: str) -> bool:
        """Whether it is the line of an entry that still exists and has the forgotten words too."""
        if lines.is_comment(line.strip()) or self._without_copies(line) == line:
            return False
        rows = (entry_marked(self._reader, self._table, mark) for mark in lines.marks_in(line))
        return any(row and self._without_copies(row.text) != row.text for row in rows)

    def _has_forgotten_mark(self, text: str) -> bool:
        marks = lines.marks_in(text)
        gone = marks and marks & self._gone
        return any(entry_marked(self._reader, self._table, mark) is None for mark in gone)

    @cached_property
    def _gone(self) -> set[str]:
        return {slot.mark for slot in self._table.with_status(LineStatus.GONE)}

    @cached_property
    def _without_copies(self) -> Callable[[str], str]:
        if not self._texts:
            return str
        from lorelog.sessions.copies import Copies  # slow to import

        return Copies([*self._texts, *map(lines.escaped, self._texts)]).erased_from


def entry_marked(reader: Reader, table: LineTable, mark: str) -> Row | None:
    """The entry that a mark names, or None if it is forgotten or unknown.

    Sharing and joining give an entry a new id, and the mark then names the new entry.
    """
    for id in table.ids_for(mark):
        with suppress(NotFoundError):
            return reader.find(id.hex())
    return None
