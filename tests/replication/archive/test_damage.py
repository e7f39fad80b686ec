import os

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from nacl.secret import Aead

from lorelog import limits
from lorelog.engine.log.keys import Key
from lorelog.memory.internals import replica_of
from lorelog_replication.archive import blob, sealing
from lorelog_replication.archive.head_table import ContentKey, Head
from lorelog_replication.archive.object_layout import blobs_of, heads_of
from lorelog_replication.archive.sealing import UnreadableError
from tests.archives import scope_id
from tests.builders import device_of, texts

HARMS = {
    "is corrupt or cut short": lambda path: path.write_bytes(path.read_bytes()[:-9]),
    "is corrupt": lambda path: path.write_bytes(path.read_bytes()[::-1]),
    "is missing": lambda path: path.unlink(),
}


@pytest.mark.parametrize("harm", HARMS)
def test_a_bad_blob_is_named_the_good_ones_load_and_its_writer_mends_it(archives, storage, harm):
    a, b, c = archives.team("a", "b", "c")
    a.remember("from a", scope="team")
    archives.flush(a)
    (name,) = archives.blobs(a)
    b.remember("from b", scope="team")
    archives.flush(b)

    HARMS[harm](storage.root / name)
    assert harm in archives.of(c).pull().problems[0]
    assert texts(c) == ["from b"]

    assert archives.of(a).verify().problems
    archives.flush(a, c)
    assert (texts(c), archives.of(c).verify().problems) == (["from a", "from b"], [])


def test_operations_after_a_late_blob_wait_and_come_with_it(archives, storage):
    a, b = archives.team("a", "b")
    a.remember("first", scope="team")
    archives.flush(a)
    (name,) = archives.blobs(a)
    a.remember("second", scope="team")
    archives.flush(a)
    late = storage.get(name)
    storage.delete(name)
    assert (len(archives.of(b).pull().problems), texts(b)) == (1, [])

    storage.put(name, late)

    assert (archives.of(b).pull().problems, texts(b)) == ([], ["first", "second"])


def test_an_emptied_storage_is_filled_again(memory, archives, storage):
    memory.remember("kept", scope="team")
    archives.flush(memory)
    for path in [path for path in storage.root.rglob("*") if path.is_file()]:
        path.unlink()

    archives.of(memory).sync()

    assert texts(archives.restored("x", memory.network.recovery_key())) == ["kept"]


def test_foreign_objects_are_reported_or_passed_over_and_never_deleted(homes, archives, storage):
    a, stranger = homes.open("a"), homes.open("s")
    a.remember("ours", scope="team")
    stranger.remember("theirs", scope="team")
    archives.flush(a, stranger)
    folder = blobs_of(scope_id(a, "team"))
    layout = archives.of(a).layout
    foreign = [
        layout.put(folder, data) for data in (b"junk", storage.get(*archives.blobs(stranger)))
    ]
    storage.put(f"{folder}notes.txt", b"someone's file")

    problems = " ".join(archives.of(a).flush().problems)

    assert "was not written by Lorelog" in problems
    assert "has not been given" in problems
    assert (texts(a), set(foreign) <= set(archives.blobs(a))) == (["ours"], True)


def test_a_key_that_the_storage_offers_is_never_written_with_nor_trusted_for_authorship(
    homes, archives
):
    a, stranger = homes.open("a"), homes.open("s")
    stranger.remember("planted", scope="team")
    team, secret, layout = scope_id(a, "team"), sealing.new_secret(), archives.of(a).layout
    head = Head(team, team, (ContentKey(secret, ()),), (), bytes(32), bytes(32), (), 0, 0)
    layout.put(heads_of(team), sealing.write_letter(Key(os.urandom(32)), [device_of(a)], head))
    with replica_of(stranger).db.read():
        (log,) = replica_of(stranger).runs.tips_in(scope_id(stranger, "team"))
        planted = layout.put(
            blobs_of(team), blob.pack(secret, [*replica_of(stranger).runs.after(log.id)])
        )
    a.remember("ours", scope="team")

    assert "another scope" in archives.of(a).flush().problems[0]

    (ours,) = set(archives.blobs(a)) - {planted}
    with pytest.raises(sealing.LockedError):
        sealing.unseal_with(secret, layout.get(ours), list)
    assert texts(a) == ["ours"]


def test_an_object_that_would_grow_past_the_limit_is_refused_unopened():
    secret = sealing.new_secret()
    header = sealing.seal(secret, None)[:24]
    bomb = header + Aead(secret).encrypt(
        zstandard.compress(bytes(limits.MAX_BLOB_BYTES + 1)), header
    )

    with pytest.raises(UnreadableError, match="too large"):
        sealing.unseal_with(secret, bomb, bytes)


@given(st.data())
def test_a_letter_that_is_altered_anywhere_is_unreadable(data):
    author, reader = Key(bytes(32)), Key(bytes([1]) * 32)
    letter = bytearray(sealing.write_letter(author, [reader.public], "text"))
    assert sealing.read_letter(reader, bytes(letter), str) == (author.public, "text")

    letter[data.draw(st.integers(0, len(letter) - 1))] ^= data.draw(st.integers(1, 255))

    with pytest.raises(UnreadableError):
        sealing.read_letter(reader, bytes(letter), str)
