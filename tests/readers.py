"""What the holder of a reader key could get at, if its program ignored every rule."""

from contextlib import closing, suppress

from lorelog.base import reader_key
from lorelog.base.home import Home
from lorelog.engine.log.keys import Key
from lorelog_replication.archive import sealing
from lorelog_replication.archive.head_table import Head
from lorelog_replication.archive.state import ArchiveState


def all_that_opens(reader, storage):
    """The content of each blob that opens with a key from its home or from any head."""
    with closing(db := ArchiveState(Home(reader.home)).db), db.read():
        secrets = {secret for (secret,) in db.execute("SELECT secret FROM keys")}
    for path in storage.root.glob("heads/*"):
        with suppress(sealing.UnreadableError):
            _, head = sealing.read_letter(Key(reader_key.given().seed), path.read_bytes(), Head)
            secrets |= {key.secret for key in head.keys}
    by_id, opened = {sealing.key_id(secret): secret for secret in secrets}, []
    for path in storage.root.glob("blobs-*/*"):
        with suppress(sealing.UnreadableError):
            opened.append(repr(sealing.unseal(path.read_bytes(), by_id, object)).encode())
    return opened
