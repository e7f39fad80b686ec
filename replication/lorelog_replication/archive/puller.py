"""Taking in what others have put in the archive. A poll that finds nothing is one listing."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice

from lorelog import limits
from lorelog.engine.log.run import Run
from lorelog.engine.replica import Replica
from lorelog.engine.roster.standing import ME
from lorelog_replication.archive import blob, comparison, problems
from lorelog_replication.archive.books import Books
from lorelog_replication.archive.catalog import BlobState
from lorelog_replication.archive.circles import EARLIER, Circle, has_parted
from lorelog_replication.archive.heads import Heads
from lorelog_replication.archive.sealing import NO_KEY, LockedError, UnreadableError
from lorelog_replication.archive.shelf import HEADS, Shelf, blobs_of, heads_of

Progress = Callable[[int, int], None]

_RUNS_PER_TRANSACTION = 64


class Puller:
    """For one pull."""

    def __init__(
        self, replica: Replica, books: Books, shelf: Shelf, progress: Progress | None = None
    ) -> None:
        self._replica = replica
        self._books = books
        self._shelf = shelf
        self._heads = Heads(replica, books, shelf)
        self._progress = progress
        self.received = 0
        self.listed: Collection[str] = ()  # the folder of heads, as the pull last saw it

    def pull(self, circles: Callable[[], list[Circle]], *, relist: bool, reread: bool) -> list[str]:
        """Returns the problems. `relist` distrusts the heads, and `reread` the catalog too."""
        listed = self._shelf.list(HEADS)
        for _ in range(limits.MAX_PULL_ROUNDS):
            found = self._pull(circles()[0], listed, relist, reread)
            for circle in circles()[1:]:  # afresh, since the roster decides which there are
                found += self._pull(circle, listed, relist, reread)
            # What looks wrong may be another device's work, caught halfway.
            if not found or listed == (listed := self._shelf.list(HEADS)):
                break
        self.listed = listed
        self._replica.observer.after_sync()
        return found

    def _pull(self, circle: Circle, listed: Iterable[str], relist: bool, reread: bool) -> list[str]:
        books, scope = self._books, circle.scope
        names = {name for name in listed if name.startswith(heads_of(scope))}
        is_known = names == {seen.name for seen in self._heads.seen(scope)}
        if is_known and scope in books.notes.settled and not relist:
            return []
        books.note(settled=books.notes.settled - {scope})
        unread = self._heads.read(scope, names, again=reread)
        unread |= self._read_blobs(circle, relist, reread)
        found = problems.of_objects(unread) + self._shortfalls(circle)
        if not found:
            books.note(settled=books.notes.settled | {scope})
        return found

    def _read_blobs(self, circle: Circle, relist: bool, reread: bool) -> dict[str, UnreadableError]:
        books, scope, catalog = self._books, circle.scope, self._books.catalog
        if relist:
            self._shelf.take_in_copies(blobs_of(scope))
        sizes = self._shelf.list(blobs_of(scope))
        appraised = comparison.appraise(self._replica, books, scope)
        done = {a.blob.name for a in appraised if not (a.has_news or reread)}
        with books.db.read():
            secrets = books.heads.secrets(scope)
        tried, runs = {} if relist else books.notes.locked, list[Run]()
        unread: dict[str, UnreadableError] = {
            name: LockedError(NO_KEY) for name in sizes if tried.get(name) == len(secrets)
        }
        wanted = sizes.keys() - done - unread.keys()
        each = self._shelf.read_each(wanted, lambda data: blob.unpack(data, secrets, scope))
        try:
            for count, (name, found) in enumerate(each, 1):
                with books.db.write(durable=False):
                    if isinstance(found, UnreadableError):
                        unread[name] = found
                        books.set_state([name], BlobState.DAMAGED)
                    else:
                        runs += found
                        catalog.add(name, scope, sizes[name], found)
                if self._progress:
                    self._progress(count, len(wanted))
        finally:  # What came before a failure goes in too.
            self._take_in(runs)
        locked = {name for name, error in unread.items() if isinstance(error, LockedError)}
        others = {n: k for n, k in books.notes.locked.items() if not n.startswith(blobs_of(scope))}
        books.note(locked=others | dict.fromkeys(locked, len(secrets)))
        if self._shares_with_leaver(circle):
            locked, unread = set(), {n: error for n, error in unread.items() if n not in locked}
        is_left_out = any(seen.device is None for seen in self._heads.seen(scope))
        self._note_gone(scope, sizes, has_locked=bool(locked) and is_left_out)
        return unread

    def _shares_with_leaver(self, circle: Circle) -> bool:
        """Then blobs that we cannot read are to be expected, unless we lack roster keys too."""
        standing = self._replica.read_standing()
        is_current = standing.identity.network in self._books.notes.settled
        return circle.name == ME and is_current and has_parted(standing)

    def _take_in(self, runs: Collection[Run]) -> None:
        replica = self._replica
        ready = admissible(replica, runs)
        while True:
            with replica.db.write() if runs else replica.db.read():
                new = [replica.receive(run) for run in islice(ready, _RUNS_PER_TRANSACTION)]
            self.received += sum(new)
            if len(new) < _RUNS_PER_TRANSACTION:
                return

    def _note_gone(self, scope: bytes, listed: Collection[str], *, has_locked: bool) -> None:
        """What a vanished blob held is pending again, unless its successor may be closed to us.

        Otherwise a removed device would keep putting back what the members have since forgotten.
        """
        books = self._books
        with books.db.write(durable=False):
            gone = books.catalog.blobs(scope).keys() - listed
            if has_locked:
                books.catalog.set_state(gone, BlobState.GONE)
            elif gone:
                books.catalog.remove(gone)
                books.note(flushed_turn=0)

    def _shortfalls(self, circle: Circle) -> list[str]:
        """Operations that a member's head or a blob tells of, and that have not come."""
        if circle.name == EARLIER:
            return []
        with self._replica.db.read(), self._books.db.read():
            roster = self._replica.standing().roster
            told = [*self._books.catalog.tips(circle.scope)]
            for _, device, head in self._heads.seen(circle.scope):
                told += head.tips if head and device and roster.is_active(device) else ()
            is_whole = all(map(self._replica.runs.holds, told))
        return [] if is_whole else [problems.of_gap(circle.name)]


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
