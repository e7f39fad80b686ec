"""When the file gets its maintenance: before and after each call, and after a sync.

In a home without the file, a look is one system call and loads nothing.
"""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from lorelog.base import system
from lorelog.errors import LorelogError

if TYPE_CHECKING:
    from lorelog.entries.store import EntryStore
    from lorelog.memory_file.file_sync import Applied, FileSync


class _Call(threading.local):
    is_open = False


class Watch:
    def __init__(self, store: "EntryStore") -> None:
        self._store = store
        self._folder = str(store.home.memory_file)
        self._call = _Call()
        self._erased: list[str] = []
        self._has_looked = False

    @property
    def is_on(self) -> bool:
        return os.access(self._folder, os.F_OK)

    @property
    def erasure_pending(self) -> bool:
        return bool(self.unchecked_files)

    @property
    def unchecked_files(self) -> list[str]:
        """The paths of the files in the folder that may still hold forgotten text."""
        if not self.is_on:
            return []
        return self._file_sync.unchecked_files(has_failed=bool(self._erased))

    @property
    def is_stuck(self) -> bool:
        return self.is_on and self._file_sync.is_stuck()

    def note_erased(self, texts: Iterable[str]) -> None:
        """The next look erases their copies, once the forget is committed."""
        self._erased += texts

    @contextmanager
    def around(self, *, writes: bool) -> Iterator[None]:
        """Calls within calls are in a transaction, and so leave the looking to the outermost."""
        self.look()
        with self._calling():
            yield
        if writes:
            self.look()

    def look(self, *, force: bool = False) -> None:
        """A call does not fail for the file's sake. What cannot be done now is done at the next."""
        if self._call.is_open or not self.is_on:
            return
        with suppress(LorelogError), system.explained(self._store.home.folder):
            is_due = force or self._erased or self._file_sync.is_due()
            why = self.update().unreadable if is_due else None
            if not (why or self._has_looked) and self.is_stuck:  # as the service has found
                why = "the memory file's changes are not applied; `lorelog file` says why"
            self._has_looked = True
            if why:
                import logging  # slow to import

                logging.getLogger("lorelog.file").warning("%s", why)

    def update(self) -> "Applied":
        erased = list(self._erased)
        with self._calling(), system.explained(self._store.home.folder):
            applied = self._file_sync.update(erased)
        self._erased[:] = set(self._erased).difference(erased)
        return applied

    @contextmanager
    def _calling(self) -> Iterator[None]:
        was_open, self._call.is_open = self._call.is_open, True
        try:
            yield
        finally:
            self._call.is_open = was_open

    @cached_property
    def _file_sync(self) -> "FileSync":
        from lorelog.memory_file.file_sync import FileSync

        return FileSync(self._store)
