"""Lighthouse as a storage. `storage` says which requests to make, and `service` sends them."""

from lorelog_replication.storages.lighthouse.storage import FilecoinStorage, WalrusStorage

__all__ = ["FilecoinStorage", "WalrusStorage"]
