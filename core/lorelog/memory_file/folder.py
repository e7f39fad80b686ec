"""The file on disk, in a folder of its own because editors leave copies beside it.

Editors take no lock. So the file is never overwritten: it trades places with the new one, and stays
a while under another name. A save that was under way ends up there, and is read like any other.
"""

import os
import stat
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lorelog import limits
from lorelog.base import system
from lorelog.errors import InvalidInputError

if TYPE_CHECKING:
    from lorelog.memory_file.erasure import Erasure

NAME = "memory.txt"
SETTLE_SECONDS = 0.1  # for the rest of a file that has just been written as far as mid-line

# A displaced file is ours if no editor had touched it, and so none is likely to be writing to it.
_OURS, _THEIRS = ".displaced-ours-", ".displaced-saved-"
_FINDERS = ".DS_Store"  # macOS keeps a window's layout in it


class FoundFile(NamedTuple):
    signature: str
    content: bytes


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.file = path / NAME

    def signatures(self) -> tuple[str | None, dict[str, str]]:
        """The file's, and the displaced ones' by name. Any write changes a signature."""
        found = {}
        for path in self.path.iterdir():
            if path.name == NAME or path.name.startswith((_OURS, _THEIRS)):
                with suppress(FileNotFoundError):
                    found[path.name] = _signature(path.stat())
        return found.pop(NAME, None), found

    def read(self, name: str = NAME) -> FoundFile | None:
        with suppress(FileNotFoundError), (self.path / name).open("rb") as file:
            status = os.fstat(file.fileno())
            if status.st_size > limits.MAX_MEMORY_FILE_BYTES:
                most = limits.MAX_MEMORY_FILE_BYTES // limits.MIB
                raise InvalidInputError(f"{self.file} is larger than {most} MiB; shorten it")
            return FoundFile(_signature(status), file.read())
        return None

    def read_settled(self, name: str) -> FoundFile | None:
        found = self.read(name)
        if found and not found.content.endswith(b"\n"):
            with suppress(FileNotFoundError):
                age = time.time() - (self.path / name).stat().st_mtime
                time.sleep(min(max(SETTLE_SECONDS - age, 0), SETTLE_SECONDS))
            return self.read(name)
        return found

    def replace(
        self, content: bytes, old: FoundFile | None, *, is_ours: bool
    ) -> tuple[str, str | None]:
        """Returns the new signature, and the displaced file's name if it has only what was read."""
        # Its age goes by the monotonic clock, which nobody can set.
        made = f"{time.time_ns()}-{time.monotonic_ns()}"
        other = self.path / f"{_OURS if is_ours else _THEIRS}{made}"
        try:
            with open(other, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(content)
                file.flush()
                signature = _sealed(file.fileno())
                system.make_durable(file.fileno())
        except OSError:
            other.unlink(missing_ok=True)
            raise
        system.trade_places(other, self.file)
        if old and self.read(other.name) == old:
            return signature, other.name
        with suppress(FileNotFoundError):
            other.rename(self.path / other.name.replace(_OURS, _THEIRS))
        return signature, None

    def append(self, signature: str, title: bytes, content: bytes) -> str | None:
        """Add to the file in place, if it is still as we left it. Returns its new signature."""
        with suppress(FileNotFoundError), self.file.open("r+b", buffering=0) as file:
            before = os.fstat(file.fileno())
            if _signature(before) == signature:
                with self.file.open("ab") as end:
                    end.write(content)
                if os.fstat(file.fileno()).st_size == before.st_size + len(content):
                    file.write(title)
                    return _sealed(file.fileno())
        return None

    def tidied(self, read: Mapping[str, str], *, erase: bool) -> dict[str, str]:
        """Delete or empty displaced files that were read. Returns the signatures of those left."""
        present, left = self.signatures()[1], {}
        names = sorted((n for n in read if present.get(n) == read[n]), key=_made_ns, reverse=True)
        for rank, name in enumerate(names):
            path = self.path / name
            is_old = abs(time.monotonic() - _made_ns(name) / 1e9) > limits.MAX_SAVE_SECONDS
            is_spent = name.startswith(_OURS) and (erase or rank > 0)
            if is_spent or is_old or rank >= limits.MAX_DISPLACED_FILES or _is_link(path):
                path.unlink()
            else:
                left[name] = _blanked(path) if erase else read[name]
        return left

    def erase_beside(self, erasure: Erasure) -> dict[str, str]:
        """Delete the swap, backup and undo files that hold something forgotten.

        Returns the signatures, by name, of those that could not be searched or deleted.
        """
        unchecked, closed = [], list[OSError]()
        for folder, _, names in os.walk(self.path, onerror=closed.append):
            for path in (Path(folder, name) for name in names):
                try:
                    if self._is_an_editors(path) and not self._erase(path, erasure):
                        unchecked.append(path)
                except OSError, InvalidInputError:
                    unchecked.append(path)
        unchecked += (Path(error.filename) for error in closed)
        names = [str(path.relative_to(self.path)) for path in unchecked]
        return {name: signature for name in names if (signature := self._signature_of(name))}

    def erase_within(self, found: FoundFile, erasure: Erasure) -> str:
        """Clean a file that is not UTF-8, keeping the rest for its user. Returns its signature."""
        clean = erasure.cleaned_bytes(found.content)
        if clean == found.content or self.read() != found:
            return found.signature
        self.file.write_bytes(clean)
        return _signature(self.file.stat())

    def unchanged(self, signatures: Mapping[str, str]) -> dict[str, str]:
        """Those of these files, by name, that still have the same signature."""
        return {name: was for name, was in signatures.items() if self._signature_of(name) == was}

    def size(self) -> int:
        with suppress(FileNotFoundError):
            return self.file.stat().st_size
        return 0

    def _signature_of(self, name: str) -> str | None:
        with suppress(OSError):
            return _signature((self.path / name).stat())
        return None

    def _is_an_editors(self, path: Path) -> bool:
        is_known = path == self.file or path.name.startswith((_OURS, _THEIRS, _FINDERS))
        return not is_known and path.is_file()

    def _erase(self, path: Path, erasure: Erasure) -> bool:
        """Delete a file if it holds something forgotten. False if that cannot be told."""
        found = self.read(str(path.relative_to(self.path)))
        if found and erasure.finds_any(found.content):
            path.unlink(missing_ok=True)
            return True
        return found is None or erasure.can_search(found.content)


def _signature(status: os.stat_result) -> str:
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"


def _sealed(descriptor: int) -> str:
    """Set the time back by 1 ns, so that a save in the same clock tick changes the signature."""
    status = os.fstat(descriptor)
    os.utime(descriptor, ns=(status.st_atime_ns, status.st_mtime_ns - 1))
    return _signature(os.fstat(descriptor))


def _blanked(path: Path) -> str:
    """An editor may still be writing, so the length stays and a cut line becomes a comment."""
    with path.open("r+b") as file:
        content = file.read()
        whole = content.rfind(b"\n") + 1
        file.seek(0)
        file.write((b"\n" * whole + b"#").ljust(len(content))[: len(content)])
        file.flush()
        is_unchanged = os.fstat(file.fileno()).st_size == len(content)
        return _sealed(file.fileno()) if is_unchanged else ""


def _is_link(path: Path) -> bool:
    """Emptying a link would also empty a file of the user's elsewhere."""
    status = path.lstat()
    return stat.S_ISLNK(status.st_mode) or status.st_nlink > 1


def _made_ns(name: str) -> int:
    return int(name.rpartition("-")[2])
