"""The text of what is imported: a file or a stream."""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NoReturn, TextIO

from lorelog import limits
from lorelog.errors import InvalidInputError
from lorelog.secrets.pasted import ARMOURED

_OPENING_CHARS = 64  # Our own exports may hold a NUL, but not this early.

_NOT_TEXT = "the file is not UTF-8 text; save it as UTF-8 and try again"


@dataclass(frozen=True)
class Document:
    path: Path  # empty for a stream
    verbatim: str  # bytes that are not UTF-8 are lone surrogates, which no entry may hold

    @cached_property
    def text(self) -> str:
        """With one kind of line end."""
        return self.verbatim.replace("\r\n", "\n").replace("\r", "\n")

    @property
    def suffix(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    def prose(self) -> str:
        """Without spaces at line ends. Almost anything parses as prose, so binary is refused."""
        if found := re.search("[\0-\x08\x0e-\x1a\udc80-\udcff]", self.text):
            line = self.text.count("\n", 0, found.start()) + 1
            raise DamagedFileError(line, _NOT_TEXT)
        return "\n".join(map(str.rstrip, self.text.split("\n")))

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines of its prose, stripped and numbered. A pasted key counts as one line."""
        number = 1
        for line in ARMOURED.sub(lambda key: key[0].replace("\n", "\r"), self.prose()).split("\n"):
            yield number, line.removeprefix("\ufeff").strip().replace("\r", "\n")
            number += 1 + line.count("\r")


class DamagedFileError(InvalidInputError):
    """Nothing in a file can be trusted. In a folder, the other files are still imported."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"line {line}: {reason}")
        self.line = line
        self.reason = reason


def read_stream(file: TextIO, path: Path = Path()) -> Document:
    opening = file.read(_OPENING_CHARS)
    if "\0" in opening:
        raise DamagedFileError(1, _NOT_TEXT)
    parts, size, lines = [opening.removeprefix("\ufeff")], len(opening), 0
    while part := file.read(limits.MIB):
        parts.append(part)
        size, lines = size + len(part), lines + max(part.count("\n"), part.count("\r"))
        if size > limits.MAX_IMPORT_BYTES or lines > limits.MAX_IMPORT_LINES:
            _refuse_size()
    return Document(path, "".join(parts))


def read_file(path: Path) -> Document:
    try:
        require_room([path])
        opener = gzip.open if path.suffix.lower() == ".gz" else open
        with opener(path, "rt", encoding="utf-8", errors="surrogateescape", newline="") as file:
            return read_stream(file, path)
    except gzip.BadGzipFile, EOFError, zlib.error:
        raise DamagedFileError(1, "the compressed file is damaged or cut short") from None
    except OSError as error:
        raise unreadable(error) from None


def require_room(paths: list[Path]) -> None:
    size = 0
    for path in paths:
        with suppress(OSError):  # It is named when it is read.
            size += path.stat().st_size
    if size > limits.MAX_IMPORT_BYTES:
        _refuse_size()


def unreadable(error: OSError) -> InvalidInputError:
    return InvalidInputError(
        f"cannot read {error.filename or 'the file'}: {error.strerror}; check the path"
    )


def _refuse_size() -> NoReturn:
    raise InvalidInputError(
        f"an import can have {limits.MAX_IMPORT_BYTES // limits.MIB} MiB and "
        f"{limits.MAX_IMPORT_LINES:,} lines at most; split it"
    )
