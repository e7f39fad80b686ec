"""The folder in which one device keeps everything."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from lorelog.base import paths, system

_OURS = (
    paths.DATABASE,
    paths.SETTINGS,
    paths.SPOOL,
    paths.DAMAGE_MARK,
    "local.db",
    "keys",
    "views",
    "bells",
    "file",
    "service",
    "repairs.log",
    "setup.json",
    "archive.db",
    "workspace.db",
    "mirror-",
    paths.INSTRUCTIONS,
)


@dataclass(frozen=True)
class Home:
    folder: Path

    @classmethod
    def open(cls, folder: str | os.PathLike[str] | None) -> Self:
        """Create the home if need be. The default is `$LORELOG_HOME`, or else `~/.lorelog`."""
        home = cls(Path(paths.home(folder)))
        with system.explained(home.folder):
            system.make_private_folder(home.folder)
            # A folder that also holds other things is not ours to lock; our files are private.
            if all(path.name.startswith(_OURS) for path in home.folder.iterdir()):
                system.close_to_others(home.folder)
        return home

    @cached_property
    def database(self) -> Path:
        return self.folder / paths.DATABASE

    @property
    def has_lost_database(self) -> bool:
        """A new home gets its tables before its keys, so keys alone mean a loss."""
        has_keys = self.keys.exists()  # first, since another process may be making the home
        has_tables = self.database.exists() and self.database.stat().st_size > 0
        return has_keys and not has_tables and any(self.keys.glob("*device-*"))

    @cached_property
    def local_database(self) -> Path:
        return self.folder / "local.db"

    @cached_property
    def settings(self) -> Path:
        return self.folder / paths.SETTINGS

    @cached_property
    def damage_mark(self) -> Path:
        return self.folder / paths.DAMAGE_MARK

    @cached_property
    def repairs(self) -> Path:
        """What was repaired while nobody watched, until `lorelog repair` has shown it."""
        return self.folder / "repairs.log"

    @cached_property
    def keys(self) -> Path:
        return self.folder / "keys"

    @cached_property
    def views(self) -> Path:
        return self.folder / "views"

    @cached_property
    def memory_file(self) -> Path:
        """The folder, which exists while the memory file is on."""
        return self.folder / "file"

    @cached_property
    def notifiers(self) -> Path:
        return self.folder / "bells"

    @cached_property
    def service(self) -> Path:
        return self.folder / "service.lock"

    @property
    def is_served(self) -> bool:
        """Whether `lorelog serve` is running on this home."""
        return system.is_claimed(self.service)
