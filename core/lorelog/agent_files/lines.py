"""Streams the records of a transcript. Memory does not grow with the file or its longest line."""

import codecs
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import zstandard

from lorelog import limits

# No host promises its format, so a record may lack any field or have another type in it.
MISFITS = (ValueError, LookupError, TypeError, AttributeError, RecursionError, msgspec.MsgspecError)


class UnreadableError(Exception):
    """The message is the reason why a file is skipped."""


class Lines:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.number = 0  # of the line that is being read
        self.lost = 0  # how many lines were damaged or too long, so far

    def read[T](self, markers: Iterable[bytes], take: Callable[[Any], Iterable[T]]) -> Iterator[T]:
        """What `take` finds in each record. A line that has none of the markers is not parsed."""
        self.number = self.lost = 0
        with opened(self.path) as file:
            while line := file.readline(limits.MAX_TRANSCRIPT_LINE_BYTES):
                self.number += 1
                is_cut = len(line) == limits.MAX_TRANSCRIPT_LINE_BYTES and line[-1:] != b"\n"
                while is_cut and line[-1:] not in (b"", b"\n"):
                    line = file.readline(limits.MIB)
                line = line.removeprefix(codecs.BOM_UTF8).strip()
                if is_cut or (line and line[:1] + line[-1:] != b"{}"):
                    self.lost += 1
                elif any(marker in line for marker in markers):
                    try:
                        yield from take(msgspec.json.decode(line))
                    except MISFITS:
                        self.lost += 1

    def first[T](self, marker: bytes, take: Callable[[Any], Iterable[T]]) -> T | None:
        """None if no record has it. A file with damage in its place is unreadable."""
        found = next(self.read([marker], take), None)
        if found is None and self.lost:
            raise UnreadableError("it is damaged, or is not JSON Lines in UTF-8")
        return found


def text_of(path: Path) -> str:
    """A whole file that is not read line by line."""
    with opened(path) as file:
        data = file.read(limits.MAX_AGENT_FILE_BYTES + 1)
    if len(data) > limits.MAX_AGENT_FILE_BYTES:
        raise UnreadableError(f"it is larger than {limits.MAX_AGENT_FILE_BYTES // limits.MIB} MiB")
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig").read()


def json_of(path: Path) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text_of(path), type=dict[str, Any])
    except msgspec.DecodeError, RecursionError:
        raise UnreadableError("it is damaged, or is not a JSON object") from None


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    if path.exists() and not path.is_file():  # Opening a pipe would wait for ever.
        raise UnreadableError("it is not a file")
    with path.open("rb", buffering=64 * limits.KIB) as file:
        try:
            if path.suffix.lower() == ".zst":
                reader = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
                yield io.BufferedReader(reader, 64 * limits.KIB)
            else:
                yield file
        except zstandard.ZstdError:
            raise UnreadableError("its compression is damaged") from None
