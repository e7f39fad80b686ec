"""`local.db`: what stays on this computer and outside the log. It exists only once it is needed."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from lorelog import limits
from lorelog.base import system
from lorelog.base.times import Clock
from lorelog.engine.store import notify
from lorelog.engine.store.database import Database
from lorelog.engine.store.home import Home
from lorelog.engine.store.settings import SettingsFile
from lorelog.entries.content import Edit
from lorelog.errors import StoreError
from lorelog.sessions.spool import Spool

if TYPE_CHECKING:  # A home with no sessions and no drafts never imports these.
    from lorelog.drafts.table import DraftTable
    from lorelog.sessions.recorder import Recorder
    from lorelog.sessions.table import SessionTable
    from lorelog.sessions.turns import Turns
    from lorelog.sessions.waiting import WaitingTable


class LocalDatabase:
    def __init__(self, home: Home, settings: SettingsFile, clock: Clock) -> None:
        self._home = home
        self._settings = settings
        self._clock = clock
        self._lock = threading.Lock()
        self._db: Database | None = None
        self._erasing_within = ""
        self.spool = Spool(str(home.folder))

    @property
    def is_in_use(self) -> bool:
        return self._home.local_database.exists() or bool(self.spool.waiting())

    @property
    def erasure_pending(self) -> bool:
        with suppress(StoreError):  # A damaged file is for those who use it to report.
            return self._home.local_database.exists() and self.db.erasure_pending
        return False

    @property
    def db(self) -> Database:
        with self._lock:
            if self._db is None:
                self._db = open_database(self._home.local_database)
            return self._db

    @cached_property
    def sessions(self) -> "SessionTable":
        from lorelog.sessions.table import SessionTable

        return SessionTable(self.db)

    @cached_property
    def turns(self) -> "Turns":
        from lorelog.sessions.turns import Turns

        return Turns(self.db, self._home.views)

    @cached_property
    def drafts(self) -> "DraftTable":
        from lorelog.drafts.table import DraftTable

        return DraftTable(self.db)

    @cached_property
    def waiting(self) -> "WaitingTable":
        from lorelog.sessions.waiting import WaitingTable

        return WaitingTable(self.db)

    def close(self) -> None:
        if self._db:
            self._db.close()

    def absorb(self, patience_seconds: float = limits.LOCK_WAIT_SECONDS) -> None:
        """Take in the spool, and erase turns that have had their time."""
        if self.is_in_use:
            with system.explained(self._home.folder):
                self._recorder().absorb(self._settings.read(), self._clock(), patience_seconds)
            if self.db.erasure_pending:
                with self.db.write(patience_seconds=patience_seconds):
                    pass  # Any write finishes an erasure that a reader delayed.

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A transaction that sees every event so far, unless the home cannot be written now."""
        with suppress(StoreError):
            self.absorb(limits.ABSORB_WAIT_SECONDS)
        with self.db.read():
            yield

    @contextmanager
    def erasing_within(self, namespace: str) -> Iterator[None]:
        """Keep `erase` to one person's things, in a home that holds several people's.

        Theirs are the drafts in the namespace, and the sessions whose ids start with it. The caller
        holds the store's write lock, so no other thread erases meanwhile.
        """
        self._erasing_within = namespace
        try:
            yield
        finally:
            self._erasing_within = ""

    def erase(
        self, ids: Sequence[bytes], texts: Sequence[str], written_here: Sequence[Edit]
    ) -> None:
        """Erase all trace of forgotten entries, given the versions that this device wrote.

        Damage here must not hold up a forget, so a damaged file is made again first.
        """
        try:
            self._erase(ids, texts, written_here)
        except Exception:
            from lorelog.repair.known_databases import mend_local

            if not mend_local(self._home):
                raise
            self._erase(ids, texts, written_here)

    def _erase(
        self, ids: Sequence[bytes], texts: Sequence[str], written_here: Sequence[Edit]
    ) -> None:
        self.absorb()
        with self.db.write():
            self.db.discard_set_aside()
            self.drafts.discard_about(ids)
            self.drafts.erase_dismissals(texts, self._erasing_within)
            self._recorder().erase_copies(texts, written_here, self._erasing_within)

    def _recorder(self) -> "Recorder":
        from lorelog.sessions.recorder import Recorder

        return Recorder(self)


def open_database(path: Path, in_memory: bool = False) -> Database:
    from lorelog.drafts import table as draft_table
    from lorelog.entries import table as entry_table
    from lorelog.sessions import migrations, table, turns, waiting

    schema = table.SCHEMA + turns.SCHEMA + draft_table.SCHEMA + waiting.SCHEMA
    version_2 = entry_table.VERSION_2 + migrations.VERSION_2
    on_commit = partial(notify.notify_all, Home(path.parent).notifiers)
    return Database(path, schema, on_commit, [version_2], in_memory=in_memory)
