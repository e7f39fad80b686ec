"""What setup must remember in order to undo itself. It holds no copy of anyone's settings."""

from contextlib import suppress
from pathlib import Path

import msgspec

from lorelog.base import system
from lorelog.base.home import Home
from lorelog_cli.setup.content import Found


class Touched(msgspec.Struct, frozen=True):
    target: str
    found: Found


class SetupReceipt(msgspec.Struct):
    files: dict[str, Touched] = {}  # by path
    folders: list[str] = []  # those that setup made

    @staticmethod
    def of(home: Home) -> SetupReceipt:
        """The home's receipt. With none, undoing still removes our settings and what they empty."""
        try:
            return msgspec.json.decode(_path(home).read_bytes(), type=SetupReceipt)
        except OSError, ValueError:
            return SetupReceipt()

    def save(self, home: Home) -> None:
        with system.explained(home.folder):
            if self.files:
                system.write_private_file(_path(home), msgspec.json.encode(self))
            else:
                _path(home).unlink(missing_ok=True)

    def remove_empty_folders(self) -> None:
        for folder in sorted(self.folders, reverse=True):
            with suppress(OSError):
                Path(folder).rmdir()


def _path(home: Home) -> Path:
    return home.folder / "setup.json"
