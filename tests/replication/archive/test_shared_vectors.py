"""Vectors between members who meet only in an archive."""

import pytest

from lorelog import ArchiveError, limits
from lorelog.memory.internals import exchange_of
from tests.builders import device_of
from tests.vectors import CHECKED, MANY, MODEL, Cheap, fill, reversed_vector, stored


@pytest.fixture
def a(homes):
    return homes.open("a", embedder=Cheap())


def parts(archives):
    return {name for name in archives.objects() if "vectors-" in name and "label" not in name}


def joined(archives, name, inviter, *change, **options):
    memory = archives.homes.open(name, embedder=(model := Cheap(MODEL, *change)))
    archives.join(memory, inviter, **options)
    return memory, model


def test_a_joiner_and_a_restored_computer_get_the_vectors_of_what_they_may_read(archives, a):
    fill(a)
    fill(a, about="me", scope="me")
    archives.of(a, include_me=True)

    b, model = joined(archives, "b", a)
    x = archives.restored("x", a.network.recovery_key(), embedder=Cheap())

    assert (len(stored(b)), len(model.seen)) == (MANY, CHECKED)
    assert (stored(x), archives.last.vectors) == (stored(a), 2 * MANY)


def test_none_go_in_for_personal_entries_without_consent_or_with_the_setting_off(archives, a):
    fill(a, about="me", scope="me")
    archives.flush(a)
    a.settings.set("archive_vectors", False)
    fill(a)
    archives.flush(a)

    assert parts(archives) == set()


def test_what_one_member_has_written_no_other_writes_again(archives, a):
    fill(a)
    b, _ = joined(archives, "b", a)
    before = parts(archives)

    archives.flush(b, a)
    assert parts(archives) == before

    fill(b, about="late")
    archives.flush(b, a)
    assert (len(parts(archives)), stored(a)) == (2, stored(b))


def test_an_edited_or_forgotten_entry_gets_none(archives, a):
    edited, forgotten, *_ = fill(a)
    archives.flush(a)
    a.edit(edited.id, "Something else")
    a.forget(forgotten.id)

    b, _ = joined(archives, "b", a)

    assert (len(stored(b)), b.status().unembedded) == (MANY - 2, 1)


def test_a_writer_that_fails_is_passed_over_and_its_entries_are_written_again(homes, archives):
    fill(a := homes.open("a", embedder=Cheap(MODEL, reversed_vector)))
    b, _ = joined(archives, "b", a)
    assert (stored(b), exchange_of(b).is_refused(device_of(a))) == ({}, True)

    b.update_views()
    archives.flush(b)
    c, _ = joined(archives, "c", b)

    assert stored(c) == stored(b)


def test_a_removed_devices_parts_are_replaced_by_a_members(archives, a):
    b, _ = joined(archives, "b", a)
    fill(b)
    archives.flush(b, a)
    theirs = parts(archives)

    a.network.remove("b")
    archives.flush(a)

    assert len(parts(archives) - theirs) == len(parts(archives)) == 1


def test_small_parts_are_merged_and_those_of_forgotten_entries_deleted(archives, a, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SMALL_BLOBS", 1)
    for about in ("one", "two", "three"):
        fill(a, about=about)
        archives.flush(a)
    [merged] = parts(archives)

    a.forget(*(entry.id for entry in a.list()))
    fill(a, about="four")
    archives.flush(a)

    assert len(parts(archives) - {merged}) == len(parts(archives)) == 1


def test_a_lost_part_is_written_again_for_a_joiner_and_a_damaged_one_is_passed_over(archives, a):
    fill(a)
    archives.flush(a)
    (archives.storage.root / parts(archives).pop()).unlink()

    b, _ = joined(archives, "b", a)
    assert stored(b) == stored(a)

    (archives.storage.root / parts(archives).pop()).write_bytes(b"cut short")
    x = archives.restored("x", a.network.recovery_key(), embedder=Cheap())
    assert (archives.last.problems, x.status().unembedded) == ([], MANY)


def test_a_storage_that_takes_no_vectors_still_takes_the_entries(archives, storage, a):
    def refuse(verb, name):
        if verb == "put" and name.startswith("vectors-"):
            raise ArchiveError("the storage is full")

    storage.before = refuse
    fill(a)

    b, _ = joined(archives, "b", a)

    assert (len(b.list()), stored(b)) == (MANY, {})


def test_a_snapshots_vectors_go_through_the_same_check(homes, archives):
    fill(a := homes.open("a", embedder=Cheap(MODEL, reversed_vector)), 3)
    assert archives.of(a).snapshot(vectors=True).vectors == 3

    x = archives.restored("x", a.network.recovery_key(), embedder=Cheap())

    assert (archives.last.vectors, stored(x)) == (0, {})
