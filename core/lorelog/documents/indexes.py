"""The indexes that a home has, one for each working tree, and the embedding that they wait for.

Every `Memory` has one of these, so it imports what reads documents only when that is needed.
"""

import hashlib
import os
import shutil
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from lorelog.base import notify, paths, system
from lorelog.base.git import main_tree_of
from lorelog.base.home import Home
from lorelog.documents.table import open_database
from lorelog.engine.store.database import Database
from lorelog.errors import DamagedError, EmbedderError, StoreError
from lorelog.search.service import SearchService

if TYPE_CHECKING:
    from lorelog.documents.index import DocumentIndex
    from lorelog.documents.listing import Listing


_READER_VERSION = "1"  # Raise it when a file that has not changed would be read differently.
_MAX_OPEN = 16  # working trees
_RETRIES = 2
_DATABASE, _TOP, _WAITING = "index.db", "top", "waiting"


class Indexes:
    """Any thread may use it."""

    def __init__(self, home: Home, search: SearchService) -> None:
        self._home, self._search = home, search
        self._folder = home.views / "documents" / _READER_VERSION
        self._lock = threading.Lock()
        self._listings: dict[str, Listing] = {}  # the least recently used first
        self._open: dict[str, DocumentIndex] = {}

    def using[T](self, top: str, work: Callable[[DocumentIndex], T]) -> T | None:
        """Do some work on an index that is up to date. None if there is no document at all.

        With an empty `top`, the only document is the user's own AGENTS.md.
        """
        from lorelog.documents.index import ChangedError

        in_memory = False
        for _ in range(_RETRIES):
            try:
                return self._using(top, work, in_memory=in_memory)
            except ChangedError:
                pass
            except DamagedError:  # It is only a cache.
                self._discard(top)
            except StoreError:  # The home cannot be written.
                self._open.clear()
                in_memory = True
        return self._using(top, work, in_memory=in_memory)

    def skipped(self, top: str) -> dict[str, str]:
        """Why the last listing left out each file that it did."""
        return dict(listing.skipped) if (listing := self._listings.get(top)) else {}

    def leave_to_service(self, index: DocumentIndex) -> None:
        """Have the service, or whichever process updates the views, embed what is left."""
        with suppress(OSError):
            (index.db.path.parent / _WAITING).touch(mode=0o600, exist_ok=False)
            notify.notify_all(self._home.notifiers)

    def step(self) -> bool:
        """Do a short slice of that work. True if more may remain."""
        for mark in self._folder.glob(f"*/{_WAITING}"):
            with suppress(OSError, StoreError, EmbedderError):
                top = os.fsdecode(mark.with_name(_TOP).read_bytes())
                if self.using(top, lambda index: index.searcher.step()):
                    return True
            mark.unlink(missing_ok=True)
        return False

    def close(self) -> None:
        for index in self._open.values():
            index.db.close()

    def _using[T](
        self, top: str, work: Callable[[DocumentIndex], T], *, in_memory: bool
    ) -> T | None:
        from lorelog.documents.index import DocumentIndex
        from lorelog.documents.listing import stamp_of

        personal = str(self._home.folder / paths.INSTRUCTIONS)
        with self._lock:
            stamps = self._listing(top).stamps() if top else {}
            top = top if stamps else ""
            if os.path.isfile(personal):
                stamps.pop(os.path.realpath(personal).removeprefix(f"{top}/"), None)
                stamps[personal] = stamp_of(personal)
            if not stamps:
                return None
            if (index := self._open.get(top)) is None:
                searcher_of = partial(self._search.searcher_of, folder=self._folder_of(top))
                db = self._database(top, in_memory=in_memory)
                index = self._open[top] = DocumentIndex(db, top, searcher_of)
        index.follow(stamps)
        return work(index)

    def _listing(self, top: str) -> Listing:
        from lorelog.documents.listing import Listing

        self._listings[top] = listing = self._listings.pop(top, None) or Listing(top)
        if len(self._listings) > _MAX_OPEN:
            del self._listings[oldest := next(iter(self._listings))]
            self._open.pop(oldest, None)  # It closes once no thread uses it.
        return listing

    def _database(self, top: str, *, in_memory: bool) -> Database:
        folder = self._folder_of(top)
        if not (in_memory or folder.exists()):
            with system.explained(self._home.folder):
                self._drop_abandoned()
                for one in (self._home.views, self._folder.parent, self._folder, folder):
                    system.make_private_folder(one)
                system.write_private_file(folder / _TOP, os.fsencode(top))
            self._copy_main_trees(top)
        return open_database(folder / _DATABASE, in_memory=in_memory)

    def _copy_main_trees(self, top: str) -> None:
        """A new worktree has nearly the same documents, and so need not embed them again."""
        if top and (other := self._folder_of(main_tree_of(top)) / _DATABASE).exists():
            with (
                suppress(StoreError),
                closing(open_database(other)) as old,
                closing(open_database(self._folder_of(top) / _DATABASE)) as new,
            ):
                new.fill_from(old)

    def _drop_abandoned(self) -> None:
        """Those of another version, and those of working trees that have gone."""
        for version in set(self._folder.parent.glob("*")) - {self._folder}:
            shutil.rmtree(version, ignore_errors=True)
        for file in self._folder.glob(f"*/{_TOP}"):
            if (top := file.read_bytes()) and not os.path.isdir(top):
                shutil.rmtree(file.parent, ignore_errors=True)

    def _discard(self, top: str) -> None:
        with self._lock:
            for one in (top, ""):  # The second stands in for a tree without documents.
                self._open.pop(one, None)
                shutil.rmtree(self._folder_of(one), ignore_errors=True)

    def _folder_of(self, top: str) -> Path:
        return self._folder / hashlib.sha256(os.fsencode(top)).hexdigest()[:16]
