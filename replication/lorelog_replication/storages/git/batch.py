"""Reads of one commit, and changes that replace it in one push."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

from lorelog.base.backoff import backoff_seconds
from lorelog.errors import ArchiveError
from lorelog_replication.storages import objects
from lorelog_replication.storages.git.local_copy import REF, Commit, DamagedCopyError, LocalCopy
from lorelog_replication.storages.git.remote import Remote
from lorelog_replication.storages.retry import RetryPolicy, StorageCall, TransientError
from lorelog_replication.storages.storage import OvertakenError, Traits, Whereabouts

_FIRST_PAUSE_SECONDS = 0.05  # after losing a race, so that the losers do not meet again
_MOST_DOUBLINGS = 5


class GitBatch:
    """A `Batch`. Its maker holds the lock on the local copy."""

    def __init__(
        self, name: str, traits: Traits, copy: LocalCopy, remote: Remote, policy: RetryPolicy
    ) -> None:
        self.name, self.traits = name, traits
        self._copy, self._remote, self._policy = copy, remote, policy
        self._changes: dict[str, str | None] = {}  # git's id for a name, or None to delete it
        self._guarded: str | None = None
        self._read: set[str] = set()  # since `guard`
        self._needs_ref = False  # even if it would hold no object
        self._base = Commit()
        with suppress(DamagedCopyError), self._mending():
            self._base = copy.commit(copy.notes.tip)

    def start(self) -> None:
        self._changes, self._guarded = {}, None
        if not self._copy.notes.tip:  # The copy has been emptied.
            self._base = Commit()
        call = self._call()
        with self._mending():
            call.retried(lambda: self._fetch(call))

    def has_lost_objects(self) -> str | None:
        if not self._copy.notes.was_set_back:
            return None
        self._copy.note(was_set_back=False)
        return f"{self.name} has dropped or rewritten {REF}, so members put back what they hold"

    def put(self, name: str, data: bytes) -> None:
        objects.check_name(name)
        objects.check_size(name, len(data))
        with self._mending():
            self._changes[name] = self._copy.write(data)

    def get(self, name: str) -> bytes:
        objects.check_name(name)
        if not (id := self._changes.get(name, self._base.files.get(name))):
            raise objects.missing(name, self.name)
        if name not in self._changes:
            self._read.add(name)
        with self._mending():
            objects.check_size(name, self._copy.size_of(id))
            return self._copy.read(id)

    def delete(self, name: str) -> None:
        objects.check_name(name)
        self._changes[name] = None

    def list(self, folder: str) -> dict[str, int]:
        objects.check_folder(folder)
        inside = ((n, id) for n, id in self._files().items() if n.startswith(f"{folder}/"))
        with self._mending():
            return {name: self._copy.size_of(id) for name, id in inside}

    def whereabouts(self, name: str) -> Whereabouts:
        objects.check_name(name)
        return Whereabouts()

    def guard(self, prefix: str) -> None:
        self._guarded, self._read = prefix, set()

    def send(self) -> None:
        call = self._call()
        with self._mending():
            for races in count():
                if call.retried(lambda: self._push(call)):
                    break
                doublings = min(races, _MOST_DOUBLINGS)
                time.sleep(backoff_seconds(doublings, _FIRST_PAUSE_SECONDS, jitter=random.uniform))
                call.retried(lambda: self._fetch(call))
        self._changes, self._guarded = {}, None

    def create(self) -> None:
        if self._base.id:
            self.try_pushing()
        else:
            self._needs_ref = True

    def try_pushing(self) -> None:
        self._remote.try_pushing(self._call())

    def close(self) -> None:
        self._copy.keep_only(self._base.parts)

    def _push(self, call: StorageCall) -> bool:
        """Returns False if another writer came first."""
        base, files, guarded = self._base, self._files(), self._guarded
        if self._changes and guarded is not None:
            gone = self._read - base.files.keys()
            if any(name.startswith(guarded) for name in gone) or self._copy.notes.was_set_back:
                raise OvertakenError(f"others keep changing {self.name}; try again")
        if files == base.files and (base.id or not self._needs_ref):
            return True
        new = self._copy.write_commit(files, base.number + 1)
        try:
            self._remote.push(call, base, new)
        except OvertakenError:
            raise
        except ArchiveError:
            # Hosts word a lost race in many ways, and an answer may be lost, so the ref decides.
            with suppress(TransientError):
                self._fetch(call)
            if self._base.id == base.id:
                raise
            return self._base.id == new.id
        self._take(new)
        self._confirm(call, new)
        return True

    def _confirm(self, call: StorageCall, pushed: Commit) -> None:
        """A host may accept a push and not keep it. If it cannot be asked, its word stands."""
        was_set_back = self._copy.notes.was_set_back
        with suppress(TransientError):
            self._fetch(call)
        if self._base.id != pushed.id and self._base.number <= pushed.number:
            self._copy.note(was_set_back=was_set_back)
            raise ArchiveError(
                f"{self.name} accepted the push but did not keep {REF}; "
                "use a remote that keeps such refs, or another storage"
            )

    def _fetch(self, call: StorageCall) -> None:
        base, found = self._base, self._remote.fetch(call, self._base)
        if base.number and found.id != base.id and found.number <= base.number:
            self._copy.note(was_set_back=True)
        self._take(found)

    def _take(self, commit: Commit) -> None:
        self._base = commit
        self._copy.note(tip=commit.id)

    def _files(self) -> dict[str, str]:
        return {name: id for name, id in {**self._base.files, **self._changes}.items() if id}

    def _call(self) -> StorageCall:
        return StorageCall(self.name, self._policy)

    @contextmanager
    def _mending(self) -> Iterator[None]:
        """A damaged copy is emptied, so that the next `start` fetches all of it."""
        try:
            yield
        except OSError as error:
            raise unusable(error) from error
        except DamagedCopyError:
            self._copy.empty()
            raise


def unusable(error: OSError) -> ArchiveError:
    return ArchiveError(
        f"cannot use the local copy of the git storage: {error.strerror}; check the home's disk"
    )
