"""What the archive tells its callers."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Report:
    storage: str
    received: int  # operations
    sent: int
    written: list[str]  # the CIDs of new blobs
    cleansed: int  # blobs that were rewritten for holding forgotten text
    may_remain: str | None  # what the storage may keep of those
    problems: list[str]


@dataclass(frozen=True)
class ArchiveStatus:
    """As of the last contact. Asking for it makes no request."""

    storage: str
    include_me: bool
    pending: int  # operations
    pending_personal: int
    blobs: int
    bytes: int
    holding_forgotten: int  # blobs that are yet to be rewritten or deleted
    may_remain: str | None
    snapshot: str | None  # the last that this computer made or restored
    last_pull: datetime | None
    last_flush: datetime | None
    last_error: str | None
    problems: list[str]
    recovery_key_unsaved: bool


@dataclass(frozen=True)
class Location:
    """A blob, and where else it can be found."""

    cid: str
    url: str | None
    blob_ids: tuple[str, ...]


@dataclass(frozen=True)
class SnapshotReport:
    cid: str
    parts: dict[str, int]  # how many operations of each scope it names
    vectors: int  # how many entries' vectors it has
    url: str | None
    problems: list[str]  # with what it could not name


@dataclass(frozen=True)
class Restored:
    author: str
    received: int
    snapshot: str | None
    vectors: int  # for how many entries
    problems: list[str]
