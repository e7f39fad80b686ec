"""What every storage asks of an object: a name that stays in its archive, and a bounded size."""

import re
from collections.abc import Iterable

from lorelog import limits
from lorelog.errors import ArchiveError
from lorelog_replication.storages.retry import StorageCall
from lorelog_replication.storages.storage import MissingError

MAX_PART_CHARS = 200  # File systems allow 255 bytes, and a draft's name is longer.
_PART = re.compile(rf"[a-z0-9-][a-z0-9.-]{{0,{MAX_PART_CHARS - 1}}}")


def is_part(text: str) -> bool:
    """Whether this can be the name of a folder, or of an object inside its folder."""
    return _PART.fullmatch(text) is not None


def check_folder(folder: str) -> None:
    if not is_part(folder):
        raise ArchiveError("a storage's folder is named in lower-case letters, digits, . and -")


def check_name(name: str) -> None:
    folder, _, leaf = name.partition("/")
    if not (is_part(folder) and is_part(leaf)):
        raise ArchiveError("an object is named FOLDER/LEAF, in lower-case letters, digits, . and -")


def check_size(name: str, size_bytes: int) -> None:
    if size_bytes > limits.MAX_BLOB_BYTES:
        raise ArchiveError(
            f"{name} is larger than {limits.MAX_BLOB_BYTES // limits.MIB} MiB, "
            "the most that Lorelog writes to a storage or reads from one"
        )


def gather(name: str, chunks: Iterable[bytes], call: StorageCall) -> bytes:
    """Read an answer, whatever length it claimed, no further than the size limit and deadline."""
    data = bytearray()
    for chunk in chunks:
        check_size(name, len(data) + len(chunk))
        call.allow_for(len(chunk))
        call.check()
        data += chunk
    return bytes(data)


def missing(name: str, storage: str) -> MissingError:
    return MissingError(f"{name} is not in {storage}")
