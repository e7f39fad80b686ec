"""The tables of `local.db`, which sessions and drafts share."""

from functools import partial
from pathlib import Path

from lorelog.base import notify
from lorelog.base.home import Home
from lorelog.drafts import table as drafts
from lorelog.engine.store.database import Database
from lorelog.entries import table as entries
from lorelog.sessions import deliveries, given, migrations, run_index, turns, waiting
from lorelog.sessions import table as sessions

_SCHEMA = sessions.SCHEMA + turns.SCHEMA + drafts.SCHEMA + waiting.SCHEMA
_VERSION_2 = entries.VERSION_2 + migrations.VERSION_2 + given.VERSION_2 + deliveries.VERSION_2
_VERSION_2 += run_index.VERSION_2


def open_database(path: Path, in_memory: bool = False) -> Database:
    on_commit = partial(notify.notify_all, Home(path.parent).notifiers)
    return Database(path, _SCHEMA, on_commit, [_VERSION_2], in_memory=in_memory)
