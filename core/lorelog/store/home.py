"""The folder in which one device keeps everything."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lorelog import system


@dataclass(frozen=True)
class Home:
    folder: Path

    @classmethod
    def open(cls, folder: str | os.PathLike[str] | None) -> Self:
        """Create the home if need be. The default is `$LORELOG_HOME`, or else `~/.lorelog`."""
        chosen = Path(folder or os.environ.get("LORELOG_HOME") or "~/.lorelog")
        home = cls(chosen.expanduser().absolute())
        with system.explained(home.folder):
            system.make_private_folder(home.folder)
            # A folder that also holds other things is not ours to lock; our files are private.
            ours = (home.database, home.settings, home.keys, home.views, home.bells, home.service)
            prefixes = tuple(path.name for path in ours)
            if all(path.name.startswith(prefixes) for path in home.folder.iterdir()):
                system.close_to_others(home.folder)
        return home

    @property
    def database(self) -> Path:
        return self.folder / "state.db"

    @property
    def settings(self) -> Path:
        return self.folder / "config.toml"

    @property
    def keys(self) -> Path:
        return self.folder / "keys"

    @property
    def views(self) -> Path:
        return self.folder / "views"

    @property
    def bells(self) -> Path:
        return self.folder / "bells"

    @property
    def service(self) -> Path:
        return self.folder / "service.lock"

    @property
    def is_served(self) -> bool:
        """Whether `lorelog serve` is running on this home."""
        return system.is_claimed(self.service)
