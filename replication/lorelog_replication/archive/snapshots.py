"""Snapshots: one CID for all that a person has archived, and a signed pointer to the newest.

A part names its scope's operations by the tips of their logs, and not by the blobs that hold them.
So a snapshot holds no text, and its CID stays good when a forget or a compaction rewrites blobs.
"""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from lorelog import ArchiveError
from lorelog.encoding import Bytes32, Count, Record
from lorelog.log.keys import Key
from lorelog.roster.standing import ME
from lorelog_replication.archive import problems, sealing
from lorelog_replication.archive.circles import EARLIER
from lorelog_replication.archive.head_table import Head
from lorelog_replication.archive.heads import Heads
from lorelog_replication.archive.reports import SnapshotReport
from lorelog_replication.archive.sealing import LockedError, UnreadableError
from lorelog_replication.archive.shelf import SNAPSHOTS, Shelf, cid_in, pointers_of, vectors_of
from lorelog_replication.archive.vectors import Part, Vectors

if TYPE_CHECKING:
    from lorelog_replication.archive.archive import Archive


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


def make(archive: "Archive", found: list[str], *, with_vectors: bool) -> SnapshotReport:
    """Needs the archive's turn, and a flush in it, which `found` these problems."""
    replica, shelf = archive.memory.replica, archive.shelf
    with replica.db.read():
        replica.membership.require_active()
        key, person = replica.membership.key, replica.standing().identity.person
    circles = {circle.name: circle for circle in archive.circles() if circle.name != EARLIER}
    heads = Heads(replica, archive.books, shelf)
    parts = {name: head for name, c in circles.items() if (head := heads.head(c)).tips}
    # Listed first, so that a snapshot that another device makes meanwhile is left alone.
    outdated = [*shelf.list(pointers_of(person)), *shelf.list(vectors_of(person))]
    old_pointers = pointers(shelf, key, person, found=[])  # The damaged ones go too.
    embedding, count = _put_vectors(archive, person) if with_vectors else (None, 0)
    letter = partial(sealing.write_letter, key, circles[ME].readers)
    name = shelf.put(SNAPSHOTS, letter(Snapshot(tuple(parts.values()), embedding)))
    number = max((pointer.number for pointer in old_pointers), default=0) + 1
    pointer = shelf.put(pointers_of(person), letter(Pointer(number, cid_in(name))))
    shelf.read_back(name)
    shelf.read_back(pointer)
    shelf.discard(outdated)
    archive.books.note(snapshot=cid_in(name))
    sizes = {scope: sum(tip.seq for tip in head.tips) for scope, head in parts.items()}
    url = archive.storage.whereabouts(name).url
    return SnapshotReport(cid_in(name), sizes, count, url, found)


def pointers(shelf: Shelf, reader: Key, person: bytes, found: list[str]) -> list[Pointer]:
    """The newest first. What is wrong with the damaged ones is added to `found`."""
    read, sound = partial(sealing.read_letter, reader, shape=Pointer), list[Pointer]()
    for name, one in shelf.read_each(shelf.list(pointers_of(person)), read):
        if not isinstance(one, UnreadableError):
            sound.append(one[1])
        elif not isinstance(one, LockedError):
            found.append(problems.of_pointer(name, one))
    return sorted(sound, key=lambda pointer: -pointer.number)


def read(shelf: Shelf, reader: Key, cid: str) -> tuple[bytes, Snapshot]:
    """Who signed it, and what it says."""
    try:
        return sealing.read_letter(reader, shelf.get(SNAPSHOTS + cid), Snapshot)
    except UnreadableError as error:
        raise type(error)(f"the snapshot {cid} {error}") from None


def vector_parts(
    shelf: Shelf, person: bytes, embedding: Embedding, found: list[str]
) -> Iterator[Part]:
    """Those that can be read. What is wrong with the others is added to `found`."""
    for cid in embedding.parts:
        try:
            yield sealing.unseal_with(embedding.secret, shelf.get(vectors_of(person) + cid), Part)
        except UnreadableError as error:
            found.append(problems.of_vectors(cid, error))


def check(archive: "Archive") -> list[str]:
    """What is wrong with this person's newest snapshot, if this device can read it."""
    replica, shelf, found = archive.memory.replica, archive.shelf, list[str]()
    with replica.db.read():
        key, person = replica.membership.key, replica.standing().identity.person
    for pointer in pointers(shelf, key, person, found)[:1]:
        try:
            _, snapshot = read(shelf, key, pointer.snapshot)
        except UnreadableError as error:
            return [*found, f"{error}; `lorelog archive snapshot` makes another"]
        for _ in (
            vector_parts(shelf, person, snapshot.embedding, found) if snapshot.embedding else ()
        ):
            pass
    return found


def _put_vectors(archive: "Archive", person: bytes) -> tuple[Embedding, int]:
    model = archive.memory.status().embedder
    if model == "keyword":
        raise ArchiveError("there are no vectors to keep, since the embedder is set to `keyword`")
    scopes = [circle.scope for circle in archive.circles() if circle.is_open]
    secret, cids, count = sealing.new_secret(), [], 0
    for part in Vectors(archive.memory.replica, model, scopes).parts():
        cids.append(cid_in(archive.shelf.put(vectors_of(person), sealing.seal(secret, part))))
        count += len(part.boxes)
    return Embedding(model, secret, tuple(cids)), count
