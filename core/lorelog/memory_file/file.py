"""The memory file as callers see it."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from lorelog.base import system
from lorelog.entries.store import EntryStore
from lorelog.errors import InvalidInputError, NotAllowedError
from lorelog.memory_file import lines
from lorelog.memory_file.folder import Folder
from lorelog.memory_file.watch import Watch


@dataclass(frozen=True)
class UnsavedLine:
    """A line that was not saved. It stays in the file as a comment, until its user deletes it."""

    line: int
    reason: str


@dataclass(frozen=True)
class FileReport:
    """The counts are of what this call applied, which leaves out what another process did first."""

    path: str
    added: int
    edited: int
    removed: int  # each now a request to forget, among the drafts
    refused: int
    problems: tuple[UnsavedLine, ...]


class MemoryFile:
    def __init__(self, store: EntryStore, watch: Watch, namespace: str | None) -> None:
        if namespace is not None:
            raise NotAllowedError(
                "the memory file shows every namespace; open the memory without one to use it"
            )
        self._store, self._watch = store, watch
        self._folder = Folder(store.home.memory_file)

    @property
    def path(self) -> Path:
        return self._folder.file

    @property
    def is_on(self) -> bool:
        return self._watch.is_on

    @property
    def is_stuck(self) -> bool:
        """Whether the last process to read the file could not apply it."""
        return self._watch.is_stuck

    def update(self) -> FileReport:
        """Create the file if need be, and apply what is new in it. It then stays current."""
        with system.explained(self._store.home.folder):
            system.make_private_folder(self._folder.path)
            done = self._watch.update()
            if done.unreadable:
                raise InvalidInputError(f"{self.path}: {done.unreadable}")
            found = self._folder.read()
        refusals = lines.refusals_in(found.content.decode(errors="replace") if found else "")
        problems = tuple(UnsavedLine(*refusal) for refusal in refusals)
        counts = (done.added, done.edited, done.removed, done.refused)
        return FileReport(str(self.path), *counts, problems)

    def turn_off(self) -> FileReport | None:
        """Apply what is new in it, and remove it with its folder. None if it was off."""
        if not self.is_on:
            return None
        report = self.update()
        if report.problems:
            raise InvalidInputError(
                f"some lines of {self.path} were not saved; mend or delete its "
                "`# Not saved` comments, then turn it off again"
            )
        with self._store.db.write(), system.explained(self._store.home.folder):
            shutil.rmtree(self._folder.path)
        return report
