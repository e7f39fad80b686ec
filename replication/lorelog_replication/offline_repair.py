"""Mending a home's files, those of the archive and of mirrors included."""

from lorelog import Memory
from lorelog.base.home import Home
from lorelog.engine.log.audit import Fault
from lorelog.engine.store.side_database import SideDatabase, TableGroup
from lorelog.memory.internals import store_of
from lorelog.repair import damaged_files, mend_files
from lorelog_replication.archive import state
from lorelog_replication.outside import state as mirror_state


def find_faults(memory: Memory) -> list[Fault]:
    """What is wrong with any file of the home."""
    store = store_of(memory)
    return memory.verify() or damaged_files(store, side_databases(store.home))


def mend_unattended(home: Home) -> None:
    """The part of a repair that needs no question. The next sync fetches what is missing."""
    mend_files(home, side_databases(home), is_unattended=True).keep_for_later(home)


def side_databases(home: Home) -> list[SideDatabase]:
    """All that `archive.db` holds is read from the storage again."""
    archive = SideDatabase(home.folder / "archive.db", state.open_database, [], keeps_meta=False)
    sent = [TableGroup("records of what was sent to an outside memory", ["copies"])]
    mirrors = sorted(home.folder.glob("mirror-*.db"))
    return [archive, *(SideDatabase(path, mirror_state.open_database, sent) for path in mirrors)]
