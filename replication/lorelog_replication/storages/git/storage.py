"""An archive in one ref of a git remote, outside its branches and tags.

The ref points at a commit with no parent, so a deleted object is in no history. A writer replaces
that commit only if it is still the one that the writer built on, and otherwise builds on the newer.
"""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from lorelog import limits
from lorelog.base import system
from lorelog.base.git import top_of
from lorelog_replication.storages import objects
from lorelog_replication.storages.git import address, program
from lorelog_replication.storages.git.batch import GitBatch, unusable
from lorelog_replication.storages.git.local_copy import LocalCopy
from lorelog_replication.storages.git.remote import Remote
from lorelog_replication.storages.retry import DEFAULT_RETRY_POLICY, RetryPolicy
from lorelog_replication.storages.storage import MissingError, OvertakenError, Traits, Whereabouts

_MAY_REMAIN = (
    "the git host may keep the old encrypted blobs until it collects garbage, "
    "and for longer in its backups and mirrors"
)


class GitStorage:
    """`spec` is `git+URL`, or `git` for the remote of the current folder's repository.

    The local copy is kept inside `cache`, or else in a temporary folder while this object lives.
    """

    def __init__(
        self,
        spec: str,
        retry_policy: RetryPolicy = DEFAULT_RETRY_POLICY,
        cache: Path | None = None,
    ) -> None:
        self._here: Path | None = None
        with suppress(FileNotFoundError):  # The current folder may have been deleted.
            self._here = Path(top) if (top := top_of(".")) else None
        _, plus, url = spec.partition("+")
        self._url = address.checked(url) if plus else address.remote_of(self._here)
        self._retry_policy, self._cache = retry_policy, cache
        self.name = f"git+{self._url}"
        self.traits = Traits(may_remain=_MAY_REMAIN)

    @contextmanager
    def batch(self) -> Iterator[GitBatch]:
        with ExitStack() as stack:
            try:
                system.make_private_folder(self._folder.parent)
                system.make_private_folder(self._folder)
                stack.enter_context(system.locked(self._folder))
                copy = LocalCopy(self._folder)
                remote = Remote(self._url, copy, *self._access(copy))
            except OSError as error:
                raise unusable(error) from error
            batch = GitBatch(self.name, self.traits, copy, remote, self._retry_policy)
            stack.callback(batch.close)
            yield batch

    def put(self, name: str, data: bytes) -> None:
        objects.check_name(name)
        objects.check_size(name, len(data))
        self._alone(lambda batch: batch.put(name, data))

    def get(self, name: str) -> bytes:
        """An object never changes, so one that the last contact found needs no request."""
        with suppress(MissingError, OvertakenError), self.batch() as batch:
            return batch.get(name)
        return self._alone(lambda batch: batch.get(name))

    def delete(self, name: str) -> None:
        objects.check_name(name)
        self._alone(lambda batch: batch.delete(name))

    def list(self, folder: str) -> dict[str, int]:
        objects.check_folder(folder)
        return self._alone(lambda batch: batch.list(folder))

    def whereabouts(self, name: str) -> Whereabouts:
        objects.check_name(name)
        return Whereabouts()

    def create(self) -> None:
        """Raises unless the host takes and keeps our pushes. It makes the ref if there is none."""
        self._alone(GitBatch.create)

    def name_here(self) -> str:
        """Its name by the URL that the current folder's clone uses for the same repository."""
        return f"git+{address.as_cloned(self._here, self._url)}"

    def check_access(self) -> None:
        """Raises unless git may fetch and push without asking anybody."""
        self._alone(GitBatch.try_pushing)

    def _alone[T](self, work: Callable[[GitBatch], T]) -> T:
        def attempt() -> T:
            with self.batch() as batch:
                batch.start()
                outcome = work(batch)
                batch.send()
                return outcome

        for _ in range(limits.MAX_PULL_ROUNDS - 1):
            with suppress(OvertakenError):
                return attempt()
        return attempt()

    def _access(self, copy: LocalCopy) -> tuple[Path, Sequence[program.Setting]]:
        """The folder to run git in, and the settings of a project that has this remote."""
        known = Path(copy.notes.project) if copy.notes.project else None
        for project in dict.fromkeys((self._here, known)):
            if project and project.is_dir():
                settings = address.access_in(project, self._url)
                if settings is not None:
                    if settings or not (known and known.is_dir()):
                        copy.note(project=str(project))
                    if settings or project == known:
                        return project, settings
        return copy.folder, []

    @cached_property
    def _folder(self) -> Path:
        cache = self._cache
        if cache is None:
            cache = Path(tempfile.mkdtemp(prefix="lorelog-git-"))
            weakref.finalize(self, shutil.rmtree, cache, ignore_errors=True)
        return cache.absolute() / sha256(self._url.encode()).hexdigest()[:16]
