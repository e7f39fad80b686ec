"""Mending a home's files, those of the archive and of mirrors included."""

from functools import partial

from lorelog import Memory
from lorelog.log.audit import Fault
from lorelog.repair import damaged_files, mend_files
from lorelog.repair.side_database import Contents, SideDatabase
from lorelog.store.database import Database
from lorelog.store.home import Home
from lorelog_replication.archive import books, catalog, head_table
from lorelog_replication.outside import books as mirror_books


def find_faults(memory: Memory) -> list[Fault]:
    """What is wrong with any file of the home."""
    replica = memory.replica
    return memory.verify() or damaged_files(replica, side_databases(replica.home))


def mend_unattended(home: Home) -> None:
    """The part of a repair that needs no question. The next sync fetches what is missing."""
    mend_files(home, side_databases(home), is_unattended=True).keep_for_later(home)


def side_databases(home: Home) -> list[SideDatabase]:
    path = home.folder / "archive.db"
    archive = SideDatabase(
        path,
        lambda in_memory: Database(
            path, catalog.SCHEMA + head_table.SCHEMA, lambda: None, [books._VERSION_2], in_memory=in_memory
        ),
        contents=[],
        keeps_facts=False,
    )
    mirrors = [
        SideDatabase(
            one,
            partial(
                lambda one, in_memory: Database(
                    one, mirror_books._SCHEMA, lambda: None, in_memory=in_memory
                ),
                one,
            ),
            [Contents("records of what was sent to an outside memory", ["copies"])],
        )
        for one in sorted(home.folder.glob("mirror-*.db"))
    ]
    return [archive, *mirrors]
