"""What every storage does alike."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from lorelog import limits
from lorelog.errors import ArchiveError
from lorelog_replication.storages import MissingError, open_storage
from tests.storages import KINDS, empty_storage


@pytest.fixture(params=KINDS)
def storage(request):
    return open_storage(empty_storage(request.param, request))


@pytest.fixture
def elsewhere(storage):
    """The same storage, as another device has it."""
    return open_storage(storage.name)


@pytest.mark.parametrize("size", [0, 1, 262_145, 5 * limits.MIB])
def test_what_one_device_puts_another_lists_and_gets(storage, elsewhere, size):
    data = Random(size).randbytes(size)
    assert elsewhere.list("blobs") == {}

    storage.put("blobs/one.v-1", data)

    assert elsewhere.get("blobs/one.v-1") == data
    assert elsewhere.list("blobs") == {"blobs/one.v-1": size}


def test_folders_and_names_that_begin_alike_stay_apart(storage):
    for name in ["head/a", "head/ab", "heads/a"]:
        storage.put(name, name.encode())

    storage.delete("head/a")

    assert storage.list("head") == {"head/ab": 7}
    assert storage.list("heads") == {"heads/a": 7}


def test_an_object_put_twice_is_gone_after_one_deletion(storage, elsewhere):
    storage.put("blobs/a", b"same")
    elsewhere.put("blobs/a", b"same")

    storage.delete("blobs/a")

    assert elsewhere.list("blobs") == {}
    for device in (storage, elsewhere):
        with pytest.raises(MissingError, match="blobs/a is not in"):
            device.get("blobs/a")


def test_what_another_device_deleted_can_be_put_again(storage, elsewhere):
    storage.put("blobs/a", b"same")
    elsewhere.delete("blobs/a")

    storage.put("blobs/a", b"same")

    assert elsewhere.get("blobs/a") == b"same"


def test_the_same_bytes_under_two_names_are_two_objects(storage):
    storage.put("blobs/a", b"same")
    storage.put("blobs/b", b"same")

    storage.delete("blobs/a")

    assert storage.get("blobs/b") == b"same"


def test_deleting_what_is_not_there_succeeds(storage):
    storage.delete("blobs/never")

    assert storage.list("blobs") == {}
    assert storage.whereabouts("blobs/never").blob_ids == ()


def test_threads_can_share_a_storage(storage, elsewhere):
    def churn(number):
        storage.put("blobs/shared", b"same")
        storage.put(f"blobs/{number}", b"x" * number)
        assert storage.get(f"blobs/{number}") == b"x" * number
        if number % 2:
            storage.delete(f"blobs/{number}")

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(churn, range(16)))

    kept = {f"blobs/{number}": number for number in range(0, 16, 2)}
    assert elsewhere.list("blobs") == {**kept, "blobs/shared": 4}


def test_a_name_that_could_lead_elsewhere_is_refused(storage):
    names = [
        "",
        "a",
        "a/",
        "/a",
        "../a",
        "a/..",
        "a/b/c",
        "A/b",
        "a/b\n",
        "a/b_c",
        "a/" + "b" * 300,
    ]
    uses = [storage.get, storage.delete, storage.whereabouts, lambda name: storage.put(name, b"")]

    for name in names:
        for use in uses:
            with pytest.raises(ArchiveError, match="FOLDER/LEAF"):
                use(name)
    with pytest.raises(ArchiveError, match="lower-case"):
        storage.list("..")


def test_an_object_past_the_limit_is_neither_written_nor_read(storage, monkeypatch):
    data = bytes(limits.MIB + 1)
    storage.put("blobs/large", data)
    monkeypatch.setattr(limits, "MAX_BLOB_BYTES", limits.MIB)

    with pytest.raises(ArchiveError, match="larger than 1 MiB"):
        storage.get("blobs/large")
    with pytest.raises(ArchiveError, match="larger than 1 MiB"):
        storage.put("blobs/another", data)
