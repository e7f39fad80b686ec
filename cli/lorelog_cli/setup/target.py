"""A file outside the home that setup changes. It is replaced all at once, or not at all.

A link stays a link, and a file keeps its mode and its owner.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from lorelog.base import system
from lorelog.errors import LorelogError
from lorelog_cli.setup.content import ConfigFormat


class LeftAloneError(LorelogError):
    """A file cannot be read, understood or written. It is unchanged."""


@dataclass(frozen=True)
class Target:
    owner: str  # whose file it is, as people know them
    role: str  # tells an owner's files apart
    path: Path
    content: ConfigFormat

    @property
    def name(self) -> str:
        return f"{self.owner}: {self.role}"

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise LeftAloneError(f"{self.path} was left alone ({error.strerror})") from error
        except (ValueError, RecursionError) as error:
            cause = "it is not UTF-8" if isinstance(error, UnicodeError) else error
            raise LeftAloneError(
                f"{self.path} cannot be parsed, and was left alone ({cause})"
            ) from error

    def read(self) -> str | None:
        try:
            mode = self.path.stat().st_mode
        except FileNotFoundError:
            return None
        if not stat.S_ISREG(mode):
            raise ValueError("it is not a file")
        return self.path.read_bytes().decode()

    def hindrances(self) -> list[str]:
        with self.explained():
            text = self.read()
            found = [] if text is None else self.content.hindrances(text)
        return [f"{self.path} {hindrance}." for hindrance in found]

    def missing_folders(self) -> list[Path]:
        return [folder for folder in self._real.parents if not folder.exists()]

    def write(self, text: str | None) -> None:
        real = self._real
        before = real.stat() if real.exists() else None
        # A rename would get past the mode, but whoever set it wants the file to stay as it is.
        if before and not (before.st_mode & stat.S_IWUSR and os.access(real, os.W_OK)):
            raise PermissionError(0, "it is read-only")
        if text is None:
            real.unlink()
            return
        real.parent.mkdir(parents=True, exist_ok=True)
        system.write_private_file(real, text.encode())
        if before:
            with suppress(PermissionError):
                os.chown(real, before.st_uid, before.st_gid)
            real.chmod(stat.S_IMODE(before.st_mode))

    @property
    def _real(self) -> Path:
        return Path(os.path.realpath(self.path))
