import os
import resource

import pytest

from lorelog.errors import ArchiveError
from lorelog_replication.storages import MissingError
from lorelog_replication.storages.folder import FolderStorage
from tests.storages import HASTY


@pytest.fixture
def storage(tmp_path):
    storage = FolderStorage(tmp_path / "archive")
    storage.create()
    storage.put("blobs/a", b"kept")
    return storage


def test_a_drive_that_is_away_is_an_error_and_nothing_takes_its_place(tmp_path):
    away = FolderStorage(tmp_path / "drive" / "archive")
    uses = [away.get, away.delete, lambda name: away.put(name, b""), lambda _: away.list("blobs")]

    for use in [*uses, lambda _: away.create()]:
        with pytest.raises(ArchiveError, match="connect its drive") as failure:
            use("blobs/a")
        assert not isinstance(failure.value, MissingError)
    assert list(tmp_path.iterdir()) == []


def test_what_sync_programs_and_people_leave_there_is_passed_over(storage):
    litter = [
        ".DS_Store",
        "desktop.ini",
        "a (conflicted copy)",
        "a 2",
        "a.sync-conflict-1",
        "a.tmp",
    ]
    for name in litter:
        (storage.root / "blobs" / name).write_text("litter")
    (storage.root / "blobs" / "old").mkdir()

    assert storage.list("blobs") == {"blobs/a": 4}


def test_links_are_not_followed_and_a_pipe_is_not_waited_for(storage, tmp_path):
    (tmp_path / "private").write_text("mine")
    (storage.root / "blobs" / "link").symlink_to(tmp_path / "private")
    (storage.root / "heads").symlink_to(tmp_path)
    os.mkfifo(storage.root / "blobs" / "pipe")

    assert storage.list("blobs") == {"blobs/a": 4}
    for name in ["blobs/link", "blobs/pipe"]:
        with pytest.raises(MissingError):
            storage.get(name)
    with pytest.raises(ArchiveError, match="link that stands where a folder belongs"):
        storage.delete("heads/private")
    assert (tmp_path / "private").exists()


def test_a_groups_folder_stays_open_to_the_group_whatever_the_umask(storage):
    storage.root.chmod(0o770)
    umask = os.umask(0o077)
    try:
        storage.put("heads/a", b"")
    finally:
        os.umask(umask)

    assert (storage.root / "heads").stat().st_mode & 0o777 == 0o770
    assert (storage.root / "heads" / "a").stat().st_mode & 0o777 == 0o640


def test_a_write_that_fails_halfway_leaves_nothing(storage):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, before[1]))
    try:
        with pytest.raises(ArchiveError, match="free some space"):
            storage.put("blobs/b", bytes(200_000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)

    assert [path.name for path in (storage.root / "blobs").iterdir()] == ["a"]


def test_a_draft_left_by_a_crash_is_removed_and_one_being_written_is_not(storage):
    abandoned, current = (storage.root / "blobs" / f".b.{digit * 16}.tmp" for digit in "01")
    abandoned.touch()
    current.touch()
    os.utime(abandoned, (0, 0))

    assert storage.list("blobs") == {"blobs/a": 4}
    assert current.exists() and not abandoned.exists()


def test_a_writer_whose_draft_is_dropped_starts_again(storage, monkeypatch):
    def interrupt(_descriptor, fsync=os.fsync):
        monkeypatch.setattr(os, "fsync", fsync)
        storage.drop_drafts("blobs")

    monkeypatch.setattr(os, "fsync", interrupt)
    FolderStorage(storage.root, HASTY).put("blobs/b", b"whole")

    assert storage.list("blobs") == {"blobs/a": 4, "blobs/b": 5}


def test_a_synced_folder_says_that_deleted_files_may_remain(storage, tmp_path):
    assert storage.traits.may_remain is None
    assert "trash" in FolderStorage(tmp_path / "Dropbox (Team)" / "archive").traits.may_remain
