"""No test can cut the power, so these check which request reaches the system."""

import errno
import fcntl
import os
import stat
import sys

import pytest

from lorelog.base import system

F_FULLFSYNC = 51  # in macOS's <sys/fcntl.h>


@pytest.fixture
def requests(monkeypatch):
    """Pretend to be macOS. Gives each request, and whether it was about a folder."""
    made = []

    def note(request, descriptor):
        made.append((request, stat.S_ISDIR(os.fstat(descriptor).st_mode)))

    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", F_FULLFSYNC, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda descriptor, request: note(request, descriptor))
    monkeypatch.setattr(os, "fsync", lambda descriptor: note("fsync", descriptor))
    return made


def failing(code):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    return fail


def test_on_macos_a_file_and_its_folder_are_flushed_past_the_drives_cache(requests, tmp_path):
    system.write_private_file(tmp_path / "key", b"whole")

    assert requests == [(F_FULLFSYNC, False), (F_FULLFSYNC, True)]


def test_a_network_drive_on_macos_gets_a_plain_fsync(requests, tmp_path, monkeypatch):
    monkeypatch.setattr(fcntl, "fcntl", failing(errno.ENOTSUP))

    system.write_private_file(tmp_path / "key", b"whole")

    assert requests == [("fsync", False), ("fsync", True)]


def test_a_failing_drive_is_not_taken_for_a_network_drive(requests, tmp_path, monkeypatch):
    monkeypatch.setattr(fcntl, "fcntl", failing(errno.EIO))

    with pytest.raises(OSError, match="Input/output"):
        system.write_private_file(tmp_path / "key", b"whole")

    assert not requests and not (tmp_path / "key").exists()


def test_only_a_folder_may_refuse_to_be_flushed(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(os, "fsync", failing(errno.EINVAL))
    folder = os.open(tmp_path, os.O_RDONLY)

    system.make_durable(folder)
    os.close(folder)
    with pytest.raises(OSError, match="Invalid"):
        system.write_private_file(tmp_path / "key", b"whole")
