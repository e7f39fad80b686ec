"""Entries that have a key. Of those with one key, only the one that was written last shows.

Writing a key again edits its entry. But two devices that are apart may each make an entry for the
same key. The log keeps both, and this table has a claim for each. The entry that lost has no row
among the entries, shows again if it gets a later edit, and is forgotten with the one that won.

A write is dated after every write of the key that its device holds, so a clock that is wrong can
decide only between writes that were made apart. All calls need an open transaction.
"""

import json
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from lorelog.engine.log.operation import Ref
from lorelog.engine.store.database import Database

VERSION_2 = """
CREATE TABLE entry_keys(
    id BLOB PRIMARY KEY, content_key INTEGER NOT NULL, written_us INTEGER NOT NULL,
    ref BLOB NOT NULL, scope BLOB NOT NULL
) WITHOUT ROWID;
CREATE INDEX entry_keys_in_order ON entry_keys(content_key, written_us);
"""


class KeyClaim(NamedTuple):
    content_key: int  # a hash of the key with its scope, namespace and repository
    written_us: int
    ref: bytes  # of the entry, encoded
    scope: bytes


class KeyTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def claims(self, ids: Iterable[bytes]) -> dict[bytes, KeyClaim]:
        """Of those of these entries that have a key."""
        if not self._db.value("SELECT 1 FROM entry_keys LIMIT 1"):
            return {}
        rows = self._db.execute(
            "SELECT entry_keys.* FROM json_each(?) CROSS JOIN entry_keys "
            "ON entry_keys.id = unhex(value)",
            json.dumps([id.hex() for id in ids]),
        )
        return {row[0]: KeyClaim._make(row[1:]) for row in rows}

    def set(self, claims: Mapping[bytes, KeyClaim | None]) -> None:
        """None stands for an entry that is gone, or that no longer has a key."""
        gone = ((id,) for id, claim in claims.items() if not claim)
        self._db.execute_many("DELETE FROM entry_keys WHERE id = ?", gone)
        held = ((id, *claim) for id, claim in claims.items() if claim)
        self._db.execute_many("REPLACE INTO entry_keys VALUES(?, ?, ?, ?, ?)", held)

    def claimants(self, content_keys: Iterable[int]) -> dict[int, dict[Ref, bytes]]:
        """The entries that claim each of these keys, with their scopes. The last one shows."""
        found: dict[int, dict[Ref, bytes]] = {}
        for content_key, ref, scope in self._db.execute(
            "SELECT content_key, ref, scope FROM entry_keys "
            "WHERE content_key IN (SELECT value FROM json_each(?)) "
            "ORDER BY content_key, written_us, id",
            json.dumps(list(content_keys)),
        ):
            found.setdefault(content_key, {})[Ref.decode(ref)] = scope
        return found

    def claimed_by_ids_between(self, low: bytes, high: bytes) -> list[int]:
        """At most two keys, which is enough to tell whether a prefix is ambiguous."""
        query = "SELECT DISTINCT content_key FROM entry_keys WHERE id BETWEEN ? AND ? LIMIT 2"
        return self._db.column(query, low, high)

    def clear(self) -> None:
        self._db.execute("DELETE FROM entry_keys")


def losers(claimants: Mapping[int, Mapping[Ref, bytes]]) -> dict[Ref, bytes]:
    """All but the entry that shows for each key, with their scopes."""
    return {ref: scope for some in claimants.values() for ref, scope in [*some.items()][:-1]}
