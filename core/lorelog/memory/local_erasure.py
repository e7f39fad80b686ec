"""Erasing the copies of forgotten entries from `local.db`, even if that file is damaged."""

from lorelog.drafts.erasure import discard_copies
from lorelog.entries.store import EntryStore, Erased
from lorelog.sessions.copies import Copies
from lorelog.sessions.deliveries import DeliveryTable
from lorelog.sessions.given import GivenTable
from lorelog.sessions.local_database import LocalDatabase
from lorelog.sessions.recorder import Recorder


def erase(store: EntryStore, local: LocalDatabase, erased: Erased) -> None:
    """Damage to `local.db` must not hold up a forget, so a damaged file is made again first."""
    try:
        _erase(store, local, erased)
    except Exception:
        from lorelog.memory.local_contents import mend_local

        if not mend_local(local.home):
            raise
        _erase(store, local, erased)


def _erase(store: EntryStore, local: LocalDatabase, erased: Erased) -> None:
    recorder, copies = Recorder(store, local), Copies(erased.texts)
    recorder.absorb()  # Events that are still in the spool may hold copies too.
    with local.db.write():
        local.db.discard_set_aside()
        recorder.erase_copies(erased, copies)
        discard_copies(local, erased, copies)
        ids = [id.hex() for id in erased.ids]
        GivenTable(local.db).remove(ids)
        DeliveryTable(local.db).remove(ids)
