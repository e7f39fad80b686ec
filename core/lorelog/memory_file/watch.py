"""When the file is read and rewritten: before and after each call of `Memory`, and after a sync.

That is never done within a caller's transaction, since the file must show only what is committed.
In a home without the file, a look is one system call and loads nothing.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from lorelog.base import system
from lorelog.entries.store import EntryStore, Erased
from lorelog.errors import LorelogError
from lorelog.sessions.local_database import LocalDatabase

if TYPE_CHECKING:
    from lorelog.drafts.drafts import Drafts
    from lorelog.memory_file.file_sync import Applied, FileSync


class Watch:
    def __init__(
        self, store: EntryStore, local: LocalDatabase, drafts: Callable[[], Drafts]
    ) -> None:
        self._store, self._local, self._drafts = store, local, drafts
        self._folder = str(store.home.memory_file)
        self._erased: list[str] = []
        self._has_looked = False

    def close(self) -> None:
        """Finish an erasure, and write out any change to the entries that no look has followed."""
        with suppress(LorelogError):
            if self.is_on and (self.erasure_pending or self._file_sync.is_behind()):
                self.look()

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

    def note_erased(self, erased: Erased) -> None:
        """The next look erases their copies, once the forget is committed."""
        if self.is_on:
            self._erased += erased.texts

    @contextmanager
    def around(self) -> Iterator[None]:
        """For a call that writes: it sees the user's latest save, and the file shows its result."""
        self.look()
        yield
        self.look()

    def look(self, *, force: bool = False) -> None:
        """A call does not fail for the file's sake. What cannot be done now is done at the next."""
        if not self.is_on or self._store.db.in_transaction:
            return  # A call within a transaction leaves it to the one that opened that.
        with suppress(LorelogError), system.explained(self._store.home.folder):
            is_due = force or self._erased or self._file_sync.is_due()
            why = self.update().unreadable if is_due else None
            if not (why or self._has_looked) and self.is_stuck:  # as the service has found
                why = "the memory file's changes are not applied; `lorelog file` says why"
            self._has_looked = True
            if why:
                import logging  # slow to import

                logging.getLogger("lorelog.file").warning("%s", why)

    def update(self) -> Applied:
        erased = list(self._erased)
        with system.explained(self._store.home.folder):
            applied = self._file_sync.update(erased)
        self._erased[:] = set(self._erased).difference(erased)
        return applied

    @cached_property
    def _file_sync(self) -> FileSync:
        from lorelog.memory_file.file_sync import FileSync

        return FileSync(self._store, self._local, self._drafts)
