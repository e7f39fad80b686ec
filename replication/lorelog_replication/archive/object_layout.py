"""Where each kind of object is on a storage. A name ends in the CID of the bytes, and says no more.

heads/TAG.CID      blobs-TAG/CID                          TAG stands for a scope
vectors-TAG/CID    vectors-TAG/label.CID                  TAG stands for a scope
pointers/TAG.CID   snapshots/CID      vectors-TAG/CID     TAG stands for a person
mail/TAG.ROLE.CID                                         TAG stands for an invite
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from hashlib import sha256
from itertools import batched

from lorelog import limits
from lorelog.engine.log.keys import Key
from lorelog.errors import ArchiveError
from lorelog_replication.archive.sealing import UnreadableError, looks_sealed, read_letter
from lorelog_replication.detached import detach
from lorelog_replication.storages import MissingError, Storage
from lorelog_replication.storages.cid import cid_of, is_cid
from lorelog_replication.storages.folder import FolderStorage
from lorelog_replication.storages.storage import OvertakenError as OvertakenError

BLOBS = "blobs-"
HEADS = "heads/"
SNAPSHOTS = "snapshots/"
INVITES = "mail/"


def heads_of(scope: bytes) -> str:
    return f"{HEADS}{_tag(scope)}."


def blobs_of(scope: bytes) -> str:
    return f"{BLOBS}{_tag(scope)}/"


def pointers_of(person: bytes) -> str:
    return f"pointers/{_tag(person)}."


def vectors_of(person_or_scope: bytes) -> str:
    return f"vectors-{_tag(person_or_scope)}/"


def labels_of(scope: bytes) -> str:
    return f"{vectors_of(scope)}label."


def invite_prefix(invite: bytes, role: str = "") -> str:
    return f"{INVITES}{_tag(invite)}.{role}" + "." * bool(role)


def cid_in(name: str) -> str:
    return name.rpartition("/")[2].rpartition(".")[2]


class ObjectLayout:
    """A storage whose objects are checked against their names."""

    def __init__(self, storage: Storage) -> None:
        self.storage = storage

    def put(self, prefix: str, data: bytes) -> str:
        """Returns the name."""
        name = prefix + cid_of(data)
        self.storage.put(name, data)
        return name

    def get(self, name: str) -> bytes:
        try:
            data = self.storage.get(name)
        except MissingError:
            raise UnreadableError("is missing") from None
        if cid_of(data) != cid_in(name):
            raise UnreadableError("is corrupt or cut short")
        return data

    def read_back(self, name: str) -> None:
        """Before deleting what an object replaces."""
        try:
            self.get(name)
        except UnreadableError as error:
            raise OvertakenError(
                f"{name} {error} just after it was written, so nothing was deleted; try again"
            ) from None

    def list(self, prefix: str) -> dict[str, int]:
        """Names and sizes. What could be no object of ours is somebody else's, and is left out."""
        return {
            name: size
            for name, size in self.storage.list(prefix.partition("/")[0]).items()
            if name.startswith(prefix) and is_cid(cid_in(name)) and size <= limits.MAX_BLOB_BYTES
        }

    def discard(self, names: Iterable[str]) -> None:
        """Delete objects that hold no text, and so do no harm on a storage that will not."""
        with suppress(ArchiveError):
            for name in names:
                self.storage.delete(name)

    def discard_unfinished(self, prefix: str) -> None:
        """What a killed flush left is in no catalog. Only a folder keeps such things."""
        if isinstance(self.storage, FolderStorage):
            self.storage.drop_drafts(prefix.partition("/")[0])

    def take_in_copies(self, prefix: str) -> None:
        """Give each whole copy of an object the object's name, so that it is deleted with it.

        Only a folder has copies. Hidden files are left alone, since a program may be writing them.
        """
        for path, data in self.copies(prefix):
            cid, leaf = cid_of(data), path.rpartition("/")[2]
            if cid in leaf.lower() and not leaf.startswith("."):
                assert isinstance(self.storage, FolderStorage)
                with suppress(ArchiveError):  # It then stays among the `copies`.
                    self.storage.move_file(path, prefix + cid)

    def copies(self, prefix: str) -> Iterator[tuple[str, bytes]]:
        """The path and bytes of each file that is no object, and may be or stand for a copy of one.

        Each service has its own names for copies, so this goes by how a file starts.
        """
        if not isinstance(self.storage, FolderStorage):
            return
        for path in self.storage.files(prefix.rstrip("/")):
            if is_cid(path.removeprefix(prefix)):
                continue
            try:
                data = self.storage.read_file(path)
            except MissingError:
                continue
            except ArchiveError:
                yield path, b""
                continue
            # iCloud leaves such a placeholder for a file that it has not downloaded.
            if looks_sealed(data) or path.endswith(".icloud"):
                yield path, data

    def read_each[T](
        self, names: Iterable[str], read: Callable[[bytes], T]
    ) -> Iterator[tuple[str, T | UnreadableError]]:
        """Several at a time. A bad object costs no other, but a failing storage ends it."""

        def attempt(name: str) -> tuple[str, T | UnreadableError]:
            try:
                return name, read(self.get(name))
            except UnreadableError as error:
                return name, error

        names, most = sorted(names), limits.MAX_FETCHES_AT_ONCE
        for some in batched(names, most, strict=False):  # so that few results wait in memory
            fetches = [detach(partial(attempt, name)) for name in some]
            yield from (fetch.result() for fetch in fetches)

    def read_letters[T](
        self, names: Iterable[str], reader: Key, shape: type[T]
    ) -> Iterator[tuple[str, tuple[bytes, T] | UnreadableError]]:
        """As `read_each`, giving who signed each letter and what it says."""
        return self.read_each(names, partial(read_letter, reader, shape=shape))


def readable[T](each: Iterable[tuple[str, T | UnreadableError]]) -> Iterator[tuple[str, T]]:
    return ((name, one) for name, one in each if not isinstance(one, UnreadableError))


def _tag(id: bytes) -> str:
    return sha256(b"lorelog archive\0" + id).hexdigest()[:16]
