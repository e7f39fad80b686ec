"""Telling a device of its removal through the storage, where it can open no new head or blob.

A member leaves the notice as a letter to that device alone. It lies beside the heads, so that the
one listing of a poll shows whether it is there.
"""

from collections.abc import Collection
from functools import partial

from lorelog.engine.replica import Replica
from lorelog_replication.archive import sealing
from lorelog_replication.archive.books import Books
from lorelog_replication.archive.sealing import UnreadableError
from lorelog_replication.archive.shelf import Shelf, heads_of


def exchange(replica: Replica, books: Books, shelf: Shelf, listed: Collection[str]) -> None:
    """After a pull, in the archive's turn. `listed` are the names in the folder of heads."""
    with replica.db.read():
        if replica.membership.is_removed:
            return
    _read(replica, shelf, listed)
    _write(replica, books, shelf, listed)


def _read(replica: Replica, shelf: Shelf, listed: Collection[str]) -> None:
    with replica.db.read():
        identity, key = replica.standing().identity, replica.membership.key
    names = [name for name in listed if name.startswith(_place(identity.network, key.public))]
    for _, letter in shelf.read_each(names, partial(sealing.read_letter, key, shape=bytes)):
        if not isinstance(letter, UnreadableError):
            with replica.db.write():
                replica.membership.hear_of_removal(letter[1])


def _write(replica: Replica, books: Books, shelf: Shelf, listed: Collection[str]) -> None:
    """Leave one for each removed device that has used this storage and has none there."""
    roster = replica.read_standing().roster
    with books.db.read():
        users = {seen.device for seen in books.heads.seen(heads_of(roster.network))}
    for device in roster.devices.values():
        has_resigned = any(removal.remover == device.key for removal in device.removals)
        if device.active or has_resigned or device.key not in users:
            continue
        place = _place(roster.network, device.key)
        if not any(name.startswith(place) for name in listed):
            with replica.db.read():
                key, notice = replica.membership.key, replica.passage.removal_notice(device.key)
            shelf.put(place, sealing.write_letter(key, [device.key], notice))


def _place(network: bytes, device: bytes) -> str:
    return heads_of(b"removal\0" + network + device)
