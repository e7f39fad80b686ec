"""A git remote as a storage. Read `storage` first.

`address` checks URLs, `program` runs git, `local_copy` keeps the private bare repository, and
`remote` fetches into that and pushes from it.
"""

from lorelog_replication.storages.git.storage import GitStorage

__all__ = ["GitStorage"]
