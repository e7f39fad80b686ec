"""One device's copy of the data, with its parts put together, for `Memory` and for sync.

    local write --+
                  +--> ledger --> runs --> projection --> entry table --> search
    peer's run ---+

The ledger asks the roster's authority what counts, and the body policy which bodies to keep.
"""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from lorelog import times
from lorelog.encoding import encode
from lorelog.entries import lineage_table, linking, rebasing, table
from lorelog.entries.filters import Filter
from lorelog.entries.lineage_table import GONE
from lorelog.entries.policy import SecretPolicy
from lorelog.entries.projection import Projection
from lorelog.entries.table import EntryTable, Row
from lorelog.entries.versions import read_revision
from lorelog.errors import DamagedError, StoreError
from lorelog.local import Local
from lorelog.log import ledger
from lorelog.log.ledger import BodyPolicy, Ledger, Randomness, Refusals
from lorelog.log.operation import Header, Kind, NewOperation, Ref
from lorelog.log.run import Run
from lorelog.memory_file.watch import Watch
from lorelog.repos import table as repo_table
from lorelog.roster import names, peer_table
from lorelog.roster.authority import RosterAuthority
from lorelog.roster.identity_file import IdentityFile, SavedIdentity
from lorelog.roster.membership import Membership
from lorelog.roster.passage import Passage
from lorelog.roster.peer_table import PeerTable
from lorelog.roster.standing import ME, Standing
from lorelog.search import index
from lorelog.search.index import SearchIndex
from lorelog.store import bells
from lorelog.store.database import Database
from lorelog.store.home import Home
from lorelog.store.keyring import Keyring
from lorelog.store.settings import SettingsFile
from lorelog.times import Clock

SCHEMA = ledger.SCHEMA + table.SCHEMA + lineage_table.SCHEMA + index.SCHEMA + peer_table.SCHEMA
_VERSION_2 = (ledger, table, lineage_table, peer_table, repo_table)
MIGRATIONS = ("".join(part.VERSION_2 for part in _VERSION_2),)
_REPAIRED = "repaired"
_MAX_BATCHES_PER_COMMIT = 4
_RUNS_PER_SCRUB = 256  # in one transaction


class Replica:
    def __init__(
        self,
        home: Home,
        *,
        name: str | None = None,
        device_name: str | None = None,
        clock: Clock = times.now_us,
        random: Randomness = os.urandom,
        policy: BodyPolicy | None = None,
        in_memory: bool = False,
    ) -> None:
        """Open the home. If it is new, it becomes a person and a device with these names.

        With `in_memory` it starts with an empty database and no identity, for a repair to fill.
        """
        self.home, self.clock, self.random = home, clock, random
        self.settings = SettingsFile(home.settings)
        self.keyring = Keyring(home.keys)
        self.identity_file = IdentityFile(home.keys)
        self._saved: object = None  # the `_identity_stamp` when that file was last current
        if home.has_lost_database and not in_memory:
            raise DamagedError(f"{home.database} is missing or empty")
        on_commit = (lambda: None) if in_memory else self._on_commit
        self.db = db = Database(home.database, SCHEMA, on_commit, MIGRATIONS, in_memory=in_memory)
        self._has_tried = False  # to catch up, for the open read; one nested in it cannot write
        self._stamp: object = None  # the database's, when the entries were last found current
        self.authority = RosterAuthority(db)
        self.standing = self.authority.standing
        self.index = SearchIndex(db)
        self.entries = EntryTable(db, self.index, clock)
        self.peers = PeerTable(db)
        self.local = Local(home, self.settings, clock)
        self.file = Watch(self)
        self.projection = Projection(db, self.authority, self.entries)
        self.ledger = Ledger(db, random, self.authority, policy or SecretPolicy(), self._on_erase)
        self.runs = self.ledger.runs
        self.membership = Membership(self.ledger, self.authority, self.keyring, self.peers)
        self.passage = Passage(self.ledger, self.authority, self.membership, self.keyring, random)
        try:
            if not in_memory:
                self._begin(name, device_name)
        except BaseException:
            db.close()
            raise

    def close(self) -> None:
        if self.file.erasure_pending:
            self.file.look()
        self.local.close()
        self.db.close()

    @property
    def erasure_pending(self) -> bool:
        """Whether another process's read keeps erased text on disk until the next write."""
        return any(part.erasure_pending for part in (self.db, self.local, self.file))

    def read_standing(self) -> Standing:
        """`standing()`, for a caller with no transaction open."""
        with self.db.read():
            return self.standing()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """A transaction in which the entries are current, as far as the home can be written."""
        with self.file.around(writes=False), self._reading():
            yield

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with self.db.read():
            if self._has_tried or not self._is_behind():
                yield
                return
        with suppress(StoreError):
            self.catch_up()
        with self.db.read():
            self._has_tried = True
            try:
                yield
            finally:
                self._has_tried = False

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A durable transaction in which the entries are current, before and after."""
        with self.file.around(writes=True):
            self.catch_up()
            with self.db.write():
                self.catch_up()
                yield
                self.catch_up()

    def catch_up(self) -> None:
        while self.advance():
            pass

    def advance(self) -> bool:
        """Do one batch of the work of bringing the entries up to date. False if none was left."""
        with self.db.read():
            if not self._is_behind():
                return False
            behind = self.projection.behind
        if behind:
            with self.db.write(durable=False):
                self._project()
        else:
            with self.db.write():
                self._write_follow_ups()
        return True

    def repaired_us(self) -> int:
        """When a repair last made the database again. Only then can a log have become shorter."""
        return self.db.fact(_REPAIRED) or 0

    def note_repair(self, now_us: int) -> None:
        """Other processes remember how far they have read, so every count starts above its last."""
        self.db.set_fact(_REPAIRED, now_us)
        self.runs.continue_journal_from(now_us)
        self.authority.restamp(encode(now_us))
        self.db.set_fact("entries generation", now_us)

    def scrub(self) -> None:
        """Check every run, so that a damaged body is found and asked for before it is needed."""
        number: int | None = 0
        while number is not None:
            with self.db.read():
                number = self.runs.check_after(number, _RUNS_PER_SCRUB)

    def finish_forgets(self) -> None:
        """After a sync: what came may call for a forget of a shared entry, or for a rebase.

        The memory file is brought up to date too.
        """
        with self.db.read():
            has_shared = self.ledger.headers.has_kind(self.standing().scopes[ME], Kind.LINK)
            has_removals = bool(self.standing().cuts)
        if has_shared or has_removals:
            self.catch_up()
        self.file.look()

    def append(self, scope: bytes, operations: list[NewOperation]) -> list[Ref]:
        if operations:
            self.membership.require_may_write(scope)
        return self.ledger.append(self.membership.key, scope, operations)

    def receive(self, run: Run, refusals: Refusals | None = None) -> int:
        """Store a run from outside, in an open transaction. Returns how much of it was new."""
        new = self.ledger.receive(run, refusals)
        if new and Kind.GOVERN in run.columns.kinds:
            self.membership.cut_private_logs()
        return new

    def receive_all(self, runs: Iterable[tuple[Run, Refusals | None]]) -> list[int]:
        """As `receive` for each, without replaying the roster for every device's log of it."""
        counts, waiting = list[int](), deque(runs)
        while waiting:
            standing, before = self.standing(), len(counts)
            with self.authority.gathering(self.ledger):
                while waiting and (log := waiting[0][0].log).scope == standing.identity.network:
                    if not standing.knows_author(log):
                        break
                    counts.append(self.ledger.receive(*waiting.popleft()))
            if len(counts) == before:
                counts.append(self.receive(*waiting.popleft()))
            elif any(counts[before:]):
                self.membership.cut_private_logs()
        return counts

    def enter(self, network: bytes, person: bytes, moves: int, roster: Iterable[Run]) -> None:
        """Move to another network. If that is as another person, personal entries come along."""
        with self.writing():
            before = self.standing()
            same = person == before.identity.person
            rows = [] if same else list(self.entries.newest_first(Filter(scopes=(ME,))))
            spent = linking.spent(self.ledger, before.scopes[ME]) if same else set()
            self.passage.enter(network, person, moves, roster)
            # What was forgotten while away is back, and must not follow its original again.
            undone = spent and spent - linking.spent(self.ledger, before.scopes[ME])
            forgets = [NewOperation(Kind.FORGET, target=ref) for ref in sorted(undone)]
            self.append(before.scopes[ME], forgets)
            if not same:
                self._carry(rows[::-1], before.scopes[ME])
            if not same or network in before.identity.networks[:-1]:
                self.projection.reset()

    def _carry(self, rows: list[Row], old_scope: bytes) -> None:
        """Write entries anew under our new person, such that an old export still knows them."""
        carried = [NewOperation(Kind.ENTRY, encode(row.content())) for row in rows]
        refs = self.append(self.standing().scopes[ME], carried)
        forgets = self.ledger.headers.of_kind(old_scope, Kind.FORGET)
        self.projection.lineage.redirect(
            {forget.target.id: GONE for forget in forgets if forget.target}
            | {row.id: ref.id for row, ref in zip(rows, refs, strict=True)}
        )
        self.ledger.drop(old_scope)

    def _on_erase(self, erased: list[tuple[Header, bytes]]) -> None:
        """Captured copies go before the forget is committed, while the text is still known."""
        has_file, has_local = self.file.is_on, self.local.is_in_use
        # Where damage has taken the body, the entry's row still has its text.
        bodiless = [header.ref.id for header, payload in erased if not payload]
        rows = self.entries.unchecked(bodiless).values()
        self.projection.on_erase([header for header, _ in erased])
        if not (has_file or has_local):
            return
        revisions = [one for operation in erased if (one := read_revision(*operation))]
        texts = [revision.content.text for revision in revisions] + [row.text for row in rows]
        if has_file:
            self.file.note_erased(texts)
        if has_local:
            own = self.standing().identity.device
            self.local.erase(
                ids=[header.ref.id for header, _ in erased],
                texts=texts,
                written_here=[r.edit for r in revisions if r.header.log.device == own],
            )

    def _project(self) -> None:
        """Ids are random, so each commit writes most of their index. A large home commits less."""
        self.projection.advance()
        if self.projection.behind:
            for _ in range(min(self.db.make_room(), _MAX_BATCHES_PER_COMMIT) - 1):
                self.projection.advance()

    def _is_behind(self) -> bool:
        stamp = self.db.stamp()
        if stamp != self._stamp and not (self.projection.behind or self._has_follow_ups()):
            self._stamp = stamp
        return stamp != self._stamp

    def _has_follow_ups(self) -> bool:
        """They wait if our roster has us removed, since our forgets then erase nothing.

        A mere notice of removal leaves the roster as it is, so they still take effect here.
        """
        lineage = self.projection.lineage
        return bool(lineage.due() or lineage.rebases_due()) and self.standing().is_active

    def _write_follow_ups(self) -> None:
        """Write what others' operations call for: see `linking` and `rebasing`."""
        if not self._has_follow_ups():
            return
        lineage, derivation = self.projection.lineage, self.projection.derivation
        append = partial(self.ledger.append, self.membership.key)
        for scope, operations in linking.answers(self.ledger, self.authority, lineage):
            append(scope, operations)
        for entry in lineage.rebases_due():
            now = self.clock()
            append(*rebasing.operations(self.ledger, self.authority, derivation, entry, now))
        lineage.clear_due()
        lineage.clear_rebases_due()

    def _begin(self, name: str | None, device_name: str | None) -> None:
        with self.db.read():
            is_new, self._saved = not self.authority.has_identity, self._identity_stamp()
        if is_new:
            self._found(*names.first_names(name, device_name))
        if self.db.was_migrated:
            with suppress(DamagedError):
                self.scrub()  # which gives the older rows their checksums
        if not self.identity_file.path.exists():
            self.save_identity()

    def _found(self, person: str, device: str) -> None:
        with self.db.write():
            if self.authority.has_identity:
                return  # Another process was first.
            if self.identity_file.path.exists() or self.runs.last_log_number():
                raise DamagedError(f"{self.db.path} no longer says who this computer is")
            self.passage.begin(person, device)

    def _on_commit(self) -> None:
        bells.ring_all(self.home.bells)
        with suppress(StoreError), self.db.read():
            stamp, saved = self._identity_stamp(), self._saved
            self._saved = stamp
            if stamp != saved:
                self.save_identity()

    def _identity_stamp(self) -> object:
        return self.authority.stamp(), self.peers.addresses_version(), self.runs.last_log_number()

    def save_identity(self) -> None:
        """Bring the identity file up to date. A home that cannot take it works all the same."""
        with suppress(OSError, StoreError), self.db.read():
            identity = self.standing().identity
            rosters = (run for one in identity.networks for run in self.passage.roster_runs(one))
            encoded = [run.encode() for run in rosters]
            saved = SavedIdentity(identity, encoded, self.runs.names(), self.peers.addresses())
            if saved != self.identity_file.read():
                self.identity_file.write(saved)
                self.keyring.make_copies(identity.device, identity.person)
