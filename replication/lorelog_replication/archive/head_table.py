"""Content keys and the heads that were last read, in `archive.db`. Calls need a transaction."""

from collections.abc import Iterable
from typing import NamedTuple

from lorelog.base.checksum import checksum
from lorelog.base.encoding import Bytes32, Count, Record, decode, encode
from lorelog.engine.log.operation import Ref
from lorelog.engine.store.database import Database
from lorelog_replication.archive.checksums import with_checksum
from lorelog_replication.archive.sealing import key_id

SCHEMA = """
CREATE TABLE keys(
    secret BLOB NOT NULL, scope BLOB NOT NULL, after BLOB NOT NULL, own_epoch BLOB,
    PRIMARY KEY(scope, secret, after)
) WITHOUT ROWID;
CREATE TABLE heads(name TEXT PRIMARY KEY, device BLOB, head BLOB) WITHOUT ROWID;
"""
VERSION_2 = """
ALTER TABLE keys ADD checksum INTEGER;
ALTER TABLE heads ADD checksum INTEGER;
UPDATE keys SET checksum = checksum(secret, scope, after);
UPDATE heads SET checksum = checksum(name, device, head);
"""
CHECKED = {"keys": "secret, scope, after", "heads": "name, device, head"}


class ContentKey(Record, frozen=True):
    secret: Bytes32
    after: tuple[Bytes32, ...]  # the roster's heads when it was made, or brought to this network


class Head(Record, frozen=True, tag="head"):
    """What one device says of one scope: the keys to it, and how far its logs go in the archive."""

    network: Bytes32
    scope: Bytes32
    keys: tuple[ContentKey, ...]
    tips: tuple[Ref, ...]
    readers: Bytes32  # a hash of their keys
    person: Bytes32  # the writer's
    left_behind: tuple[Bytes32, ...]  # that person's devices that stayed when the writer left
    network_epoch: Count
    written_us: int


class SeenHead(NamedTuple):
    name: str
    device: bytes | None  # None for a head that is not addressed to us
    head: Head | None  # None for that too, and for one of ours that has been damaged since


class HeadTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def keys(self, scope: bytes) -> list[ContentKey]:
        rows = self._db.execute("SELECT secret, after FROM keys WHERE scope = ?", scope)
        return [ContentKey(secret, decode(after, tuple[bytes, ...])) for secret, after in rows]

    def secrets(self, scope: bytes) -> dict[bytes, bytes]:
        return {key_id(key.secret): key.secret for key in self.keys(scope)}

    def own_secret(self, scope: bytes, epoch: bytes) -> bytes | None:
        secret: bytes | None = self._db.value(
            "SELECT secret FROM keys WHERE scope = ? AND own_epoch = ?", scope, epoch
        )
        return secret

    def add_keys(
        self, scope: bytes, keys: Iterable[ContentKey], own_epoch: bytes | None = None
    ) -> None:
        if own_epoch:  # A replaced key is never used again, even if the removal is undone.
            self._db.execute("UPDATE keys SET own_epoch = NULL WHERE scope = ?", scope)
        rows = ((key.secret, scope, encode(key.after)) for key in keys)
        self._db.execute_many(
            "INSERT OR IGNORE INTO keys VALUES(?, ?, ?, ?, ?)",
            ((*row, own_epoch, checksum(*row)) for row in rows),
        )

    def keep_only(self, scope: bytes, secrets: set[bytes]) -> None:
        others = ((scope, key.secret) for key in self.keys(scope) if key.secret not in secrets)
        self._db.execute_many("DELETE FROM keys WHERE scope = ? AND secret = ?", others)

    def seen(self, prefix: str) -> list[SeenHead]:
        rows = self._db.execute(
            "SELECT name, device, head FROM heads WHERE name GLOB ? || '*'", prefix
        )
        return [SeenHead(name, device, head and decode(head, Head)) for name, device, head in rows]

    def note(self, seen: SeenHead) -> None:
        row = with_checksum(*seen[:2], seen.head and encode(seen.head))
        self._db.execute("REPLACE INTO heads VALUES(?, ?, ?, ?)", *row)
        if seen.head:
            self.add_keys(seen.head.scope, seen.head.keys)

    def remove(self, names: Iterable[str]) -> None:
        self._db.execute_many("DELETE FROM heads WHERE name = ?", ((name,) for name in names))
