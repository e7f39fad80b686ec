"""The grace period, for which a replaced object stays beside its successor.

A service that syncs a folder may deliver a deletion long before the file that was written first.
So an object is deleted only for a successor that has been on the storage for the grace period.

Time is added up from one contact with the storage to the next, and a contact counts for an eighth
of the period at most. So a jump of the clock cannot end it, and a jump and its correction cancel.
"""

from collections.abc import Collection

from lorelog import limits
from lorelog.engine.store.database import Database
from lorelog_replication.archive.checksums import with_checksum

SCHEMA = """
CREATE TABLE sightings(name TEXT PRIMARY KEY, elapsed_us INTEGER, checksum INTEGER) WITHOUT ROWID;
"""
CHECKED = {"sightings": "name, elapsed_us"}

_MIN_CONTACTS = 8


def counted_us(earlier_us: int, now_us: int) -> int:
    """How much of the time between two contacts counts."""
    most = int(limits.ARCHIVE_GRACE_SECONDS * 10**6 / _MIN_CONTACTS)
    return max(-most, min(now_us - earlier_us, most))


def ages(db: Database, prefix: str, names: Collection[str], elapsed_us: int) -> dict[str, float]:
    """How many grace periods ago each name was first seen. It needs a write transaction.

    `names` are all that have the prefix now, and new ones start at 0.
    """
    query = "SELECT name, elapsed_us FROM sightings WHERE name GLOB ? || '*'"
    since: dict[str, int] = dict(db.rows(query, prefix))
    gone, new = since.keys() - names, set(names) - since.keys()
    db.execute_many("DELETE FROM sightings WHERE name = ?", ((name,) for name in gone))
    db.execute_many(
        "INSERT INTO sightings VALUES(?, ?, ?)",
        (with_checksum(name, elapsed_us) for name in new),
    )
    period_us = limits.ARCHIVE_GRACE_SECONDS * 10**6
    return {name: (elapsed_us - since.get(name, elapsed_us)) / period_us for name in names}
