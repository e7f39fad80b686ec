"""S3 as a storage. `storage` says which requests to make, and `bucket` sends them."""

from lorelog_replication.storages.s3.storage import S3Storage

__all__ = ["S3Storage"]
