"""One contact with the storage. It pulls first, so that a removal is known before any write."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypedDict

from lorelog import limits
from lorelog.engine.replica import Replica
from lorelog.engine.roster.standing import ME, ROSTER
from lorelog_replication.archive import receipts, removal_notices
from lorelog_replication.archive.books import Books
from lorelog_replication.archive.circles import Circle, outgrown
from lorelog_replication.archive.mail import Doorman
from lorelog_replication.archive.packer import Packer
from lorelog_replication.archive.puller import Progress, Puller
from lorelog_replication.archive.reports import Report
from lorelog_replication.archive.schedule import Step
from lorelog_replication.archive.shelf import OvertakenError, Shelf


class Options(TypedDict, total=False):
    progress: Progress | None
    reread: bool  # every blob, known or not
    most_small: int  # how many small blobs a scope may keep


class Exchange:
    def __init__(
        self,
        replica: Replica,
        books: Books,
        shelf: Shelf,
        circles: Callable[[], list[Circle]],
        options: Options,
    ) -> None:
        self._replica = replica
        self._books = books
        self._shelf, self._storage = shelf, shelf.storage
        self._circles = circles
        self._options = options
        self._puller = Puller(replica, books, shelf, options.get("progress"))
        self._packer = Packer(replica, books, shelf)
        self._doorman = Doorman(replica, books, shelf)

    def run(self, step: Step) -> Report:
        for _ in range(limits.MAX_PULL_ROUNDS - 1):
            with suppress(OvertakenError):
                return self._attempt(step)
            step = Step.THOROUGH
        return self._attempt(step)

    def _attempt(self, step: Step) -> Report:
        books, packer, now = self._books, self._packer, self._replica.clock()
        reread = self._options.get("reread", False)
        relist = reread or step is Step.THOROUGH
        if relist:
            books.check_again(self._storage.name)
        books.note_contact(now)
        found = self._puller.pull(self._circles, relist=relist, reread=reread)
        if step is Step.THOROUGH:
            books.note(flushed_turn=0, thorough_us=now)
        answers = self._doorman.answer()
        if step is Step.PULL and not answers:
            packer.pass_on_keys(self._writable())
        else:
            only_own = step is Step.BATCH and not answers  # A joiner must find everything there.
            most_small = self._options.get("most_small", limits.MAX_SMALL_BLOBS)
            packer.flush(self._writable, only_own=only_own, most_small=most_small)
            for personal in (c for c in self._writable() if c.name == ME and c.is_open):
                for scope in outgrown(self._replica.read_standing()):
                    packer.retire(scope, personal)
            books.note(flushed_us=now, failure=None, command_failed_us=0, keeper_failed_us=0)
        self._doorman.post(answers)
        replica, shelf, listed = self._replica, self._shelf, self._puller.listed
        removal_notices.exchange(replica, books, shelf, listed)
        receipts.exchange(replica, books, shelf, self._circles(), listed)
        found += dict.fromkeys(packer.problems)
        books.note(pulled_us=now, problems=tuple(found))
        return Report(
            storage=self._storage.name,
            received=self._puller.received,
            sent=packer.sent,
            written=packer.written,
            cleansed=packer.cleansed,
            may_remain=self._storage.traits.may_remain if packer.cleansed else None,
            problems=found,
        )

    def _writable(self) -> list[Circle]:
        """One that has resigned still tells the others so."""
        is_member = self._replica.read_standing().is_active
        return [circle for circle in self._circles() if is_member or circle.name == ROSTER]
