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
from lorelog.engine.roster import acts
from lorelog.engine.roster.acts import FOUNDING, Review, SignedAct
from lorelog.engine.roster.resolution import resolve
from lorelog.engine.roster.roster import Roster
from lorelog.engine.roster.standing import (
    TEAM,
    Identity,
    Standing,
    personal_scope,
    shared_scopes,
    workspace_scope,
)
from lorelog.engine.store.database import Database
from lorelog.errors import DamagedError, InvalidOperationError

IDENTITY = "identity"
_STAMP = "standing stamp"  # changes with anything that the standing is made from
_VERDICTS = "verdicts"  # what the ledger was last told, as a fingerprint for each cut device


class Verdict(Enum):
    COUNTS = "counts"
    HELD = "held"  # beyond a cut, and waiting for a review
    REJECTED = "rejected"


class RosterAuthority:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._runs = RunTable(db)
        self._headers = HeaderTable(db)
        self._stamp = b""
        self._standing: Standing
        self._reviewed: dict[bytes, dict[tuple[bytes, bytes], bool]] = {}  # by scope
        self._ancestries: dict[Ref, bytes] = {}
        self._gathered: list[bytes] | None = None

    @property
    def has_identity(self) -> bool:
        return self._db.fact(IDENTITY) is not None

    def stamp(self) -> bytes:
        """It changes whenever the standing may have."""
        stamp: bytes = self._db.fact(_STAMP)
        return stamp

    def standing(self) -> Standing:
        stamp = self.stamp()
        if stamp != self._stamp:
            self._load()
            self._stamp = stamp
        return self._standing

    def become(self, ledger: Ledger, identity: Identity) -> None:
        self._db.set_fact(IDENTITY, encode(identity))
        self.restamp(encode(identity))
        self._pass_on_changes(ledger)

    def admit(self, run: Run) -> None:
        if objection := self.objection(run):
            raise InvalidOperationError(objection)

    def objection(self, run: Run) -> str | None:
        standing = self.standing()
        founding = run.log.scope == standing.identity.network and run.founds_its_scope
        if not (standing.knows_author(run.log) or founding):
            return "a run's author does not belong to its scope"
        if run.log.scope == standing.scopes[TEAM] and Kind.GOVERN in run.columns.kinds:
            return "a roster operation is in the team scope"
        return None

    def counts(self, header: Header) -> bool:
        return self.verdict(header) is Verdict.COUNTS

    def verdict(self, header: Header) -> Verdict:
        if self._within_cuts(self.standing(), header):
            return Verdict.COUNTS
        accepted = self._reviewed[header.log.scope].get((header.log.device, header.ref.id))
        return {True: Verdict.COUNTS, False: Verdict.REJECTED, None: Verdict.HELD}[accepted]

    def stored(self, ledger: Ledger, run: Run) -> None:
        if not self.has_identity:
            return  # A new home is founding its network.
        if self._gathered is not None:
            self._gathered.append(run.tip.id)
            return
        cuts = self.standing().cuts.get((run.log.scope, run.log.device), ())
        # The tip of a cut is what proves that the operations before it are within the cut.
        if Kind.GOVERN in run.columns.kinds or any(run.holds(tip) for cut in cuts for tip in cut):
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
        self._db.set_fact(_STAMP, sha256((self._db.fact(_STAMP) or b"") + change).digest())

    def _within_cuts(self, standing: Standing, header: Header) -> bool:
        ref = header.ref
        return all(
            any(
                tip.log == ref.log and id_at(self._ancestry(tip), ref.seq - 1) == ref.id
                for tip in cut
            )
            for cut in standing.cuts.get((header.log.scope, header.log.device), ())
        )

    def _ancestry(self, tip: Ref) -> bytes:
        if tip not in self._ancestries:
            self._ancestries[tip] = self._runs.ancestry(tip)
        return self._ancestries[tip]

    def _load(self) -> None:
        identity = decode(self._db.fact(IDENTITY), Identity)
        rosters = {network: self._roster(network) for network in identity.networks}
        me = personal_scope(identity.person)
        personal = {
            header: acts.read(me, header.ref.id, header.log.device, payload)
            for header, payload in self._governing(me)
        }
        hosted = [act for roster in rosters.values() for act in self._hosted(roster)]
        self._standing = Standing(identity, rosters, list(personal.values()), hosted)
        self._ancestries = {}
        self._reviewed = {
            scope: dict(roster.reviewed)
            for roster in rosters.values()
            for scope in shared_scopes(roster)
        }
        self._reviewed[me] = {}
        for header, signed in personal.items():
            if isinstance(signed.act, Review) and self._within_cuts(self._standing, header):
                signed.act.add_to(self._reviewed[me])

    def _hosted(self, roster: Roster) -> Iterator[SignedAct]:
        for workspace in roster.workspaces:
            scope = workspace_scope(roster.network, workspace.key)
            own = {device.key for device in roster.devices_of(workspace.key)}
            for header, payload in self._governing(scope):
                if header.log.device in own:
                    yield acts.read(scope, header.ref.id, header.log.device, payload)

    def _roster(self, network: bytes) -> Roster:
        founding: SignedAct | None = None
        others = []
        for header, payload in self._governing(network):
            if self._founds(header):
                founding = acts.read(FOUNDING, header.ref.id, header.log.device, payload)
            else:
                others.append(acts.read(network, header.ref.id, header.log.device, payload))
        return resolve(network, founding, others)

    def _founds(self, header: Header) -> bool:
        held = self._runs.holding([header.ref] if header.ref.seq == 1 else [])
        return any(run.founds_its_scope for _, run, _ in held)

    def _governing(self, scope: bytes) -> list[tuple[Header, bytes]]:
        refs = [header.ref for header in self._headers.of_kind(scope, Kind.GOVERN)]
        if len(found := self._runs.read(refs)) != len(refs):  # It might be a removal.
            raise DamagedError(f"{self._db.path} has lost a part of the roster")
        return found

    def _pass_on_changes(self, ledger: Ledger) -> None:
        standing = self.standing()
        now = {}
        for (scope, device), cuts in standing.cuts.items():
            held = [[tip for tip in cut if self._runs.holds(tip)] for cut in cuts]
            reviewed = sorted(item for item in self._reviewed[scope].items() if device in item[0])
            now[scope, device] = sha256(encode((held, reviewed))).digest()
        stored = self._db.fact(_VERDICTS)
        before = dict(decode(stored, list[tuple[tuple[bytes, bytes], bytes]])) if stored else {}
        changed = sorted({key for key, _ in now.items() ^ before.items()})
        if changed:
            self._db.set_fact(_VERDICTS, encode(list(now.items())))
        for scope, device in changed:
            ledger.reconsider(scope, device)
            for forget in self._headers.of_kind(scope, Kind.FORGET, device):
                if forget.target and self.verdict(forget) is Verdict.REJECTED:
                    ledger.want_back(scope, forget.target)
