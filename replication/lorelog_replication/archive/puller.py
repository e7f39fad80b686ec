"""Taking in what others have put in the archive. A poll that finds nothing is one listing."""

from collections.abc import Callable, Collection, Iterable, Iterator

from lorelog import limits
from lorelog.engine.log.run import Run
from lorelog.engine.replica import Replica
from lorelog.engine.roster.access import ME
from lorelog_replication.archive import blob, comparison, problems
from lorelog_replication.archive.base import ArchiveBase
from lorelog_replication.archive.catalog import BlobState
from lorelog_replication.archive.heads import Heads
from lorelog_replication.archive.object_layout import HEADS, blobs_of, heads_of
from lorelog_replication.archive.reader_groups import EARLIER, ReaderGroup, has_parted
from lorelog_replication.archive.sealing import NO_KEY, LockedError, UnreadableError

Progress = Callable[[int, int], None]

_RUNS_PER_TRANSACTION = 64


class Puller:
    """For one pull."""

    def __init__(self, archive: ArchiveBase, progress: Progress | None) -> None:
        self._replica = archive.replica
        self._state = archive.state
        self._layout = archive.layout
        self._groups = archive.groups
        self._heads = Heads(archive)
        self._progress = progress
        self.received = 0
        self.listed: Collection[str] = ()  # the folder of heads, as the pull last saw it

    def pull(self, *, relist: bool, reread: bool) -> list[str]:
        """Returns the problems. `relist` distrusts the heads, and `reread` the catalog too."""
        listed = self._layout.list(HEADS)
        for _ in range(limits.MAX_PULL_ROUNDS):
            found = self._pull(self._groups()[0], listed, relist, reread)
            for group in self._groups()[1:]:  # afresh, since the roster decides which there are
                found += self._pull(group, listed, relist, reread)
            # What looks wrong may be another device's work, caught halfway.
            if not found or listed == (listed := self._layout.list(HEADS)):
                break
        self.listed = listed
        self._replica.observer.after_sync()
        return found

    def _pull(
        self, group: ReaderGroup, listed: Iterable[str], relist: bool, reread: bool
    ) -> list[str]:
        state, scope = self._state, group.scope
        if group.name == ME:
            self._heads.give_up_shared_keys(scope)
        names = {name for name in listed if name.startswith(heads_of(scope))}
        is_known = names == {seen.name for seen in self._heads.seen(scope)}
        if is_known and scope in state.notes.settled and not relist:
            return []
        state.note(settled=state.notes.settled - {scope})
        unread = self._heads.read(scope, names, again=reread)
        unread |= self._read_blobs(group, relist, reread)
        found = problems.of_objects(unread) + self._shortfalls(group)
        if not found:
            state.note(settled=state.notes.settled | {scope})
        return found

    def _read_blobs(
        self, group: ReaderGroup, relist: bool, reread: bool
    ) -> dict[str, UnreadableError]:
        state, scope, catalog = self._state, group.scope, self._state.catalog
        if relist:
            self._layout.take_in_copies(blobs_of(scope))
        sizes = self._layout.list(blobs_of(scope))
        appraised = comparison.appraise(self._replica, state, scope)
        done = {a.blob.name for a in appraised if not (a.has_news or reread)}
        with state.db.read():
            secrets = state.heads.secrets(scope)
        tried, runs = {} if relist else state.notes.locked, list[Run]()
        unread: dict[str, UnreadableError] = {
            name: LockedError(NO_KEY) for name in sizes if tried.get(name) == len(secrets)
        }
        wanted = sizes.keys() - done - unread.keys()
        each = self._layout.read_each(wanted, lambda data: blob.unpack(data, secrets, scope))
        try:
            for count, (name, found) in enumerate(each, 1):
                with state.db.write(durable=False):
                    if isinstance(found, UnreadableError):
                        unread[name] = found
                        state.set_state([name], BlobState.DAMAGED)
                    else:
                        runs += found
                        catalog.add(name, scope, sizes[name], found)
                if self._progress:
                    self._progress(count, len(wanted))
        finally:  # What came before a failure goes in too.
            self._take_in(runs)
        locked = {name for name, error in unread.items() if isinstance(error, LockedError)}
        others = {n: k for n, k in state.notes.locked.items() if not n.startswith(blobs_of(scope))}
        state.note(locked=others | dict.fromkeys(locked, len(secrets)))
        if self._shares_with_leaver(group):
            locked, unread = set(), {n: error for n, error in unread.items() if n not in locked}
        is_left_out = any(seen.device is None for seen in self._heads.seen(scope))
        self._note_gone(scope, sizes, has_locked=bool(locked) and is_left_out)
        return unread

    def _shares_with_leaver(self, group: ReaderGroup) -> bool:
        """Then blobs that we cannot read are to be expected, unless we lack roster keys too."""
        access = self._replica.read_access()
        is_current = access.identity.network in self._state.notes.settled
        return group.name == ME and is_current and has_parted(access)

    def _take_in(self, runs: Collection[Run]) -> None:
        replica = self._replica
        ready = admissible(replica, runs)
        is_full = True
        while is_full:
            new, forgets, is_full = list[int](), 0, False
            with replica.db.write() if runs else replica.db.read():
                while not is_full and (run := next(ready, None)) is not None:
                    new.append(replica.receive(run))
                    forgets += run.columns.forgets
                    is_full = (
                        len(new) >= _RUNS_PER_TRANSACTION or forgets >= limits.BULK_BATCH_ENTRIES
                    )
            self.received += sum(new)

    def _note_gone(self, scope: bytes, listed: Collection[str], *, has_locked: bool) -> None:
        """What a vanished blob held is pending again, unless its successor may be closed to us.

        Otherwise a removed device would keep putting back what the members have since forgotten.
        """
        state = self._state
        with state.db.write(durable=False):
            gone = state.catalog.blobs(scope).keys() - listed
            if has_locked:
                state.catalog.set_state(gone, BlobState.GONE)
            elif gone:
                state.catalog.remove(gone)
                state.note(flushed_change_seq=0)

    def _shortfalls(self, group: ReaderGroup) -> list[str]:
        """Operations that a member's head or a blob tells of, and that have not come."""
        if group.name == EARLIER:
            return []
        with self._replica.db.read(), self._state.db.read():
            roster = self._replica.access().roster
            told = [*self._state.catalog.tips(group.scope)]
            for _, device, head in self._heads.seen(group.scope):
                told += head.tips if head and device and roster.is_active(device) else ()
            is_whole = all(map(self._replica.runs.holds, told))
        return [] if is_whole else [problems.of_gap(group.name)]


def admissible(replica: Replica, runs: Iterable[Run]) -> Iterator[Run]:
    """The runs that can be stored, each once those before it have been. Needs a transaction."""
    waiting = sorted(runs, key=lambda run: run.first_seq, reverse=True)
    while True:
        later, count = [], len(waiting)
        while waiting:
            run = waiting.pop()
            is_linked = run.first_seq == 1 or replica.runs.holds(run.parent)
            if is_linked and replica.authority.objection(run) is None:
                yield run
            else:
                later.append(run)
        if len(later) == count:
            return
        waiting = later[::-1]
