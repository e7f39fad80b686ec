"""`local.db`: what stays on this computer and outside the log. It exists only once it is needed."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from lorelog.base.home import Home
from lorelog.engine.store.database import Database
from lorelog.errors import StoreError
from lorelog.sessions.spool import Spool

if TYPE_CHECKING:  # A home with no sessions and no drafts never imports these.
    from lorelog.sessions.table import SessionTable
    from lorelog.sessions.turns import Turns
    from lorelog.sessions.waiting import WaitingTable


class LocalDatabase:
    def __init__(self, home: Home, open: Callable[[Path], Database]) -> None:
        """`open` knows the whole schema, which includes tables of the packages above this one."""
        self.home = home
        self._open = open
        self._lock = threading.Lock()
        self._db: Database | None = None
        self.spool = Spool(str(home.folder))

    @property
    def is_in_use(self) -> bool:
        return self.home.local_database.exists() or bool(self.spool.waiting())

    @property
    def erasure_pending(self) -> bool:
        with suppress(StoreError):  # The calls that need a damaged file report the damage.
            return self.home.local_database.exists() and self.db.erasure_pending
        return False

    @property
    def db(self) -> Database:
        with self._lock:
            if self._db is None:
                self._db = self._open(self.home.local_database)
            return self._db

    @cached_property
    def sessions(self) -> SessionTable:
        from lorelog.sessions.table import SessionTable

        return SessionTable(self.db)

    @cached_property
    def turns(self) -> Turns:
        from lorelog.sessions.turns import Turns

        return Turns(self.db, self.home.views)

    @cached_property
    def waiting(self) -> WaitingTable:
        from lorelog.sessions.waiting import WaitingTable

        return WaitingTable(self.db)

    def close(self) -> None:
        if self._db:
            self._db.close()
