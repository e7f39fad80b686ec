"""Telling a device of its removal through the storage, where it can open no new head or blob.

A member leaves the notice as a letter to that device alone. It lies beside the heads, so that the
one listing of a poll shows whether it is there.
"""

from collections.abc import Collection
from functools import partial

from lorelog.engine.replica import Replica
from lorelog_replication.archive import sealing
from lorelog_replication.archive.object_layout import ObjectLayout, heads_of
from lorelog_replication.archive.sealing import UnreadableError
from lorelog_replication.archive.state import ArchiveState


def archive_pass(
    replica: Replica, state: ArchiveState, layout: ObjectLayout, listed: Collection[str]
) -> None:
    """After a pull, under the archive's lock. `listed` are the names in the folder of heads."""
    with replica.db.read():
        if replica.membership.is_removed:
            return
    _read(replica, layout, listed)
    _write(replica, state, layout, listed)


def _read(replica: Replica, layout: ObjectLayout, listed: Collection[str]) -> None:
    with replica.db.read():
        identity, key = replica.access().identity, replica.membership.key
    names = [name for name in listed if name.startswith(_place(identity.network, key.public))]
    for _, letter in layout.read_each(names, partial(sealing.read_letter, key, shape=bytes)):
        if not isinstance(letter, UnreadableError):
            with replica.db.write():
                replica.membership.hear_of_removal(letter[1])


def _write(
    replica: Replica, state: ArchiveState, layout: ObjectLayout, listed: Collection[str]
) -> None:
    """Leave one for each removed device that has used this storage and has none there."""
    roster = replica.read_access().roster
    with state.db.read():
        users = {seen.device for seen in state.heads.seen(heads_of(roster.network))}
    for device in roster.devices.values():
        has_resigned = any(removal.remover == device.key for removal in device.removals)
        if device.active or has_resigned or device.key not in users:
            continue
        place = _place(roster.network, device.key)
        if not any(name.startswith(place) for name in listed):
            with replica.db.read():
                key, notice = replica.membership.key, replica.admission.removal_notice(device.key)
            layout.put(place, sealing.write_letter(key, [device.key], notice))


def _place(network: bytes, device: bytes) -> str:
    return heads_of(b"removal\0" + network + device)
