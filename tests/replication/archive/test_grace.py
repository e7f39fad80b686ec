"""A service that syncs a folder may deliver a flush's deletions without what the flush wrote."""

import shutil

import pytest

from lorelog import limits
from lorelog.memory.internals import replica_of
from lorelog_replication import restore
from tests.archives import move_clock
from tests.builders import texts

YEAR_SECONDS = 365 * 24 * 3600


@pytest.fixture(autouse=True)
def few_small_blobs(monkeypatch):
    monkeypatch.setattr(limits, "MAX_SMALL_BLOBS", 3)


def write(archives, memory, *words):
    """Each in a blob of its own."""
    entries = []
    for word in words:
        entries.append(memory.remember(word, scope="team"))
        archives.flush(memory)
    return entries


def restored_from_deletions_alone(archives, memory, change):
    """The texts of a copy of the folder that gets only the deletions which `change` makes."""
    copy = shutil.copytree(archives.storage.root, archives.homes.folder / "copy")
    before = archives.objects()
    change()
    for name in before - archives.objects():
        (copy / name).unlink()
    restored = archives.homes.open("x")
    restore(restored, memory.network.recovery_key(), copy)
    return texts(restored)


@pytest.mark.parametrize("count", [1, 3, 4])
def test_the_deletions_of_later_flushes_and_compactions_lose_nothing(memory, archives, count):
    words = [f"fact {number}" for number in range(count)]
    write(archives, memory, *words)

    def change():
        write(archives, memory, *"abcdefgh")

    assert restored_from_deletions_alone(archives, memory, change) == words


def test_the_deletions_after_a_change_of_key_and_a_snapshot_lose_nothing(archives):
    a, _ = archives.team("a", "b")
    write(archives, a, "one", "two")
    archives.of(a).snapshot()

    def change():
        a.network.remove("b")
        write(archives, a, "three")
        archives.of(a).snapshot()

    assert restored_from_deletions_alone(archives, a, change) == ["one", "two"]


def test_the_deletions_after_a_forget_lose_only_the_blob_that_held_the_text(memory, archives):
    *_, doomed = write(archives, memory, "numbat", "wombat")

    def change():
        memory.forget(doomed.id)
        archives.flush(memory)

    assert restored_from_deletions_alone(archives, memory, change) == ["numbat"]


def test_forgotten_text_gets_no_grace_in_a_superseded_blob(memory, archives):
    doomed, *_ = write(archives, memory, "wombat", "a", "b", "c")
    assert archives.bodies(memory).count(b"wombat") == 2

    memory.forget(doomed.id)

    assert archives.of(memory).confirm_forgets() == (True, None)
    assert b"wombat" not in archives.bodies(memory)
    assert texts(archives.restored("x", memory.network.recovery_key())) == ["a", "b", "c"]


def test_a_member_puts_back_a_rewritten_blob_that_never_arrived(archives, storage):
    a, b = archives.team("a", "b")
    doomed, _ = a.remember_many({"text": text, "scope": "team"} for text in ("wombat", "numbat"))
    archives.flush(a, b)
    a.forget(doomed.id)
    _, successor = archives.of(a).flush().written
    next(storage.root.rglob(successor)).unlink()

    archives.of(b).flush()

    assert texts(archives.restored("x", a.network.recovery_key())) == ["numbat"]


def test_after_the_grace_period_few_objects_stay_and_no_member_compacts_again(archives, storage):
    a, b, _ = archives.team("a", "b", "c")
    a.network.remove("c")
    write(archives, a, *"abcdefg")
    assert archives.of(b).flush().written == []

    archives.wait_out_grace(a, b)

    assert len(archives.blobs(a)) == 1
    for memory in (a, b):
        state = archives.of(memory).state
        with state.db.read():
            device = replica_of(memory).read_access().identity.device
            assert 2 <= sum(seen.device == device for seen in state.heads.seen("")) <= 2 * 3
    assert texts(archives.restored("x", b.network.recovery_key())) == list("abcdefg")
    assert archives.last.problems == []


def test_flushes_do_not_add_heads(memory, archives, storage):
    write(archives, memory, *"ab")
    count = len(storage.list("heads"))

    write(archives, memory, *"cdefgh")

    assert len(storage.list("heads")) == count


def test_a_clock_that_jumps_ends_no_grace_period(memory, archives):
    write(archives, memory, *"abcd")
    before = archives.objects()

    for seconds in [YEAR_SECONDS, -YEAR_SECONDS] * 10 + [YEAR_SECONDS]:
        move_clock(memory, seconds)
        archives.flush(memory)

    assert archives.objects() == before


@pytest.mark.parametrize("harm", ["lost", "corrupt"])
def test_nothing_goes_for_a_successor_that_did_not_last(memory, archives, storage, harm):
    write(archives, memory, *"abc")
    old = set(archives.blobs(memory))
    memory.remember("d", scope="team")
    successor = next(storage.root.rglob(archives.of(memory).flush().written[-1]))
    for _ in range(7):
        move_clock(memory, limits.ARCHIVE_GRACE_SECONDS / 8)
        archives.flush(memory)
    successor.unlink() if harm == "lost" else successor.write_bytes(b"damage")

    for _ in range(3):
        move_clock(memory, limits.ARCHIVE_GRACE_SECONDS / 8)
        archives.flush(memory)

    assert old <= set(archives.blobs(memory))
    assert texts(archives.restored("x", memory.network.recovery_key())) == list("abcd")


def test_superseded_blobs_go_at_last_though_forgets_keep_rewriting_their_successor(
    memory, archives, monkeypatch
):
    monkeypatch.setattr(limits, "MAX_SMALL_BLOBS", 32)
    entries = memory.remember_many({"text": f"fact {n}", "scope": "team"} for n in range(15))
    archives.flush(memory)
    (kept,) = write(archives, memory, "kept")
    small = archives.of(memory).cid_of(kept.id)
    archives.of(memory).snapshot()

    for entry in entries:
        assert any(small in name for name in archives.objects())
        memory.forget(entry.id)
        for _ in range(4 if entry is not entries[-1] else 2):
            archives.of(memory).sync()
            move_clock(memory, limits.ARCHIVE_GRACE_SECONDS / 8)

    assert not any(small in name for name in archives.objects())
    assert texts(archives.restored("x", memory.network.recovery_key())) == ["kept"]


def test_heads_that_are_damaged_on_the_storage_are_written_again_before_their_key_is_used(
    memory, archives, storage
):
    write(archives, memory, *"ab")
    for name in storage.list("heads"):
        storage.put(name, b"damage")

    write(archives, memory, "c")
    archives.of(memory).verify()
    archives.flush(memory)

    assert texts(archives.restored("x", memory.network.recovery_key())) == list("abc")
    assert archives.of(memory).verify().problems == []


def test_a_blob_that_was_unreadable_only_for_a_while_is_not_deleted(memory, archives, storage):
    write(archives, memory, "wombat")
    (name,) = archives.blobs(memory)
    whole = storage.get(name)
    storage.put(name, whole[:-1])
    assert archives.of(memory).verify().problems
    storage.put(name, whole)

    archives.flush(memory)

    assert name in archives.blobs(memory)
