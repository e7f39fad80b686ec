"""What an archive needs of a place to keep bytes. A storage is trusted with nothing."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from lorelog.errors import ArchiveError


class MissingError(ArchiveError):
    """The storage works, and has nothing by that name."""


class OvertakenError(ArchiveError):
    """What the work relied on has changed, most likely by another device. It can start again."""


@dataclass(frozen=True)
class Traits:
    """How a storage is best used, and what it cannot promise."""

    batch_entries: int = 10
    quiet_seconds: float = 30.0
    poll_seconds: float = 30.0
    may_remain: str | None = None  # what a deletion can leave behind, as a clause for people


@dataclass(frozen=True)
class Whereabouts:
    """How an object is known outside Lorelog."""

    url: str | None = None
    blob_ids: tuple[str, ...] = ()  # on Walrus


class Storage(Protocol):
    """Objects by name. A name is `folder/leaf`, each of lower-case letters, digits, `.` and `-`.

    An object never changes: a name is written again only with the same bytes. Calls block, end
    within a deadline, may come from several threads, and fail only with `ArchiveError`.
    """

    @property
    def name(self) -> str:
        """What `open_storage` takes to give this storage again. It holds no credentials."""

    @property
    def traits(self) -> Traits: ...

    def put(self, name: str, data: bytes) -> None:
        """Durable on return. Nobody ever reads a part of it."""

    def get(self, name: str) -> bytes:
        """Raises `MissingError`. An object past `limits.MAX_BLOB_BYTES` is refused, not read."""

    def delete(self, name: str) -> None:
        """Deleting what is not there succeeds."""

    def list(self, folder: str) -> dict[str, int]:
        """The whole name and the size in bytes of each object in a folder."""

    def whereabouts(self, name: str) -> Whereabouts: ...


class Batch(Storage, Protocol):
    """A storage as it was at `start`, with changes that reach it only at `send`, all or none."""

    def start(self) -> None:
        """See the storage as it is now, and drop the changes that were not sent."""

    def has_lost_objects(self) -> str | None:
        """A line for people, once, if the storage has gone back on what it held."""

    def guard(self, prefix: str) -> None:
        """The next `send` relies on the objects with this prefix that are read from now on."""

    def send(self) -> None:
        """Durable on return. Others' changes since `start` are kept.

        It raises `OvertakenError`, and changes nothing, if they have deleted a guarded object.
        """


@runtime_checkable
class Batching(Protocol):
    """A storage that can make many changes at once, and for which each request is costly."""

    def create(self) -> None:
        """Raises unless the storage takes and keeps what is sent to it."""

    def batch(self) -> AbstractContextManager[Batch]:
        """While it is open, the storage's own calls wait."""
