"""Snapshots: one CID for all that a person has archived, and a signed pointer to the newest.

A part names its scope's operations by the tips of their logs, and not by the blobs that hold them.
So a snapshot holds no text, and its CID stays good when a forget or a compaction rewrites blobs.

Each device replaces only its own pointer and vectors, since it may have been removed and not know.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from lorelog import ArchiveError
from lorelog.base.encoding import Bytes32, Count, Record
from lorelog.engine.log.keys import Key
from lorelog.engine.roster.access import ME
from lorelog_replication.archive import problems, sealing
from lorelog_replication.archive.base import ArchiveBase
from lorelog_replication.archive.head_table import Head
from lorelog_replication.archive.heads import Heads
from lorelog_replication.archive.object_layout import (
    SNAPSHOTS,
    ObjectLayout,
    cid_in,
    pointers_of,
    vectors_of,
)
from lorelog_replication.archive.reader_groups import EARLIER
from lorelog_replication.archive.reports import SnapshotReport
from lorelog_replication.archive.sealing import LockedError, UnreadableError
from lorelog_replication.archive.vectors import BoxedVectors, Part


class Embedding(Record, frozen=True):
    model: str
    secret: Bytes32
    parts: tuple[str, ...]  # CIDs


class Snapshot(Record, frozen=True, tag="snapshot"):
    parts: tuple[Head, ...]
    embedding: Embedding | None


class Pointer(Record, frozen=True, tag="pointer"):
    number: Count  # one more than any that its writer saw
    snapshot: str


class SeenPointer(NamedTuple):
    name: str
    device: bytes
    pointer: Pointer


def make(archive: ArchiveBase, found: list[str], *, with_vectors: bool) -> SnapshotReport:
    """Needs the archive's lock, and a flush under it, which `found` these problems."""
    replica, layout = archive.replica, archive.layout
    with replica.db.read():
        replica.membership.require_active()
        key, person = replica.membership.key, replica.access().identity.person
    groups = {group.name: group for group in archive.groups() if group.name != EARLIER}
    heads = Heads(archive)
    parts = {name: head for name, c in groups.items() if (head := heads.head(c)).tips}
    listed = layout.list(pointers_of(person))
    found_before = dict(layout.read_letters(listed, key, Pointer))
    numbers = (one[1].number for one in found_before.values() if isinstance(one, tuple))
    embedding, count = _put_vectors(archive, person) if with_vectors else (None, 0)
    own = groups[ME].readers if ME in groups else (key.public, person)
    letter = partial(sealing.write_letter, key, own)
    name = layout.put(SNAPSHOTS, letter(Snapshot(tuple(parts.values()), embedding)))
    if faults := _faults(layout, key, person, cid_in(name)):
        raise ArchiveError(f"the new snapshot cannot be read back, so the last stays: {faults[0]}")
    pointer = Pointer(max(numbers, default=0) + 1, cid_in(name))
    layout.read_back(layout.put(pointers_of(person), letter(pointer)))
    layout.discard(name for name, one in found_before.items() if type(one) is UnreadableError)
    archive.state.note(snapshot=cid_in(name))
    sizes = {scope: sum(tip.seq for tip in head.tips) for scope, head in parts.items()}
    url = archive.storage.whereabouts(name).url
    return SnapshotReport(cid_in(name), sizes, count, url, found)


def delete_outdated(archive: ArchiveBase) -> None:
    """Delete the pointers that one of ours has followed for the grace period, and their vectors.

    Those are our earlier ones, and those of removed devices. It needs the archive's lock.
    """
    replica, state, layout = archive.replica, archive.state, archive.layout
    with replica.db.read():
        key, access = replica.membership.key, replica.access()
    person, devices = access.identity.person, access.roster.devices
    ages, vector_ages = (
        state.ages(prefix, layout.list(prefix))
        for prefix in (pointers_of(person), vectors_of(person))
    )
    is_due = max(ages.values(), default=0) >= 1 and (len(ages) > 1 or vector_ages)
    seen = pointers(layout, key, person, found=[]) if is_due and access.is_active else []
    ours = next((s for s in seen if s.device == key.public and ages.get(s.name, 0) >= 1), None)
    if ours is None:
        return
    outdated = [
        name
        for name, device, pointer in seen
        if (device == key.public and pointer.number < ours.pointer.number)
        or (device in devices and not devices[device].active)
    ]
    try:
        kept = [read(layout, key, s.pointer.snapshot)[1] for s in seen if s.name not in outdated]
    except UnreadableError:
        return
    used = {cid for snapshot in kept if snapshot.embedding for cid in snapshot.embedding.parts}
    unused = [name for name, age in vector_ages.items() if age >= 1 and cid_in(name) not in used]
    if len(seen) != len(ages):  # A pointer that we cannot read may name any of them.
        unused = []
    if (outdated or unused) and not _faults(layout, key, person, ours.pointer.snapshot):
        layout.discard([*outdated, *unused])


def pointers(
    layout: ObjectLayout, reader: Key, person: bytes, found: list[str]
) -> list[SeenPointer]:
    """The newest first. What is wrong with the damaged ones is added to `found`."""
    sound = []
    for name, one in layout.read_letters(layout.list(pointers_of(person)), reader, Pointer):
        if not isinstance(one, UnreadableError):
            sound.append(SeenPointer(name, *one))
        elif not isinstance(one, LockedError):
            found.append(problems.of_pointer(name, one))
    return sorted(sound, key=lambda seen: -seen.pointer.number)


def read(layout: ObjectLayout, reader: Key, cid: str) -> tuple[bytes, Snapshot]:
    """Who signed it, and what it says."""
    try:
        return sealing.read_letter(reader, layout.get(SNAPSHOTS + cid), Snapshot)
    except UnreadableError as error:
        raise type(error)(f"the snapshot {cid} {error}") from None


def vector_parts(
    layout: ObjectLayout, person: bytes, embedding: Embedding, found: list[str]
) -> Iterator[Part]:
    """Those that can be read. What is wrong with the others is added to `found`."""
    for cid in embedding.parts:
        try:
            yield sealing.unseal_with(embedding.secret, layout.get(vectors_of(person) + cid), Part)
        except UnreadableError as error:
            found.append(problems.of_vectors(cid, error))


def check(archive: ArchiveBase) -> list[str]:
    """What is wrong with this person's newest snapshot, if this device can read it."""
    replica, layout, found = archive.replica, archive.layout, list[str]()
    with replica.db.read():
        key, access = replica.membership.key, replica.access()
    person = access.identity.person
    followed = [
        s for s in pointers(layout, key, person, found) if access.roster.is_active(s.device)
    ]
    return found + (_faults(layout, key, person, followed[0].pointer.snapshot) if followed else [])


def _faults(layout: ObjectLayout, reader: Key, person: bytes, cid: str) -> list[str]:
    """Fetch a snapshot and its vectors, and say what is wrong with them."""
    try:
        embedding, found = read(layout, reader, cid)[1].embedding, list[str]()
    except UnreadableError as error:
        return [f"{error}; `lorelog archive snapshot` makes another"]
    for _ in vector_parts(layout, person, embedding, found) if embedding else ():
        pass
    return found


def _put_vectors(archive: ArchiveBase, person: bytes) -> tuple[Embedding, int]:
    model = archive.memory.status().embedder
    if model == "keyword":
        raise ArchiveError("there are no vectors to keep, since the embedder is set to `keyword`")
    scopes = [group.scope for group in archive.groups() if group.is_open]
    secret, cids, count = sealing.new_secret(), [], 0
    for part in BoxedVectors(archive.memory, model, scopes).parts():
        cids.append(cid_in(archive.layout.put(vectors_of(person), sealing.seal(secret, part))))
        count += len(part.boxes)
    return Embedding(model, secret, tuple(cids)), count
