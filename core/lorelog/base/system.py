"""What is particular to the operating system. This is the POSIX version, for Linux and macOS."""

import ctypes
import errno
import fcntl
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lorelog.errors import StoreError

_HERE = -100  # AT_FDCWD
_SWAP = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS
_UNSUPPORTED = (errno.EINVAL, errno.ENOTSUP, errno.ENOTTY)


def make_private_folder(folder: Path) -> None:
    """It makes no parent, so that late work in a deleted home cannot bring that home back."""
    folder.mkdir(mode=0o700, exist_ok=True)


def close_to_others(folder: Path) -> None:
    status = folder.stat()
    if status.st_mode & 0o077 and status.st_uid == os.getuid() and os.access(folder, os.W_OK):
        folder.chmod(status.st_mode & 0o700)


def write_private_file(path: Path, content: bytes) -> None:
    """Replace `path` durably and all at once, with a file that only its user can read."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
            file.flush()
            make_durable(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    with _descriptor(path.parent, os.O_RDONLY) as folder:
        make_durable(folder)


def make_durable(descriptor: int) -> None:
    """Wait until what was written to an open file or folder would survive a loss of power."""
    if sys.platform == "darwin":
        # There `fsync` leaves the data in the drive's own cache. It is still the best on offer
        # for network drives, which refuse the full request.
        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
        else:
            return
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some network drives cannot sync a folder at all.
        if error.errno not in _UNSUPPORTED or not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise


def trade_places(new: Path, place: Path) -> None:
    """Put `new` at `place` in one instant. What was there, if anything, is then at `new`."""
    libc, one, other = ctypes.CDLL(None), os.fsencode(new), os.fsencode(place)
    if sys.platform == "darwin":
        failed = libc.renamex_np(one, other, _SWAP)
    else:
        failed = not hasattr(libc, "renameat2") or libc.renameat2(_HERE, one, _HERE, other, _SWAP)
    if failed:  # Nothing is there, or the file system cannot. This way leaves a moment's gap.
        aside = new.with_name(f"{new.name}0")
        with suppress(FileNotFoundError):
            place.rename(aside)
        with suppress(FileExistsError):  # An editor was quicker, and its save stays.
            os.link(new, place)
        new.unlink()
        with suppress(FileNotFoundError):
            aside.rename(new)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait for and hold a lock on `folder`, which the system frees if the process dies."""
    with _descriptor(folder, os.O_RDONLY) as descriptor:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


@contextmanager
def claimed(path: Path) -> Iterator[bool]:
    """Hold the lock on a file, unless another process does. Yields whether we got it."""
    with _descriptor(path, os.O_RDWR | os.O_CREAT) as descriptor:
        for _ in range(20):  # `is_claimed` takes the lock for an instant.
            if got := _try_lock(descriptor, fcntl.LOCK_EX):
                break
            time.sleep(0.005)
        yield got


def is_claimed(path: Path) -> bool:
    if not path.exists():
        return False
    with _descriptor(path, os.O_RDONLY) as descriptor:
        return not _try_lock(descriptor, fcntl.LOCK_SH)


def open_notifier(path: Path) -> int:
    """Create a named pipe at `path`. The descriptor becomes readable when someone writes to it."""
    # It gets its name only once it is open, so that nobody takes it for abandoned.
    draft = path.with_name(f".{path.name}")
    os.mkfifo(draft, 0o600)
    descriptor = os.open(draft, os.O_RDWR | os.O_NONBLOCK)
    draft.replace(path)
    return descriptor


def wake_notifier(path: Path) -> bool:
    """Wake whoever listens at `path`. False if its listener is gone."""
    try:
        with _descriptor(path, os.O_WRONLY | os.O_NONBLOCK) as notifier, suppress(BlockingIOError):
            os.write(notifier, b"!")  # A full pipe has been written to already.
    except OSError as error:
        return error.errno != errno.ENXIO
    return True


@contextmanager
def explained(home: Path) -> Iterator[None]:
    """Turn the system's complaints about files in `home` into errors that name the next step."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
            raise read_only(home) from error
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise disk_full(home) from error
        raise StoreError(f"cannot use {home}: {error.strerror}; check LORELOG_HOME") from error


def read_only(home: Path) -> StoreError:
    return StoreError(f"{home} is read-only; make it writable or set LORELOG_HOME")


def disk_full(home: Path) -> StoreError:
    return StoreError(f"the disk that holds {home} is full; free some space and try again")


def local_network_advice(error: object) -> str:
    """What to add to the report of a failed connection, if the system may have forbidden it.

    From version 15, macOS gives a program without that permission the error of a missing host.
    """
    if sys.platform == "darwin" and getattr(error, "errno", None) == errno.EHOSTUNREACH:
        return (
            ", or macOS forbids it: allow Python and your terminal under "
            "System Settings > Privacy & Security > Local Network"
        )
    return ""


@contextmanager
def _descriptor(path: Path, flags: int) -> Iterator[int]:
    descriptor = os.open(path, flags, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def return_freed_memory() -> None:
    """The GNU allocator keeps it from the system until it is asked."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
