"""The folder in which one device keeps everything."""

import os
from pathlib import Path
from typing import Self

from lorelog.base import notify, paths, system
from lorelog.errors import InvalidInputError

_OURS = (
    paths.DATABASE,
    paths.SETTINGS,
    paths.SPOOL,
    paths.DAMAGE_MARK,
    paths.LOCAL_DATABASE,
    "keys",
    "views",
    "bells",
    "file",
    "service",
    "repairs.log",
    "setup.json",
    "archive.db",
    "archive.cache",
    "workspace.db",
    "mirror-",
    paths.INSTRUCTIONS,
    paths.TEAMS,
    "join",
    paths.READERS,
    "reader.",
)


_BARE_MARK = "bare"


class Home:
    is_bare = False

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.database = folder / paths.DATABASE
        self.local_database = folder / paths.LOCAL_DATABASE
        self.settings = folder / paths.SETTINGS
        self.damage_mark = folder / paths.DAMAGE_MARK
        # This holds what was repaired while nobody watched, until `lorelog repair` has shown it.
        self.repairs = folder / "repairs.log"
        self.keys = folder / "keys"
        self.views = folder / "views"
        self.memory_file = folder / "file"  # This folder exists while the memory file is on.
        self.notifiers = folder / "bells"
        self.service = folder / "service.lock"
        self.is_readers = paths.is_readers(folder)
        # The home of a second team lies inside the first home, and is named after its team.
        self.first = folder.parent.parent if folder.parent.name == paths.TEAMS else None
        self.team = folder.name if self.first else paths.FIRST_TEAM

    @classmethod
    def open(cls, folder: str | os.PathLike[str] | None) -> Self:
        """Create the home if need be. The default is `$LORELOG_HOME`, or else `~/.lorelog`."""
        home = cls(Path(paths.home(folder)))
        if home.is_readers and paths.reader_key():
            from lorelog.base import reader_key

            reader_key.given()  # A mistyped key gets no home.
        with system.explained(home.folder):
            if (home.folder / _BARE_MARK).exists():
                raise InvalidInputError(
                    f"{home.folder} holds a bare replica, not a memory; choose another folder"
                )
            if not home.first:  # Only `Teams.create` makes a second team's home.
                home.folder.parent.mkdir(parents=True, exist_ok=True)
                system.make_private_folder(home.folder)
            # A folder that also holds other things is not ours to lock; our files are private.
            if all(path.name.startswith(_OURS) for path in home.folder.iterdir()):
                system.close_to_others(home.folder)
        return home

    def notify(self) -> None:
        """Wake the processes that wait for a change in this home."""
        notify.notify_all(self.notifiers)

    @property
    def has_lost_database(self) -> bool:
        """A new home gets its tables before its keys, so keys alone mean a loss."""
        has_keys = self.keys.exists()  # first, since another process may be making the home
        has_tables = self.database.exists() and self.database.stat().st_size > 0
        return has_keys and not has_tables and any(self.keys.glob("*device-*"))

    @property
    def is_served(self) -> bool:
        """Whether `lorelog serve` is running on this home."""
        return system.is_claimed(self.service)


class BareHome(Home):
    """The folder of a replica that holds no memory. A mark in it keeps the two kinds apart."""

    is_bare = True

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.is_readers, self.first, self.team = False, None, paths.FIRST_TEAM

    @classmethod
    def open(cls, folder: str | os.PathLike[str] | None) -> Self:
        """Create the home if need be. There is no default, and a reader key does not apply."""
        if not folder:
            raise InvalidInputError("name a folder for the replica")
        home = cls(Path(paths.member_home(folder)))
        mark = home.folder / _BARE_MARK
        with system.explained(home.folder):
            home.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # The mark is read last, since another process may be making the home.
            if any(home.folder.iterdir()) and not mark.exists():
                raise InvalidInputError(
                    f"{home.folder} holds a memory or other files; choose an empty folder"
                )
            if not mark.exists():
                system.close_to_others(home.folder)
                mark.touch(mode=0o600)
        return home
