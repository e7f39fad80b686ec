"""One contact with the storage. It pulls first, so that a removal is known before any write."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypedDict

from lorelog import limits
from lorelog.engine.replica import Replica
from lorelog.engine.roster.access import ME, ROSTER
from lorelog_replication.archive import receipts, removal_notices
from lorelog_replication.archive.object_layout import ObjectLayout, OvertakenError
from lorelog_replication.archive.offline_invites import InviteResponder
from lorelog_replication.archive.packer import Packer
from lorelog_replication.archive.puller import Progress, Puller
from lorelog_replication.archive.reader_groups import ReaderGroup, outgrown
from lorelog_replication.archive.reports import Report
from lorelog_replication.archive.schedule import Step
from lorelog_replication.archive.state import ArchiveState


class Options(TypedDict, total=False):
    progress: Progress | None
    reread: bool  # every blob, known or not
    most_small: int  # how many small blobs a scope may keep


class ArchivePass:
    def __init__(
        self,
        replica: Replica,
        state: ArchiveState,
        layout: ObjectLayout,
        groups: Callable[[], list[ReaderGroup]],
        options: Options,
    ) -> None:
        self._replica = replica
        self._state = state
        self._layout, self._storage = layout, layout.storage
        self._groups = groups
        self._options = options
        self._puller = Puller(replica, state, layout, options.get("progress"))
        self._packer = Packer(replica, state, layout)
        self._responder = InviteResponder(replica, state, layout)

    def run(self, step: Step) -> Report:
        for _ in range(limits.MAX_PULL_ROUNDS - 1):
            with suppress(OvertakenError):
                return self._attempt(step)
            step = Step.THOROUGH
        return self._attempt(step)

    def _attempt(self, step: Step) -> Report:
        state, packer, now = self._state, self._packer, self._replica.clock()
        reread = self._options.get("reread", False)
        relist = reread or step is Step.THOROUGH
        if relist:
            state.check_again(self._storage.name)
        state.note_contact(now)
        found = self._puller.pull(self._groups, relist=relist, reread=reread)
        if step is Step.THOROUGH:
            state.note(flushed_change_seq=0, thorough_us=now)
        answers = self._responder.answer()
        if step is Step.PULL and not answers:
            packer.pass_on_keys(self._writable())
        else:
            only_own = step is Step.BATCH and not answers  # A joiner must find everything there.
            most_small = self._options.get("most_small", limits.MAX_SMALL_BLOBS)
            packer.flush(self._writable, only_own=only_own, most_small=most_small)
            for personal in (c for c in self._writable() if c.name == ME and c.is_open):
                for scope in outgrown(self._replica.read_access()):
                    packer.retire(scope, personal)
            state.note(flushed_us=now, failure=None, command_failed_us=0, scheduler_failed_us=0)
        self._responder.post(answers)
        replica, layout, listed = self._replica, self._layout, self._puller.listed
        removal_notices.archive_pass(replica, state, layout, listed)
        receipts.archive_pass(replica, state, layout, self._groups(), listed)
        found += dict.fromkeys(packer.problems)
        state.note(pulled_us=now, problems=tuple(found))
        return Report(
            storage=self._storage.name,
            received=self._puller.received,
            sent=packer.sent,
            written=packer.written,
            cleansed=packer.cleansed,
            may_remain=self._storage.traits.may_remain if packer.cleansed else None,
            problems=found,
        )

    def _writable(self) -> list[ReaderGroup]:
        """A device that has resigned still writes the roster, so that the others hear of it."""
        is_member = self._replica.read_access().is_active
        return [group for group in self._groups() if is_member or group.name == ROSTER]
