"""Telling a device of its removal through the storage, where it can open no new head or blob.

A member leaves the notice as a letter to that device alone. It lies beside the heads, so that the
one listing of a poll shows whether it is there. A revoked reader gets an empty one.
"""

from collections.abc import Collection

from lorelog_replication.archive import sealing
from lorelog_replication.archive.base import ArchiveBase
from lorelog_replication.archive.object_layout import heads_of, readable


def archive_pass(archive: ArchiveBase, listed: Collection[str]) -> None:
    """After a pull, under the archive's lock. `listed` are the names in the folder of heads."""
    replica = archive.replica
    with replica.db.read():
        if replica.membership.is_removed:
            return
        network, key = replica.access().identity.network, replica.membership.key
    names = [name for name in listed if name.startswith(_place(network, key.public))]
    for _, (_, notice) in readable(archive.layout.read_letters(names, key, bytes)):
        with replica.db.write():
            replica.membership.hear_of_removal(notice)
    _write(archive, listed)


def is_left_for(archive: ArchiveBase, listed: Collection[str]) -> bool:
    """For a reader, which may have no roster to check it by.

    Whoever could forge this notice could as well delete what the reader came for.
    """
    key, network = archive.device_key(), archive.replica.read_access().identity.network
    names = [name for name in listed if name.startswith(_place(network, key.public))]
    return any(readable(archive.layout.read_letters(names, key, bytes)))


def _write(archive: ArchiveBase, listed: Collection[str]) -> None:
    """Leave one for each removed device that has used this storage and has none there."""
    replica, state = archive.replica, archive.state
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
            archive.layout.put(place, sealing.write_letter(key, [device.key], notice))
    for reader in roster.readers:
        place = _place(roster.network, reader.key)
        if not reader.active and not any(name.startswith(place) for name in listed):
            archive.layout.put(place, sealing.write_letter(archive.device_key(), [reader.key], b""))


def _place(network: bytes, device: bytes) -> str:
    return heads_of(b"removal\0" + network + device)
