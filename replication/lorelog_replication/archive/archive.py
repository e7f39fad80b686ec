"""`Archive`: the front. Its calls block, and may come from any thread or process of a home."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Self

from lorelog import ArchiveError, Entry, Memory, NotAllowedError, StoreError, limits
from lorelog.base.home import Home
from lorelog.memory.internals import store_of
from lorelog_replication.archive import comparison, queries, snapshots
from lorelog_replication.archive.archive_pass import ArchivePass
from lorelog_replication.archive.base import CACHE, ArchiveBase
from lorelog_replication.archive.object_layout import HEADS
from lorelog_replication.archive.offline_invites import InviteResponder
from lorelog_replication.archive.puller import Progress
from lorelog_replication.archive.reports import ArchiveStatus, Location, Report, SnapshotReport
from lorelog_replication.archive.schedule import Step, next_step, pace_of
from lorelog_replication.protocol.invites import Code, Invites
from lorelog_replication.storages import Storage, open_storage
from lorelog_replication.storages.folder import FolderStorage
from lorelog_replication.storages.registry import name_here
from lorelog_replication.storages.storage import Batching

StorageSpec = str | os.PathLike[str] | Storage

_NONE = "there is no archive; `lorelog archive add STORAGE` starts one"


class Archive(ArchiveBase):
    """A memory's logs, encrypted on a storage: a backup, and a way for devices to sync."""

    @classmethod
    def open(
        cls, memory: Memory, storage: StorageSpec | None = None, *, include_me: bool | None = None
    ) -> Self:
        """The home's archive, or the one on `storage`. Personal entries go in with consent only."""
        store_of(memory).require_member()
        settings = memory.settings.read()
        if storage is None and not settings.archive:
            raise ArchiveError(_NONE)
        opened = open_storage(settings.archive if storage is None else storage, memory.home / CACHE)
        if storage == "git" and name_here(settings.archive) == opened.name:
            opened = open_storage(settings.archive, memory.home / CACHE)  # by its other URL
        if include_me is None:
            include_me = settings.archive_personal == opened.name
        if include_me and Home(memory.home).first:
            raise NotAllowedError("personal entries go only into the first team's archive")
        return cls(memory, opened, include_me=include_me)

    def close(self) -> None:
        """Close its database. The memory stays open."""
        self.state.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add(self) -> None:
        """Make this the home's archive, once its storage has answered. Git must take a push."""
        self.check_is_only_one()
        try:
            if isinstance(self.storage, FolderStorage | Batching):
                self.storage.create()
            self.layout.list(HEADS)
        except ArchiveError:
            self.clear_cache(self.memory)
            raise
        self.adopt()

    def check_access(self) -> None:
        """Raises unless a git storage lets this process fetch and push. It changes nothing."""
        from lorelog_replication.storages.git import GitStorage

        if isinstance(self.storage, GitStorage):
            self.storage.check_access()

    def check_is_only_one(self) -> None:
        """Raises `NotAllowedError` if the home has another archive."""
        present = self.replica.settings.read().archive
        if present and open_storage(present).name != self.storage.name:
            raise NotAllowedError(
                f"this computer archives to {present} already; "
                "use that, or run `lorelog archive remove` first"
            )

    @staticmethod
    def remove(memory: Memory) -> str:
        """Stop using the home's archive, whose name it returns. What is on the storage stays."""
        settings = memory.settings
        if not (name := settings.read().archive):
            raise ArchiveError(_NONE)
        settings.set("archive", None)
        settings.set("archive_personal", None)
        shutil.rmtree(memory.home / CACHE, ignore_errors=True)  # No forget would reach it.
        return name

    @staticmethod
    def clear_cache(memory: Memory) -> None:
        """Delete the local copy of a storage that was tried, and did not become the archive."""
        if not memory.settings.read().archive:
            shutil.rmtree(memory.home / CACHE, ignore_errors=True)

    def pull(self, progress: Progress | None = None) -> Report:
        """Take in what other devices have flushed."""
        with self.lock():
            return self.archive_pass(Step.PULL, progress=progress, with_vectors=True)

    def flush(self, progress: Progress | None = None) -> Report:
        """Pull, write all that the archive lacks, and rewrite what holds forgotten text."""
        with self.lock():
            return self.archive_pass(Step.THOROUGH, progress=progress, with_vectors=True)

    def sync(self) -> Report:
        """As `flush`, but it relies on the heads, and so lists no blobs when nothing is new."""
        with self.lock():
            return self.archive_pass(Step.SYNC, with_vectors=True)

    def confirm_forgets(self) -> tuple[bool, str | None]:
        """Returns whether what was forgotten is gone, and why not or what may remain.

        It takes a thorough pass, since no head tells of a blob whose writer was cut off.
        """
        with self.lock():
            found = self.archive_pass(Step.THOROUGH).problems
        return queries.erasure(self, found)

    def verify(self, progress: Progress | None = None) -> Report:
        """Read every blob, and the newest snapshot. The next flush mends what it can."""
        with self.lock():
            report = self.archive_pass(Step.PULL, progress=progress, reread=True)
            found = [*report.problems, *queries.faults(self), *snapshots.check(self)]
            return replace(report, problems=list(dict.fromkeys(found)))

    def snapshot(
        self, *, vectors: bool = False, progress: Progress | None = None
    ) -> SnapshotReport:
        """Flush and compact, and name all that this person has archived by one CID."""
        if vectors and (failure := self.memory.update_views(progress)):
            raise ArchiveError(f"there are no vectors to keep: {failure}")
        with self.lock():
            found = self.archive_pass(Step.THOROUGH, most_small=1).problems
            with self.batched() as work, work.sending():
                return snapshots.make(work, found, with_vectors=vectors)

    def tend(self, *, polls: bool = True) -> float | None:
        """Flush or poll if that is due. Returns the seconds until there may be more to do.

        Without `polls` it serves a command that has just written, and so never waits for the lock.
        """
        if not polls and self.state.is_busy:
            return None
        with self.state.lock(self.storage.name):
            due = self._due(polls)
            if due and due[1] == 0:
                with self._noting_failure(by_command=not polls):
                    self.archive_pass(due[0], with_vectors=polls)
                if polls:
                    self.state.note(scheduler_failure="")
                due = self._due(polls)
        return due and due[1]

    def invite(self, *, device: bool = False) -> str:
        """A code that joins through the storage. Any later sync here lets the joiner in."""
        with self.lock():
            return str(InviteResponder(self).invite(device=device))

    def wait_for_joiner(self, code: str) -> str:
        """Keep the archive current until an invite has been used. Returns the new device's name."""
        secret = Code.parse(code).secret
        while True:
            seconds = self.tend()
            with self.replica.db.read():
                invites = Invites(self.replica)
                invite, access = invites.find(secret), self.replica.access()
                if invite.used_by and not self.state.notes.failure:
                    return access.display_names(invite.used_by)[1]
                invites.usable(secret, invite.used_by or b"")
            time.sleep(min(seconds or 0, limits.INVITE_POLL_SECONDS))

    def status(self) -> ArchiveStatus:
        """What is archived and what is pending. It makes no request."""
        return queries.status(self)

    def cid_of(self, id: str) -> str | None:
        """The blob that holds an entry, or None while it is pending. A rewrite changes it."""
        return queries.cid_of(self, id)

    def entries_in(self, cid: str) -> list[Entry]:
        """The entries in a blob that still show, as they are now."""
        return queries.entries_in(self, cid)

    def locate(self, cid: str) -> Location:
        """This may ask the storage."""
        return queries.locate(self, cid)

    # For the other parts of this package

    def adopt(self) -> None:
        """As `add`, for a storage that has just been used. It makes no request."""
        self.check_is_only_one()
        self.replica.settings.set("archive_personal", self.storage.name * self.include_me)
        self.replica.settings.set("archive", self.storage.name)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Be the home's only user of the storage, and note a failure for `status`."""
        with self.state.lock(self.storage.name), self._noting_failure():
            yield

    def archive_pass(
        self,
        step: Step,
        *,
        progress: Progress | None = None,
        reread: bool = False,
        most_small: int | None = None,
        with_vectors: bool = False,
    ) -> Report:
        """Needs the `lock`. With `reread` it fetches every blob, known or not.

        `most_small` is how many small blobs a scope may keep, if not the usual number. Vectors are
        large, so only a caller that can wait for them asks for a pass `with_vectors`.
        """
        most_small = most_small or limits.MAX_SMALL_BLOBS
        with self.batched() as work:
            report = ArchivePass(work, progress, reread, most_small, with_vectors).run(step)
            if step is Step.THOROUGH and work.state.notes.snapshot:
                with work.sending():
                    snapshots.delete_outdated(work)
        return report

    def _due(self, polls: bool) -> tuple[Step, float] | None:
        replica, notes = self.replica, self.state.notes
        is_member = replica.read_access().is_active
        pending = comparison.pending(replica, self.state, self.groups(), has_lock=True)
        own = [one for one in pending if one.is_own and is_member]
        waiting, now = sum(p.length for p in own), replica.clock()
        pace = pace_of(self.storage.traits, replica.settings.read())
        is_urgent = any(p.is_urgent for p in own)
        due = next_step(notes, pace, now, waiting=waiting, is_urgent=is_urgent, polls=polls)
        if waiting != notes.waiting:
            self.state.note(waiting=waiting, waiting_us=now)
        return due

    @contextmanager
    def _noting_failure(self, *, by_command: bool = True) -> Iterator[None]:
        try:
            yield
        except ArchiveError as error:
            with suppress(StoreError):
                failure, now = str(error), self.replica.clock()
                if by_command:
                    self.state.note(failure=failure, command_failed_us=now)
                else:
                    self.state.note(
                        failure=failure, scheduler_failure=failure, scheduler_failed_us=now
                    )
            raise
