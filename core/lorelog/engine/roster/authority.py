"""The roster as the log sees it: who may write, and whether an operation counts.

Every answer is a pure function of the operations held. When answers change, the ledger is told in
the same transaction. All calls need an open transaction.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from hashlib import sha256

from lorelog.base.encoding import decode, encode
from lorelog.engine.log.header_table import HeaderTable
from lorelog.engine.log.ledger import Ledger
from lorelog.engine.log.operation import Header, Kind, Ref
from lorelog.engine.log.run import Run, id_at
from lorelog.engine.log.run_table import RunTable
from lorelog.engine.roster import events
from lorelog.engine.roster.access import (
    TEAM,
    AccessState,
    Identity,
    personal_scope,
    shared_scopes,
    workspace_scope,
)
from lorelog.engine.roster.events import FOUNDING, Review, SignedEvent
from lorelog.engine.roster.resolution import resolve
from lorelog.engine.roster.roster import Roster
from lorelog.engine.store.database import Database
from lorelog.errors import DamagedError, InvalidOperationError

IDENTITY = "identity"
_STAMP = "standing stamp"  # changes with anything that the access state is made from
# what the ledger was last told, as a fingerprint for each device with a cutoff
_VERDICTS = "verdicts"


class Verdict(Enum):
    VALID = "counts"
    QUARANTINED = "held"  # beyond a cutoff, and waiting for a review
    REJECTED = "rejected"


class RosterAuthority:
    def __init__(
        self, db: Database, *, syncs_personal: bool = True, has_reviews: bool = True
    ) -> None:
        """Without reviews, what lies beyond a cutoff is rejected at once."""
        self._db = db
        self._syncs_personal = syncs_personal
        self._unreviewed = Verdict.QUARANTINED if has_reviews else Verdict.REJECTED
        self._runs = RunTable(db)
        self._headers = HeaderTable(db)
        self._stamp = b""
        self._access: AccessState
        self._reviewed: dict[bytes, dict[tuple[bytes, bytes], bool]] = {}  # by scope
        self._ancestries: dict[Ref, bytes] = {}
        self._gathered: list[bytes] | None = None

    @property
    def has_identity(self) -> bool:
        return self._db.get_meta(IDENTITY) is not None

    def stamp(self) -> bytes:
        """It changes whenever the access state may have."""
        stamp: bytes = self._db.get_meta(_STAMP)
        return stamp

    def access(self) -> AccessState:
        stamp = self.stamp()
        if stamp != self._stamp:
            self._load()
            self._stamp = stamp
        return self._access

    def become(self, ledger: Ledger, identity: Identity) -> None:
        self._db.set_meta(IDENTITY, encode(identity))
        self.restamp(encode(identity))
        self._pass_on_changes(ledger)

    def admit(self, run: Run) -> None:
        if objection := self.objection(run):
            raise InvalidOperationError(objection)

    def objection(self, run: Run) -> str | None:
        access = self.access()
        founding = run.log.scope == access.identity.network and run.founds_its_scope
        if not (access.knows_author(run.log) or founding):
            return "a run's author does not belong to its scope"
        if run.log.scope == access.scopes[TEAM] and Kind.GOVERN in run.columns.kinds:
            return "a roster operation is in the team scope"
        return None

    def is_authorized(self, header: Header) -> bool:
        return self.verdict(header) is Verdict.VALID

    def verdict(self, header: Header) -> Verdict:
        if self._within_cutoffs(self.access(), header):
            return Verdict.VALID
        accepted = self._reviewed[header.log.scope].get((header.log.device, header.ref.id))
        return {True: Verdict.VALID, False: Verdict.REJECTED, None: self._unreviewed}[accepted]

    def has_effect(self, header: Header) -> bool:
        """Whether it counts and no forget withdraws it."""
        return self.is_authorized(header) and not self.is_withdrawn(header.log.scope, header.ref)

    def is_withdrawn(self, scope: bytes, ref: Ref) -> bool:
        return any(map(self.withdraws, self._headers.naming_of_kinds(scope, ref, Kind.FORGET)))

    def withdraws(self, header: Header) -> bool:
        """A forget does so even while it waits for a review, since peers may have obeyed it."""
        return header.kind == Kind.FORGET and self.verdict(header) != Verdict.REJECTED

    def stored(self, ledger: Ledger, run: Run) -> None:
        if not self.has_identity:
            return  # A new home is founding its network.
        if self._gathered is not None:
            self._gathered.append(run.tip.id)
            return
        cutoffs = self.access().cutoffs.get((run.log.scope, run.log.device), ())
        # The tip of a cutoff is what proves that the operations before it are within the cutoff.
        if Kind.GOVERN in run.columns.kinds or any(
            run.holds(tip) for cutoff in cutoffs for tip in cutoff
        ):
            self.restamp(run.tip.id)
            self._pass_on_changes(ledger)

    @contextmanager
    def gathering(self, ledger: Ledger) -> Iterator[None]:
        """The roster's runs that are stored meanwhile take effect together, in one replay."""
        self._gathered = gathered = list[bytes]()
        try:
            yield
        finally:
            self._gathered = None
        if gathered:
            self.restamp(b"".join(gathered))
            self._pass_on_changes(ledger)

    def restamp(self, change: bytes) -> None:
        self._db.set_meta(_STAMP, sha256((self._db.get_meta(_STAMP) or b"") + change).digest())

    def _within_cutoffs(self, access: AccessState, header: Header) -> bool:
        ref = header.ref
        return all(
            any(
                tip.log == ref.log and id_at(self._ancestry(tip), ref.seq - 1) == ref.id
                for tip in cutoff
            )
            for cutoff in access.cutoffs.get((header.log.scope, header.log.device), ())
        )

    def _ancestry(self, tip: Ref) -> bytes:
        if tip not in self._ancestries:
            self._ancestries[tip] = self._runs.ancestry(tip)
        return self._ancestries[tip]

    def _load(self) -> None:
        identity = decode(self._db.get_meta(IDENTITY), Identity)
        rosters = {network: self._roster(network) for network in identity.networks}
        me = personal_scope(identity.person)
        personal = {
            header: events.read(me, header.ref.id, header.log.device, payload)
            for header, payload in self._governing(me)
        }
        hosted = [event for roster in rosters.values() for event in self._hosted(roster)]
        self._access = AccessState(
            identity, rosters, list(personal.values()), hosted, self._syncs_personal
        )
        self._ancestries = {}
        self._reviewed = {
            scope: dict(roster.reviewed)
            for roster in rosters.values()
            for scope in shared_scopes(roster)
        }
        self._reviewed[me] = {}
        for header, signed in personal.items():
            if isinstance(signed.event, Review) and self._within_cutoffs(self._access, header):
                signed.event.add_to(self._reviewed[me])

    def _hosted(self, roster: Roster) -> Iterator[SignedEvent]:
        for workspace in roster.workspaces:
            scope = workspace_scope(roster.network, workspace.key)
            own = {device.key for device in roster.devices_of(workspace.key)}
            for header, payload in self._governing(scope):
                if header.log.device in own:
                    yield events.read(scope, header.ref.id, header.log.device, payload)

    def _roster(self, network: bytes) -> Roster:
        founding: SignedEvent | None = None
        others = []
        awaited = {header.ref for header in self._headers.of_kind(network, Kind.GOVERN)}
        for run in self._runs.in_scope(network):
            for index in range(len(run)):
                if (ref := run.ref(index)) in awaited:
                    awaited.remove(ref)
                    signed = ref.id, run.log.device, run.payload(index)
                    if ref.seq == 1 and run.founds_its_scope:
                        founding = events.read(FOUNDING, *signed)
                    else:
                        others.append(events.read(network, *signed))
        if awaited:
            raise self._lost()
        return resolve(network, founding, others)

    def _governing(self, scope: bytes) -> list[tuple[Header, bytes]]:
        refs = [header.ref for header in self._headers.of_kind(scope, Kind.GOVERN)]
        if len(found := self._runs.read(refs)) != len(refs):
            raise self._lost()
        return found

    def _lost(self) -> DamagedError:
        """What is missing might be a removal."""
        return DamagedError(f"{self._db.path} has lost a part of the roster")

    def _pass_on_changes(self, ledger: Ledger) -> None:
        access = self.access()
        now = {}
        for (scope, device), cutoffs in access.cutoffs.items():
            held = [[tip for tip in cutoff if self._runs.holds(tip)] for cutoff in cutoffs]
            reviewed = sorted(item for item in self._reviewed[scope].items() if device in item[0])
            now[scope, device] = sha256(encode((held, reviewed))).digest()
        stored = self._db.get_meta(_VERDICTS)
        before = dict(decode(stored, list[tuple[tuple[bytes, bytes], bytes]])) if stored else {}
        changed = sorted({key for key, _ in now.items() ^ before.items()})
        if changed:
            self._db.set_meta(_VERDICTS, encode(list(now.items())))
        for scope, device in changed:
            ledger.reconsider(scope, device)
            for forget in self._headers.of_kind(scope, Kind.FORGET, device):
                if forget.target and self.verdict(forget) is Verdict.REJECTED:
                    ledger.want_back(scope, forget.target)
