"""Opening a home: the one place where the replica and all that is built on it are put together."""

import os
from typing import NamedTuple

from lorelog.base import times
from lorelog.base.times import Clock
from lorelog.engine.log.ledger import BodyPolicy, Randomness
from lorelog.engine.replica import Replica
from lorelog.engine.store.home import Home
from lorelog.entries import lineage_table, table
from lorelog.entries.policy import SecretPolicy
from lorelog.entries.store import EntryStore
from lorelog.memory_file.watch import Watch
from lorelog.repos import table as repo_table
from lorelog.search import index
from lorelog.search.index import SearchIndex
from lorelog.sessions.local_database import LocalDatabase


class Parts(NamedTuple):
    replica: Replica
    store: EntryStore
    search_index: SearchIndex
    local: LocalDatabase
    file: Watch


def open_store(
    home: Home,
    *,
    name: str | None = None,
    device_name: str | None = None,
    clock: Clock = times.now_us,
    random: Randomness = os.urandom,
    policy: BodyPolicy | None = None,
    in_memory: bool = False,
) -> EntryStore:
    """The arguments are those of `Replica`."""
    replica = Replica(
        home,
        policy or SecretPolicy(),
        schema=table.SCHEMA + lineage_table.SCHEMA + index.SCHEMA,
        migration=table.VERSION_2 + lineage_table.VERSION_2 + repo_table.VERSION_2,
        name=name,
        device_name=device_name,
        clock=clock,
        random=random,
        in_memory=in_memory,
    )
    store = EntryStore(replica, SearchIndex(replica.db))
    store.local = LocalDatabase(home, replica.settings, clock)
    store.file = Watch(store)
    return store
