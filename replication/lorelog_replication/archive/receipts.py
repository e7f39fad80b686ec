"""Devices' receipts, left on the storage for the members who meet only there.

Each is a letter to the devices that may see its scope. They lie beside the heads, so that the one
listing of a poll shows them too. Whoever has a later receipt than the one there replaces it, so the
storage has one for each device and scope, and nothing is written while all are in step.
"""

from collections.abc import Collection
from hashlib import sha256

from lorelog.base.encoding import decode, encode
from lorelog.engine.roster.receipt import Receipt
from lorelog_replication.archive import sealing
from lorelog_replication.archive.base import ArchiveBase
from lorelog_replication.archive.object_layout import heads_of, readable

_TRIED = "receipts tried"  # for each object's name, whether it opened


def archive_pass(archive: ArchiveBase, listed: Collection[str], *, writes: bool) -> None:
    """After a pull, under the archive's lock. `listed` are the names in the folder of heads."""
    replica, state = archive.replica, archive.state
    with replica.db.read(), state.db.read():
        access, stored = replica.access(), state.db.get_meta(_TRIED)
        if replica.membership.is_removed:
            return
    before = decode(stored, dict[str, bool]) if stored else {}
    tried = {name: opened for name, opened in before.items() if name in listed}
    for group in archive.groups():
        devices = [key for key in group.readers if group.scope in access.visible_to(key)]
        if len(devices) > 1:
            places = tuple(_place(group.scope, device) for device in devices)
            names = [name for name in listed if name.startswith(places)]
            tried |= _read(archive, [name for name in names if name not in tried])
            # Without consent, a teammate must not see on the storage when `me` is written to.
            if group.is_open and writes:
                opened = [name for name in names if tried[name]]
                tried |= dict.fromkeys(_write(archive, group.scope, devices, opened), True)
    if tried != before:
        with state.db.write(durable=False):
            state.db.set_meta(_TRIED, encode(tried))


def _read(archive: ArchiveBase, names: Collection[str]) -> dict[str, bool]:
    """Keep the receipts in these objects. Returns whether each one opened."""
    replica = archive.replica
    letters = archive.layout.read_letters(names, archive.device_key(), Receipt)
    found = {name: receipt for name, (_, receipt) in readable(letters)}
    if found:
        with replica.db.write(durable=False):
            valid = [receipt for receipt in found.values() if receipt.is_valid(replica.access())]
            replica.peers.keep_receipts(valid, replica.clock())
    return {name: name in found for name in names}


def _write(
    archive: ArchiveBase, scope: bytes, devices: list[bytes], opened: Collection[str]
) -> list[str]:
    """Returns the new names. Only an object that has been opened is known to be outdated."""
    replica, layout = archive.replica, archive.layout
    with replica.db.write(durable=False):
        key = replica.membership.key
        own = Receipt.sign(key, replica.access(), scope, replica.runs.tips_in(scope))
        replica.peers.keep_receipts([own], replica.clock())
        held = [receipt for device in devices for receipt, _ in replica.peers.receipts_of(device)]
    written = []
    for receipt in (one for one in held if one.scope == scope):
        place = _place(scope, receipt.device)
        # The name tells, without a fetch, whether an object is this receipt for these readers.
        current = f"{place}{sha256(receipt.signature + b''.join(devices)).hexdigest()[:16]}."
        if not any(name.startswith(current) for name in opened):
            written.append(layout.put(current, sealing.write_letter(key, devices, receipt)))
            # Only now, or a device with another roster would put its letter back at every poll.
            layout.discard(name for name in opened if name.startswith(place))
    return written


def _place(scope: bytes, device: bytes) -> str:
    return heads_of(b"receipt\0" + scope + device)
