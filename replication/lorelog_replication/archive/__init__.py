"""The logs on a storage that is trusted with nothing: a backup, and a relay between devices.

    local runs --> packer --> blob --+              +--> puller --> the one ingest path
                                     +--> storage --+
    own keys ----> heads ---> head --+              +--> heads ---> keys to read blobs with

Objects never change, and each is named by its CID, so devices need no lock. Whoever writes blobs
then replaces its head, and so one listing of the heads tells whether anything is new. An object is
deleted only by one who has read back its successors, so no race deletes the last copy.

Read in this order:

    sealing        encrypting under a key, and signed letters to several readers
    object_layout  where each kind of object is on a storage
    blob           runs of one scope as one object
    catalog        which operations each blob holds
    reader_groups  which scopes are archived, and who may read each
    heads          content keys: making, replacing and passing them on
    puller         taking in what is new
    erasures       which bodies the archive must not hold
    packer         flushing, compacting, and rewriting what a forget has reached
    pruner         deleting blobs, with `grace` for when
    archive_pass   one contact with the storage, from pull to flush
    archive        the front, with `schedule` and `scheduler` for when to act
    snapshots, vectors, restoring, offline_invites, queries
"""

from lorelog_replication.archive.archive import Archive
from lorelog_replication.archive.restoring import restore, would_change_hands

__all__ = ["Archive", "restore", "would_change_hands"]
