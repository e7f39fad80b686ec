"""The copies of a blob that a service makes when it syncs a folder."""

import pytest

from tests.builders import texts

COPIES = [
    "{folder}/{cid} (conflicted copy)",
    "{folder}/{cid} (Ann's conflicted copy 2026-03-01)",  # Dropbox
    "{folder}/{cid} (conflicted copy 2026-03-01 093612)",  # Nextcloud
    "{folder}/{cid}.sync-conflict-20260301-093612-ABCDEFG",  # Syncthing
    "{folder}/{cid}-LAPTOP",  # OneDrive
    "{folder}/{cid}-laptop",
    "{folder}/{cid} 2",  # iCloud
    "{folder}/{cid} (1)",  # Google Drive
    "{folder}/Copy of {cid}",
    "{folder} (1)/{cid}",
    "{folder} (Selective Sync Conflict)/{cid} 2",
]


@pytest.fixture
def archived(memory, archives, storage):
    """An entry to forget, the bytes of its blob, and a way to name copies of that."""
    doomed, _ = memory.remember_many({"text": t, "scope": "team"} for t in ("wombat", "numbat"))
    archives.flush(memory)
    (name,) = archives.blobs(memory)

    def path_of(pattern):
        path = storage.root / pattern.format(folder=name.split("/")[0], cid=name.split("/")[1])
        path.parent.mkdir(exist_ok=True)
        return path

    return doomed, storage.get(name), path_of


def test_a_forget_erases_every_whole_copy(memory, archives, storage, archived):
    doomed, data, path_of = archived
    for pattern in COPIES:
        path_of(pattern).write_bytes(data)
    (notes := path_of("{folder}/my notes.txt")).write_text("someone's file")

    memory.forget(doomed.id)

    assert archives.of(memory).confirm_forgets() == (True, None)
    assert [name for name in archives.objects() if (storage.root / name).read_bytes() == data] == []
    assert notes.exists()


def test_a_copy_that_arrives_after_the_forget_is_erased_by_the_next_flush(
    memory, archives, archived
):
    doomed, data, path_of = archived
    memory.forget(doomed.id)
    archives.flush(memory)

    (copy := path_of(COPIES[0])).write_bytes(data)
    archives.flush(memory)

    assert (copy.exists(), b"wombat" in archives.bodies(memory)) == (False, False)


def test_a_blob_that_exists_only_as_a_copy_is_restored(memory, archives, archived):
    _, _, path_of = archived
    path_of("{folder}/{cid}").rename(path_of(COPIES[1]))

    assert texts(archives.restored("x", memory.network.recovery_key())) == ["numbat", "wombat"]


@pytest.mark.parametrize(
    ("pattern", "length"),
    [(COPIES[0], -1), ("{folder}/backup", None), ("{folder}/.{cid}.icloud", 0)],
)
def test_a_copy_that_cannot_be_erased_is_named_and_the_forget_is_not_confirmed(
    memory, archives, archived, pattern, length
):
    doomed, data, path_of = archived
    (copy := path_of(pattern)).write_bytes(data[:length])

    memory.forget(doomed.id)

    is_done, reason = archives.of(memory).confirm_forgets()
    assert not is_done and str(copy) in reason
    assert archives.of(memory).verify().problems == [reason]
    copy.unlink()
    assert archives.of(memory).confirm_forgets() == (True, None)


def test_a_damaged_copy_of_another_blob_does_not_hold_up_a_forget(memory, archives, archived):
    _, data, path_of = archived
    path_of(COPIES[0]).write_bytes(data[:-1])
    doomed = memory.remember("bilby", scope="team")
    archives.flush(memory)

    memory.forget(doomed.id)

    assert archives.of(memory).confirm_forgets() == (True, None)
