"""One device's signed logs, with the roster that says who may write to them and read them.

    local write --+
                  +--> ledger --> runs --> the observer, which gives operations their meaning
    peer's run ---+

The ledger asks the roster what is authorized, and the body policy which bodies to keep.
"""

import os
from collections import deque
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from typing import Protocol

from lorelog.base import notify, reader_key, times
from lorelog.base.encoding import encode
from lorelog.base.home import Home
from lorelog.base.times import Clock
from lorelog.engine.log import ledger
from lorelog.engine.log.keys import Key
from lorelog.engine.log.ledger import BodyPolicy, Ledger, Randomness, Refusals
from lorelog.engine.log.operation import Header, Kind, NewOperation, Ref
from lorelog.engine.log.run import Run
from lorelog.engine.roster import names, peer_table
from lorelog.engine.roster.access import AccessState
from lorelog.engine.roster.admission import Admission
from lorelog.engine.roster.authority import RosterAuthority
from lorelog.engine.roster.identity_file import IdentityFile, SavedIdentity
from lorelog.engine.roster.keyring import Keyring
from lorelog.engine.roster.membership import Membership
from lorelog.engine.roster.peer_table import PeerTable
from lorelog.engine.store.database import Database
from lorelog.errors import DamagedError, StoreError
from lorelog.settings.file import SettingsFile

_REPAIRED = "repaired"
_RUNS_PER_SCRUB = 256  # in one transaction


class Observer(Protocol):
    """The application that is built on a replica, and keeps views of its logs."""

    @property
    def is_empty(self) -> bool:
        """Whether its user has stored nothing yet."""

    def writing(self) -> AbstractContextManager[None]:
        """A write transaction, around which it brings its views up to date."""

    def entering(self, network: bytes, person: bytes) -> AbstractContextManager[None]:
        """Within `writing`, around this device's move to that network as that person's."""

    def on_erase(self, erased: list[tuple[Header, bytes]]) -> None:
        """Erase what was made from these operations' payloads, in the forget's own transaction."""

    def after_sync(self) -> None: ...


class Replica:
    observer: Observer  # set by the application, which needs the replica in order to be made

    def __init__(
        self,
        home: Home,
        policy: BodyPolicy,
        *,
        schema: str = "",
        migration: str = "",
        name: str | None = None,
        device_name: str | None = None,
        clock: Clock = times.now_us,
        random: Randomness = os.urandom,
        in_memory: bool = False,
    ) -> None:
        """Open the home. If it is new, it becomes a person and a device with these names.

        `schema` and `migration` make versions 1 and 2 of the application's tables in the database.
        With `in_memory` it starts with an empty database and no identity, for a repair to fill.
        """
        self.home, self.clock, self.random = home, clock, random
        self.settings = SettingsFile(home.settings)
        self.keyring = Keyring(home.keys)
        self.identity_file = IdentityFile(home.keys)
        self._saved: object = None  # the `_identity_stamp` when that file was last current
        self._encoded_rosters: tuple[AccessState, list[bytes]] | None = None
        if home.has_lost_database and not in_memory:
            raise DamagedError(f"{home.database} is missing or empty")
        on_commit = (lambda: None) if in_memory else self._on_commit
        schema = ledger.SCHEMA + schema + peer_table.SCHEMA
        migrations = [ledger.VERSION_2 + migration + peer_table.VERSION_2]
        self._has_feeds = False
        self.db = db = Database(home.database, schema, on_commit, migrations, in_memory=in_memory)
        self.authority = RosterAuthority(
            db, syncs_personal=not home.first, has_reviews=not home.is_bare
        )
        self.access = self.authority.access
        self.peers = PeerTable(db)
        self.ledger = Ledger(db, random, self.authority, policy, self._on_erase)
        self.runs = self.ledger.runs
        self.membership = Membership(self.ledger, self.authority, self.keyring, self.peers)
        self.admission = Admission(
            self.ledger, self.authority, self.membership, self.keyring, random
        )
        try:
            if not in_memory:
                self._begin(name, device_name)
        except BaseException:
            db.close()
            raise

    def close(self) -> None:
        self.db.close()
        if self._has_feeds:
            notify.notify_all(self.home.notifiers)

    def feed_notifier(self, *others: Replica) -> notify.ChangeNotifier:
        """It hears of writes here and in `others`, and of `close`, so that no feed waits on."""
        self._has_feeds = True
        return notify.ChangeNotifier(*(one.home.notifiers for one in (self, *others)))

    def read_access(self) -> AccessState:
        """`access()`, for a caller with no transaction open."""
        with self.db.read():
            return self.access()

    def repaired_us(self) -> int:
        """When a repair last made the database again. Only then can a log have become shorter."""
        return self.db.get_meta(_REPAIRED) or 0

    def note_repair(self, now_us: int) -> None:
        """Other processes remember how far they have read, so every count starts above its last."""
        self.db.set_meta(_REPAIRED, now_us)
        self.runs.continue_journal_from(now_us)
        self.authority.restamp(encode(now_us))

    def scrub(self) -> None:
        """Check every run, so that a damaged body is found and asked for before it is needed."""
        number: int | None = 0
        while number is not None:
            with self.db.read():
                number = self.runs.check_after(number, _RUNS_PER_SCRUB)

    def append(self, scope: bytes, operations: list[NewOperation]) -> list[Ref]:
        if operations:
            self.membership.require_may_write(scope)
        return self.ledger.append(self.membership.key, scope, operations)

    def receive(self, run: Run, refusals: Refusals | None = None) -> int:
        """Store a run from outside, in an open transaction. Returns how much of it was new."""
        new = self.ledger.receive(run, refusals)
        if new and Kind.GOVERN in run.columns.kinds:
            self.membership.cut_off_private_logs()
        return new

    def receive_all(self, runs: Iterable[tuple[Run, Refusals | None]]) -> list[int]:
        """As `receive` for each, without replaying the roster for every device's log of it."""
        counts, waiting = list[int](), deque(runs)
        while waiting:
            access, before = self.access(), len(counts)
            with self.authority.gathering(self.ledger):
                while waiting and (log := waiting[0][0].log).scope == access.identity.network:
                    if not access.knows_author(log):
                        break
                    counts.append(self.ledger.receive(*waiting.popleft()))
            if len(counts) == before:
                counts.append(self.receive(*waiting.popleft()))
            elif any(counts[before:]):
                self.membership.cut_off_private_logs()
        return counts

    def enter(
        self, network: bytes, person: bytes, network_epoch: int, roster: Iterable[Run]
    ) -> None:
        """Move to another network, perhaps as another person's device."""
        with self.observer.writing(), self.observer.entering(network, person):
            self.admission.enter(network, person, network_epoch, roster)

    def _on_erase(self, erased: list[tuple[Header, bytes]]) -> None:
        self.observer.on_erase(erased)

    def _begin(self, name: str | None, device_name: str | None) -> None:
        with self.db.read():
            is_new, self._saved = not self.authority.has_identity, self._identity_stamp()
        if is_new and self.home.is_readers:
            key = reader_key.given()
            with self.db.write():
                self.admission.begin_reading(Key(key.seed), key.network)
        elif is_new:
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
            self.admission.begin(person, device)

    def _on_commit(self) -> None:
        notify.notify_all(self.home.notifiers)
        with suppress(StoreError), self.db.read():
            stamp, saved = self._identity_stamp(), self._saved
            self._saved = stamp
            if stamp != saved:
                self.save_identity()

    def _identity_stamp(self) -> object:
        return self.authority.stamp(), self.peers.addresses_version(), self.runs.last_log_number()

    def save_identity(self) -> None:
        """Bring the identity file up to date. A home that cannot take it works all the same."""
        if self.home.is_readers:  # All that it holds can be fetched again.
            return
        with suppress(OSError, StoreError), self.db.read():
            access = self.access()
            identity = access.identity
            if not self._encoded_rosters or self._encoded_rosters[0] is not access:
                runs = (run for one in identity.networks for run in self.admission.roster_runs(one))
                self._encoded_rosters = access, [run.encode() for run in runs]
            _, encoded = self._encoded_rosters
            saved = SavedIdentity(identity, encoded, self.runs.names(), self.peers.addresses())
            if saved != self.identity_file.read():
                self.identity_file.write(saved)
                self.keyring.make_copies(identity.device, identity.person)
