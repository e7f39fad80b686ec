"""Places that keep an archive's bytes. Read `storage` first; docs/storages.md is the manual.

A storage's own module, with its client library, is imported only when that storage is opened.
"""

from lorelog_replication.storages.registry import open_storage
from lorelog_replication.storages.storage import MissingError, Storage, Traits, Whereabouts

__all__ = ["MissingError", "Storage", "Traits", "Whereabouts", "open_storage"]
