"""A second copy of who this computer is, beside its keys, for when the database is lost.

It holds the identity, the rosters and the peers' addresses: enough to be the same device again and
to find those who have its logs. It holds nothing that a forget would have to erase.
"""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from lorelog.base import system
from lorelog.base.encoding import MalformedError, Record, decode, encode
from lorelog.engine.log.operation import ID_BYTES, LogName
from lorelog.engine.log.run import Run
from lorelog.engine.roster.access import Identity


class SavedIdentity(Record, frozen=True):
    identity: Identity
    rosters: list[bytes]  # encoded runs, of every network that it has been in
    logs: dict[int, LogName]  # by their numbers in the database, whose runs need the names
    addresses: dict[bytes, list[str]]  # by device

    def runs(self) -> list[Run]:
        return list(map(Run.decode, self.rosters))


class IdentityFile:
    def __init__(self, keys: Path) -> None:
        self.path = keys / "identity"

    def read(self) -> SavedIdentity | None:
        """None if it is missing or damaged."""
        with suppress(FileNotFoundError, MalformedError):
            stored = self.path.read_bytes()
            if sha256(stored[ID_BYTES:]).digest() == stored[:ID_BYTES]:
                return decode(stored[ID_BYTES:], SavedIdentity)
        return None

    def write(self, saved: SavedIdentity) -> None:
        content = encode(saved)
        system.write_private_file(self.path, sha256(content).digest() + content)
