"""A folder as a storage, so also a shared or synced drive.

Only `create` makes the root, so a drive that is away is an error and never an empty archive.
Others can write there: links are not followed, and files that are not objects are passed over.
"""

import errno
import math
import os
import re
import stat
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from lorelog.base import system
from lorelog.errors import ArchiveError
from lorelog_replication.storages import objects
from lorelog_replication.storages.bounded import BoundedStorage
from lorelog_replication.storages.retry import (
    DEFAULT_RETRY_POLICY,
    RetryPolicy,
    StorageCall,
    TransientError,
)
from lorelog_replication.storages.storage import Traits

DRAFT_LIFETIME_SECONDS = 24 * 3600  # An older draft was left by a crash.
_DRAFT = re.compile(r"\..+\.[0-9a-f]{16}\.tmp")
# What other programs leave under names that an object could have.
_LITTER = re.compile(r"desktop\.ini|thumbs\.db|.*\.(sync-conflict-.*|tmp|part|partial)")
_SYNCED = re.compile(r"/(Dropbox|OneDrive|Google ?Drive|Nextcloud|CloudStorage|Mobile Documents)\b")


class FolderStorage(BoundedStorage):
    def __init__(
        self, root: str | os.PathLike[str], retry_policy: RetryPolicy = DEFAULT_RETRY_POLICY
    ) -> None:
        # Unlike Path's, these tidy `..` away, keep links, and accept an unknown `~user`.
        self.root = Path(os.path.abspath(os.path.expanduser(root)))  # noqa: PTH100, PTH111
        super().__init__(str(self.root), retry_policy)
        kept = "the service that syncs this folder may keep deleted files in its trash or history"
        self.traits = Traits(may_remain=kept if _SYNCED.search(self.name) else None)

    def create(self) -> None:
        """Make the root, but not its parent, whose absence may mean that a drive is away."""
        with self._explained():
            if not self.root.parent.is_dir():
                raise _away(self.root.parent)
            self.root.mkdir(exist_ok=True)

    def drop_drafts(self, folder: str) -> None:
        """Remove unfinished files of any age. A writer who is still at work starts again."""
        objects.check_folder(folder)
        self._call().run(lambda _: self._scan(folder, drafts_until=math.inf))

    def files(self, folder: str) -> list[str]:
        """The paths, from the root, of all files in a folder and in copies of that folder.

        A service that syncs the root makes such copies, and renames files, when it sees a conflict.
        """
        objects.check_folder(folder)
        return self._call().run(lambda _: self._walk(folder))

    def read_file(self, path: str) -> bytes:
        return self._call().run(lambda call: self._read(call, *path.rsplit("/", 1)))

    def move_file(self, path: str, name: str) -> None:
        """Make it the object by that name, which it replaces if there is one."""
        objects.check_name(name)
        self._call().run(lambda _: self._move(*path.rsplit("/", 1), *name.split("/")))

    def _walk(self, folder: str) -> list[str]:
        with self._explained():
            tops = [top for top in self.root.iterdir() if folder in top.name.lower()]
            return sorted(
                str(Path(inside, leaf).relative_to(self.root))
                for top in tops
                if not top.is_symlink()
                for inside, _, leaves in os.walk(top)
                for leaf in leaves
                if not _DRAFT.fullmatch(leaf)
            )

    def _move(self, folder: str, leaf: str, new_folder: str, new_leaf: str) -> None:
        with (
            self._explained(),
            self._opened(folder) as source,
            self._opened(new_folder, make=True) as target,
        ):
            os.replace(leaf, new_leaf, src_dir_fd=source, dst_dir_fd=target)
            system.make_durable(target)

    def _put(self, call: StorageCall, name: str, data: bytes) -> None:
        call.retried(lambda: self._write(name, data))

    def _write(self, name: str, data: bytes) -> None:
        folder, leaf = name.split("/")
        draft = f".{leaf}.{os.urandom(8).hex()}.tmp"
        with self._explained(), self._opened(folder, make=True) as inside:
            try:
                flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
                with os.fdopen(os.open(draft, flags, 0o666, dir_fd=inside), "wb") as file:
                    _share_like(inside, file.fileno(), 0o644)
                    file.write(data)
                    file.flush()
                    system.make_durable(file.fileno())
                os.replace(draft, leaf, src_dir_fd=inside, dst_dir_fd=inside)
            except FileNotFoundError:
                raise TransientError(f"{name} was removed as it was written; try again") from None
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(draft, dir_fd=inside)
            system.make_durable(inside)

    def _get(self, call: StorageCall, name: str) -> bytes:
        return self._read(call, *name.split("/"))

    def _read(self, call: StorageCall, folder: str, leaf: str) -> bytes:
        name = f"{folder}/{leaf}"
        with self._explained(), suppress(FileNotFoundError), self._opened(folder) as inside:
            status = os.stat(leaf, dir_fd=inside, follow_symlinks=False)
            if stat.S_ISREG(status.st_mode):
                objects.check_size(name, status.st_size)
                call.allow_for(status.st_size)
                flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
                with os.fdopen(os.open(leaf, flags, dir_fd=inside), "rb") as file:
                    return file.read(status.st_size)
        raise objects.missing(name, self.name)

    def _delete(self, call: StorageCall, name: str) -> None:
        folder, leaf = name.split("/")
        with self._explained(), suppress(FileNotFoundError), self._opened(folder) as inside:
            os.unlink(leaf, dir_fd=inside)
            system.make_durable(inside)

    def _list(self, call: StorageCall, folder: str) -> dict[str, int]:
        return self._scan(folder, drafts_until=time.time() - DRAFT_LIFETIME_SECONDS)

    def _scan(self, folder: str, *, drafts_until: float) -> dict[str, int]:
        """The objects' sizes. Drafts that were written before that time are removed."""
        sizes = {}
        with (
            self._explained(),
            suppress(FileNotFoundError),
            self._opened(folder) as inside,
            os.scandir(inside) as files,
        ):
            for file in files:
                if _DRAFT.fullmatch(file.name):
                    with suppress(OSError):  # One who may only read can still list.
                        if file.stat().st_mtime < drafts_until:
                            os.unlink(file.name, dir_fd=inside)
                elif _is_object(file):
                    with suppress(FileNotFoundError):  # Another device has just deleted it.
                        sizes[f"{folder}/{file.name}"] = file.stat().st_size
        return sizes

    @contextmanager
    def _opened(self, folder: str, *, make: bool = False) -> Iterator[int]:
        with ExitStack() as stack:
            try:
                root = os.open(self.root, os.O_RDONLY | os.O_DIRECTORY)
            except FileNotFoundError:
                raise _away(self.root) from None
            stack.callback(os.close, root)
            made = False
            if make:
                with suppress(FileExistsError):
                    os.mkdir(folder, dir_fd=root)
                    made = True
            inside = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=root)
            stack.callback(os.close, inside)
            if made:
                _share_like(root, inside, 0o7777)
                system.make_durable(root)
            yield inside

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            match error.errno:
                case errno.ENOSPC | errno.EDQUOT | errno.EFBIG:
                    advice = "free some space there"
                case errno.EACCES | errno.EPERM | errno.EROFS:
                    advice = "give your user the right to read and write there"
                case errno.ENOTDIR | errno.ELOOP | errno.EEXIST:
                    advice = "move away the file or link that stands where a folder belongs"
                case _:
                    advice = "check the drive"
            raise ArchiveError(f"cannot use {self.root}: {error.strerror}; {advice}") from error


def _away(folder: Path) -> ArchiveError:
    return ArchiveError(f"there is no folder {folder}; check the path, or connect its drive")


def _is_object(file: os.DirEntry[str]) -> bool:
    named_so = objects.is_part(file.name) and not _LITTER.fullmatch(file.name)
    return named_so and file.is_file(follow_symlinks=False)


def _share_like(parent: int, child: int, mask: int) -> None:
    """Whoever may use a folder may use what is in it, whatever this user's umask."""
    with suppress(OSError):  # Some drives have no modes.
        os.fchmod(child, os.fstat(parent).st_mode & mask)
