"""Opening a home: the one place where the replica and all that is built on it are put together.

No part imports one above it. Where a lower part must tell or ask a higher one, it takes a callback,
and this module supplies it. Drafts and sessions are imported on first use, since most commands need
neither and must start quickly.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from lorelog.base import paths, times
from lorelog.base.home import Home
from lorelog.base.times import Clock
from lorelog.engine.log.ledger import BodyPolicy, Randomness
from lorelog.engine.replica import Replica
from lorelog.engine.roster.access import ME
from lorelog.engine.store.database import Database
from lorelog.entries import counts, heads, keys, lineage_table, path_index, repo_table, table
from lorelog.entries.filters import NO_NAMESPACE, Filter
from lorelog.entries.policy import SecretPolicy
from lorelog.entries.reader import Reader
from lorelog.entries.repo_table import Names
from lorelog.entries.retiring import copy_in_another_team
from lorelog.entries.store import EntryStore, Erased
from lorelog.entries.writer import Writer
from lorelog.errors import DamagedError, StoreError
from lorelog.memory_file.watch import Watch
from lorelog.repos.repos import Repos
from lorelog.search import index
from lorelog.search.index import SearchIndex
from lorelog.sessions.local_database import LocalDatabase

if TYPE_CHECKING:
    from lorelog.drafts.drafts import Drafts
    from lorelog.sessions.sessions import Sessions


class Parts:
    """An open home. All that use it share these, whatever namespace or folder they work in."""

    def __init__(
        self,
        home: Home,
        *,
        name: str | None = None,
        device_name: str | None = None,
        clock: Clock = times.now_us,
        random: Randomness = os.urandom,
        policy: BodyPolicy | None = None,
        in_memory: bool = False,
        first: Parts | None = None,
    ) -> None:
        """`first` is the first home, if it is open already. The rest are those of `Replica`."""
        self._first, self._owns_first, self._first_lock = first, first is None, threading.Lock()
        self.replica = Replica(
            home,
            policy or SecretPolicy(),
            schema=table.SCHEMA + lineage_table.SCHEMA + index.SCHEMA,
            migration=table.VERSION_2
            + counts.VERSION_2
            + heads.VERSION_2
            + keys.VERSION_2
            + lineage_table.VERSION_2
            + path_index.VERSION_2
            + repo_table.VERSION_2
            + index.VERSION_2,
            name=name,
            device_name=device_name,
            clock=clock,
            random=random,
            in_memory=in_memory,
        )
        self._is_in_memory = in_memory
        self.search_index = SearchIndex(self.replica.db)
        self.local = LocalDatabase(home, _open_local)
        self.store = EntryStore(
            self.replica,
            self.search_index,
            has_local_data=lambda: self.local.is_in_use,
            visited_repos=lambda session: self.first._visited_repos(session),
            first_names=lambda: self.first._names() if home.first else None,
        )
        self.file = Watch(self.store, self.local, self._own_drafts)
        self.store.erase_listeners += [self.file.note_erased, self._erase_local]
        if home.first:
            self.store.erase_listeners.append(lambda erased: self.first._erase_copies(erased))
        self.store.sync_listeners.append(self.file.look)

    def close(self) -> None:
        if not self._is_in_memory:  # A save that was applied to it now would be lost with it.
            self.file.close()
        self.local.close()
        self.replica.close()
        if self._first and self._owns_first:
            self._first.close()

    @property
    def first(self) -> Parts:
        """The first home, which has the personal entries, sessions and drafts. It may be this."""
        if not (folder := self.store.home.first):
            return self
        with self._first_lock:
            self._first = self._first or Parts(Home(folder), clock=self.store.clock)
            return self._first

    @property
    def erasure_pending(self) -> bool:
        is_here = any(part.erasure_pending for part in (self.replica.db, self.local, self.file))
        return is_here or any(local.erasure_pending for local in self._of_other_teams())

    def drafts(self, reader: Reader, writer: Writer, keeper: Parts | None = None) -> Drafts:
        """Drafts about this home's entries. `keeper` is the home that stores them, if another."""
        from lorelog.drafts.drafts import Drafts

        keeper = keeper or self
        return Drafts(self.store, keeper.local, reader, writer, file=keeper.file, tend=keeper.tend)

    def sessions(self, other_stores: Callable[[], list[EntryStore]] = list) -> Sessions:
        from lorelog.sessions.sessions import Sessions

        return Sessions(self.store, self.local, self._discard_drafts_of, other_stores)

    def tend(self, *, remote: bool = False) -> None:
        """See `Memory.tend`."""
        self.file.look()
        if self.local.is_in_use:
            from lorelog.extraction.extraction import extract_waiting

            self.sessions().update()
            try:
                extract_waiting(self.store, self.local, self._own_drafts, remote=remote)
            finally:
                self.file.look()  # Extraction may have saved entries.

    def discard_drafts_in(self, namespace: str) -> None:
        """Dismissals go too, since each keeps a hash of its text."""
        if self.local.is_in_use:
            from lorelog.drafts.table import DraftTable

            with self.local.db.write():
                DraftTable(self.local.db).discard_all_in(namespace)

    def _own_drafts(self) -> Drafts:
        """For the memory file and extraction, which no caller's namespace or folder confines."""
        reader = Reader(self.store, NO_NAMESPACE)
        return self.drafts(reader, Repos(self.store, reader).writer)

    def _discard_drafts_of(self, sessions: Sequence[str]) -> None:
        from lorelog.drafts.erasure import discard_from_sessions

        discard_from_sessions(self.store, self.local, sessions)

    def _erase_local(self, erased: Erased) -> None:
        self._erase_in(self.local, erased)
        for local in self._of_other_teams():
            if _may_have_drafts(local):
                self._erase_in(local, erased)

    def _of_other_teams(self) -> Iterator[LocalDatabase]:
        """A second team's home keeps the lessons of its workspace, which quote our sessions."""
        for file in self.store.home.folder.glob(f"{paths.TEAMS}/*/{paths.LOCAL_DATABASE}"):
            with closing(LocalDatabase(Home(file.parent), _open_local)) as local:
                yield local

    def _erase_in(self, local: LocalDatabase, erased: Erased) -> None:
        if local.is_in_use:
            from lorelog.memory.local_erasure import erase

            erase(self.store, local, erased)

    def _erase_copies(self, erased: Erased) -> None:
        """For another team's forget, which reaches this home's copies and shared originals."""
        self.file.note_erased(erased)
        self._erase_local(erased)
        ids, store = set(erased.ids), self.store
        with store.reading():
            retired = store.entries.newest_first(Filter(scopes=(ME,), retired=True))
            originals = [row for row in retired if copy_in_another_team(row) in ids]
        if originals:
            with store.writing():
                Writer(store, Reader(store, None)).forget_exactly(originals)
        self.file.look()

    def _names(self) -> Names:
        with self.store.db.read():
            return self.store.projection.aliases.known()

    def _visited_repos(self, session: str | None) -> list[str]:
        """The repositories that a captured session worked in, or with None those of all."""
        if self.local.is_in_use:
            from lorelog.sessions.recorder import Recorder

            if session is not None:
                with self.local.db.read():
                    return list(self.local.sessions.repos_of(session))
            with suppress(StoreError), Recorder(self.store, self.local).reading():
                return list(self.local.sessions.all_repos())
        return []


def _open_local(path: Path) -> Database:
    from lorelog.memory.local_schema import open_database

    return open_database(path)


def _may_have_drafts(local: LocalDatabase) -> bool:
    """One that cannot be opened must not hold up a forget. A damaged one is mended by it."""
    from lorelog.drafts.table import DraftTable

    try:
        with local.db.read():
            return any(DraftTable(local.db).all())
    except StoreError as error:
        return isinstance(error, DamagedError)
