"""One contact with the storage. It pulls first, so that a removal is known before any write."""

import logging
import random
import time
from contextlib import suppress

from lorelog import limits
from lorelog.base.backoff import backoff_seconds
from lorelog.engine.roster.access import ME, ROSTER
from lorelog_replication.archive import receipts, removal_notices
from lorelog_replication.archive.base import ArchiveBase
from lorelog_replication.archive.object_layout import OvertakenError
from lorelog_replication.archive.offline_invites import InviteResponder
from lorelog_replication.archive.packer import Packer
from lorelog_replication.archive.puller import Progress, Puller
from lorelog_replication.archive.reader_groups import ReaderGroup, outgrown
from lorelog_replication.archive.reports import Report
from lorelog_replication.archive.schedule import Step
from lorelog_replication.archive.shared_vectors import SharedVectors

logger = logging.getLogger("lorelog.archive")

# Before a batch starts again. Writers who keep overtaking each other must spread out.
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 1.0


class ArchivePass:
    def __init__(
        self,
        archive: ArchiveBase,
        progress: Progress | None,
        reread: bool,
        most_small: int,
        with_vectors: bool,
    ) -> None:
        self._archive = archive
        self._reread = reread
        self._most_small = most_small
        self._vectors = SharedVectors(archive) if with_vectors else None
        self._puller = Puller(archive, progress)
        self._packer = Packer(archive)
        self._responder = InviteResponder(archive)
        self._losses: list[str] = []

    def run(self, step: Step) -> Report:
        rounds = limits.MAX_BATCH_ROUNDS if self._archive.batch else limits.MAX_PULL_ROUNDS
        for retries in range(rounds - 1):
            with suppress(OvertakenError):
                return self._attempt(step)
            step = Step.THOROUGH
            if self._archive.batch:
                pause = backoff_seconds(retries, _FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS)
                time.sleep(random.uniform(0, pause))
        return self._attempt(step)

    def _attempt(self, step: Step) -> Report:
        archive = self._archive
        state, now = archive.state, archive.replica.clock()
        if archive.batch:
            archive.batch.start()
            self._packer = Packer(archive)  # What an earlier attempt wrote was never sent.
            if loss := archive.batch.has_lost_objects():
                self._losses, step = [loss], Step.THOROUGH
        relist = self._reread or step is Step.THOROUGH
        if relist:
            state.check_again(archive.storage.name)
        state.note_contact(now)
        found = self._puller.pull(relist=relist, reread=self._reread)
        if step is Step.THOROUGH:
            state.note(flushed_change_seq=0, thorough_us=now)
        with archive.sending():
            self._write(step)
        packer = self._packer
        found += dict.fromkeys(packer.problems)
        for loss in self._losses:  # It has been mended, so it is told and fails nothing.
            logger.warning("%s", loss)
        state.note(pulled_us=now, problems=(*found, *self._losses))
        if self._vectors and (
            step.is_whole or self._puller.received >= limits.MIN_TRAVELLING_VECTORS
        ):
            self._vectors.take()
        return Report(
            storage=archive.storage.name,
            received=self._puller.received,
            sent=packer.sent,
            written=packer.written,
            cleansed=packer.cleansed,
            may_remain=archive.storage.traits.may_remain if packer.cleansed else None,
            problems=found,
        )

    def _write(self, step: Step) -> None:
        archive, packer = self._archive, self._packer
        state, now = archive.state, archive.replica.clock()
        answers = self._responder.answer()
        if step is Step.PULL and not answers:
            packer.pass_on_keys(self._writable())
        else:
            only_own = step is Step.BATCH and not answers  # A joiner must find everything there.
            packer.flush(self._writable, only_own=only_own, most_small=self._most_small)
            for personal in (c for c in self._writable() if c.name == ME and c.is_open):
                for scope in outgrown(archive.replica.read_access()):
                    packer.retire(scope, personal)
            state.note(flushed_us=now, failure=None, command_failed_us=0, scheduler_failed_us=0)
        if self._vectors and (step.is_whole or answers):
            self._vectors.put(look_again=bool(answers))
        for prefix, letter in answers:
            archive.layout.put(prefix, letter)
        removal_notices.archive_pass(archive, self._puller.listed)
        # A push by every device for each flush that it reads would pass the hosts' rate limits.
        writes = not (archive.batch and step is Step.PULL)
        receipts.archive_pass(archive, self._puller.listed, writes=writes)

    def _writable(self) -> list[ReaderGroup]:
        """A device that has resigned still writes the roster, so that the others hear of it."""
        is_member = self._archive.replica.read_access().is_active
        return [group for group in self._archive.groups() if is_member or group.name == ROSTER]
