"""Replacing a damaged database other than `state.db` with one that has its readable rows.

No peer has a copy of these, and no signature covers them. So a row is kept if the code that uses
its table can still read it.
"""

from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from lorelog.base.home import Home
from lorelog.engine.store.database import Database, passing_over_damage, set_aside
from lorelog.engine.store.salvage import Values, replacing
from lorelog.errors import DamagedError


@dataclass(frozen=True)
class TableGroup:
    """Tables that make sense only together."""

    name: str  # in the plural, as a person knows them
    tables: Sequence[str]
    read_all: Callable[[Database], object] = lambda db: None
    is_sound: Callable[[Values], bool] = bool  # of one row

    def is_readable(self, db: Database) -> bool:
        with passing_over_damage():
            self.read_all(db)
            return True
        return False


@dataclass(frozen=True)
class SideDatabase:
    path: Path
    open: Callable[[Path, bool], Database]  # given whether it is to be a new one, in memory
    contents: Sequence[TableGroup]  # Any other table is a cache, and starts empty.
    keeps_meta: bool = True

    def mend(self) -> tuple[list[str], list[str]] | None:
        """None if it is sound. Otherwise what was done and what was lost, in sentences."""
        if self.is_sound():
            return None
        lost = []
        with closing(self.open(self.path, True)) as new, replacing(new, keep_old=True) as old:
            for name, value in old.facts().items() if self.keeps_meta else ():
                new.set_meta(name, value)
            for contents in self.contents:
                for table in contents.tables:
                    old.copy(table, contents.is_sound)
                if not contents.is_readable(new):
                    for table in contents.tables:
                        new.execute(f"DELETE FROM {table}")
                    lost.append(f"The {contents.name} in {self.path} are lost.")
                elif old.incomplete.intersection(contents.tables):
                    lost.append(f"Some {contents.name} in {self.path} are lost.")
        with closing(self.open(self.path, False)) as db, db.write():
            pass  # Any write empties the write-ahead log, which still holds the old pages.
        done = (
            f"{self.path} was damaged, and was made again. The old file is "
            f"{set_aside(self.path).name} until something is next erased."
        )
        return [done], lost

    def is_sound(self) -> bool:
        if not self.path.exists():
            return True
        with passing_over_damage(), closing(self.open(self.path, False)) as db, db.read():
            if db.damage():
                raise DamagedError(f"{self.path} is damaged")
            for contents in self.contents:
                contents.read_all(db)
            return True
        return False


def note_repairs(home: Home, lines: Sequence[str]) -> None:
    """Keep what a repair did while nobody watched, for `doctor` and the next `repair` to show."""
    if lines:
        with suppress(OSError):
            home.repairs.touch(mode=0o600)
            with home.repairs.open("a", encoding="utf-8") as file:
                file.writelines(f"{line}\n" for line in lines)
