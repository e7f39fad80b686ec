"""The logs on an untrusted storage, which is both a backup and a way for devices to sync.

Rules

1. The storage is trusted with nothing. Every object is encrypted, and a run that is read from it
   goes through the same checks as a peer's.
2. An object never changes, and its name ends in the CID of its bytes. So devices need no lock
   between them, and damage always shows.
3. A device encrypts only under a key that it made itself, and makes a new one when it hears of a
   removal. It pulls before it writes, so that it hears of removals first.
4. A blob is deleted only by a device that has read back other blobs which hold all of it, apart
   from forgotten text. So no race deletes the last copy of anything.
5. `archive.db` is a cache of the storage. Losing it costs only reading the blobs again.

Theory of operation

    local runs --> packer --> blob --+              +--> puller --> the replica
                                     +--> storage --+
    own keys ----> heads ---> head --+              +--> heads ---> keys to read blobs with

A blob holds runs of one scope, under a content key. A head is one device's signed statement about
one scope: how far its logs go in the archive, and the content keys, encrypted for each reader.
Whoever writes blobs then replaces its head, so one listing of the heads shows if anything is new.

Each contact with the storage is a pass. It pulls the blobs that are new, and records in the catalog
which operations each holds. A flush then writes what the log has and the catalog lacks, merges
small blobs, and rewrites those that hold forgotten text. A blob that was merged stays for a grace
period, since a synced folder may deliver a deletion before the file that replaces it. A blob with
forgotten text goes at once.

Read in this order:

    sealing          encrypting under a key, and signed letters to several readers
    object_layout    where each kind of object is on a storage
    blob             runs of one scope as one object
    catalog          which operations each blob holds; `comparison` sets that against the log
    reader_groups    which scopes are archived, and who may read each
    heads            content keys: making, replacing and passing them on
    puller           taking in what is new
    erasures         which bodies the archive must not hold
    packer           flushing, merging, and rewriting what a forget has reached
    pruner           deleting blobs, with `grace` for when
    shared_vectors   the vectors that members leave for each other, boxed as in `vectors`
    archive_pass     one contact with the storage, from pull to flush
    archive          the front, with `schedule` and `scheduler` for when to act
    snapshots        one CID for all that a person has archived, with `vectors` if asked
    restoring        from a recovery key to a computer that has everything
    offline_invites  joining through the storage
    reader_keys      making a reader key, with `reading` for what its holder does
"""

from lorelog_replication.archive.archive import Archive
from lorelog_replication.archive.reader_keys import create_reader_key
from lorelog_replication.archive.restoring import restore, would_change_hands

__all__ = ["Archive", "create_reader_key", "restore", "would_change_hands"]
