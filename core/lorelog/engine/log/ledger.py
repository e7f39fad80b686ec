"""The one way into the logs, for local writes and for whatever arrives, and the one way to erase.

A body that is forgotten or refused is dropped before its run is written, so it never reaches disk.
The result is the same in whatever order runs arrive. All calls need an open write transaction,
except those that only read.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Protocol

from lorelog import limits
from lorelog.engine.log import damage_table, header_table, missing_bodies, run_table
from lorelog.engine.log.damage_table import DamageTable
from lorelog.engine.log.header_table import HeaderTable, indexed_headers
from lorelog.engine.log.keys import Key
from lorelog.engine.log.missing_bodies import (
    ERASED,
    WANTED,
    BodyState,
    MissingBody,
    MissingBodyTable,
)
from lorelog.engine.log.operation import (
    SALT_BYTES,
    STREAM_BYTES,
    Header,
    Kind,
    LogName,
    NewOperation,
    Ref,
)
from lorelog.engine.log.run import Columns, Run, split
from lorelog.engine.log.run_table import RunTable
from lorelog.engine.store.database import Database
from lorelog.errors import DamagedError, InvalidOperationError

SCHEMA = run_table.SCHEMA + header_table.SCHEMA + missing_bodies.SCHEMA
VERSION_2 = run_table.VERSION_2 + header_table.VERSION_2 + damage_table.VERSION_2

Randomness = Callable[[int], bytes]
Refusals = Mapping[int, str]  # the name of the rule that each unwanted body breaks, by its index


class Authority(Protocol):
    """Who may write, and what counts."""

    def admit(self, run: Run) -> None:
        """Raise `InvalidOperationError` unless the run's author belongs in its scope."""

    def is_authorized(self, header: Header) -> bool: ...

    def stored(self, ledger: Ledger, run: Run) -> None:
        """Hear of each new run, within its transaction."""


class BodyPolicy(Protocol):
    """Which bodies this computer keeps."""

    @property
    def version(self) -> int: ...

    def refusals(self, run: Run) -> Refusals:
        """Any thread may ask, outside a transaction."""


def too_large(run: Run) -> dict[int, str]:
    """The refusals that every policy makes."""
    bodies = enumerate(run.columns.bodies if len(run.packed) > limits.MAX_BODY_BYTES else ())
    return {index: "too large" for index, body in bodies if len(body) > limits.MAX_BODY_BYTES}


class Ledger:
    def __init__(
        self,
        db: Database,
        random: Randomness,
        authority: Authority,
        policy: BodyPolicy,
        on_erase: Callable[[list[tuple[Header, bytes]]], None],
    ) -> None:
        """`on_erase` gets each erased operation with its former payload, in the transaction."""
        self.runs = RunTable(db)
        self.headers = HeaderTable(db)
        self.missing_bodies = MissingBodyTable(db)
        self.damage = DamageTable(db)
        self.policy = policy
        self._db = db
        self._random = random
        self._authority = authority
        self._on_erase = on_erase

    def append(self, key: Key, scope: bytes, operations: Sequence[NewOperation]) -> list[Ref]:
        """Sign new operations into this device's log of the scope."""
        refs: list[Ref] = []
        for piece in split(self._columns(operations)):
            # If a copy of this home has written in our log, we start another, so as not to fork it.
            log = self.runs.own_log(key.public, scope)
            tip = self._own_tip(log) if log else None
            log = log or LogName(key.public, scope, self._random(STREAM_BYTES))
            run = Run.sign(key, log, tip, piece)
            self._store(run, refusals={}, own=True)
            refs += map(run.ref, range(len(run)))
        return refs

    def found(self, key: Key, payload: bytes) -> bytes:
        """Start a new scope with its founding operation. Returns the scope's id."""
        columns = self._columns([NewOperation(Kind.GOVERN, payload)])
        log = LogName.founding(key.public, columns.bodies[0])
        self._store(Run.sign(key, log, None, columns), refusals={}, own=True)
        return log.scope

    def receive(self, run: Run, refusals: Refusals | None = None) -> int:
        """Store a run from outside. Returns how many of its operations were new.

        `refusals` are the policy's for this run, if it has been asked already.
        """
        self._authority.admit(run)
        if run.first_seq > 1 and not self.runs.holds_after_checking(run.parent):
            raise InvalidOperationError("a run does not link to any operation held here")
        held = self.runs.held_count(run)
        self.supply({run.ref(index): run.columns.bodies[index] for index in range(held)})
        if held < len(run):
            new = run.from_index(held)
            if held or refusals is None:
                refusals = self.policy.refusals(new)
            self._store(new, self._take_back(new, refusals), own=False)
        return len(run) - held

    def supply(self, bodies: Mapping[Ref, bytes]) -> None:
        """Take bodies that came without their runs. Those not wanted are ignored."""
        wanted = (BodyState.WANTED, BodyState.REFUSED)
        refs = [
            ref for ref, body in bodies.items() if body and self.missing_bodies.state(ref) in wanted
        ]
        for number, run, found in self.runs.holding(refs):
            filled = run.with_bodies({index: bodies[ref] for index, ref in found.items()})
            refused = {i: rule for i, rule in self.policy.refusals(filled).items() if i in found}
            refused = self._take_back(filled, refused)
            self.missing_bodies.clear(found.values())
            self.missing_bodies.set(
                run.log.scope, ((found[i], self._refusal(rule)) for i, rule in refused.items())
            )
            self.runs.rewrite(number, filled.without_bodies(refused))
            self.runs.touch(number)

    def restore(self, run: Run, missing_bodies: Mapping[Ref, MissingBody], *, own: bool) -> None:
        """Put back a run that this computer held, before it knows again who it is.

        The caller must then have the forgets carried out, with `reconsider`.
        """
        self.runs.add(run, own=own)
        self.headers.add(indexed_headers(run))
        absent = (run.ref(index) for index, one in enumerate(run.columns.body_hashes) if one)
        self.missing_bodies.set(
            run.log.scope, ((ref, missing_bodies.get(ref, WANTED)) for ref in absent)
        )

    def is_forgotten(self, scope: bytes, ref: Ref) -> bool:
        return any(map(self._erases, self.headers.naming_of_kinds(scope, ref, Kind.FORGET)))

    def reconsider(self, scope: bytes, device: bytes) -> None:
        """Act on a change in which of a device's operations count."""
        self._carry_out(scope, self.headers.of_kind(scope, Kind.FORGET, device))
        self.runs.touch_all(scope, device)

    def want_back(self, scope: bytes, target: Ref) -> None:
        """Ask again for what a forget erased before it was known not to count."""
        refs = [target, *(header.ref for header in self.headers.naming(scope, target))]
        erased = [ref for ref in refs if self.missing_bodies.state(ref) is BodyState.ERASED]
        for header, _ in self.runs.read(erased):
            # Another forget may still stand: of this operation alone, or of its target.
            stands = any(
                ref and self.is_forgotten(scope, ref) for ref in (header.ref, header.target)
            )
            if header.log.scope == scope and not stands:
                self.missing_bodies.set(scope, [(header.ref, WANTED)])

    def drop(self, scope: bytes) -> None:
        """Delete this computer's copy of a scope. No other device hears of it."""
        for log in self.runs.tips_in(scope):
            self._drop(log)

    def retract_own(self, scope: bytes) -> None:
        """Undo the logs that this home alone has written in a scope. No peer may have seen them."""
        for log in self.runs.tips_in(scope):
            if log == self.runs.own_log(log.device, scope):
                forgets = self.headers.of_kind(scope, Kind.FORGET, log.device)
                self._drop(log)
                for target in (h.target for h in forgets if h.log == log and h.target):
                    self.want_back(scope, target)

    def _own_tip(self, log: LogName) -> Ref:
        """Checked, since no peer would take an operation that followed a damaged one."""
        for tip in filter(self.runs.holds, self.runs.tips(log.id)):
            return tip
        raise DamagedError(f"{self._db.path} has lost the end of this computer's log")

    def _take_back(self, run: Run, refusals: Refusals) -> dict[int, str]:
        """Note which damaged operations a run gives back. We once kept those, and refuse none."""
        back = self.damage.take_given_by(run)
        return {index: rule for index, rule in refusals.items() if index not in back}

    def _drop(self, log: LogName) -> None:
        self._db.mark_erasure()
        self.runs.drop(log.id)
        self.headers.drop(log)
        self.missing_bodies.drop(log.id)
        self.damage.drop(log.id)

    def _columns(self, operations: Sequence[NewOperation]) -> Columns:
        return Columns(
            kinds=bytes(new.kind for new in operations),
            targets=[new.target.encode() if new.target else b"" for new in operations],
            bodies=[new.payload and self._random(SALT_BYTES) + new.payload for new in operations],
            body_hashes=[b""] * len(operations),
        )

    def _store(self, run: Run, refusals: Refusals, *, own: bool) -> None:
        scope = run.log.scope
        kinds, _, bodies, body_hashes = run.columns
        unusual = () if run.columns.is_plain else range(len(run))
        indexed = indexed_headers(run)
        naming = self.headers.naming_any_of(run, 0, len(run))
        forgotten = {header.target for header in naming if self._erases(header)}
        forgotten |= {h.ref for h in indexed if h.target and self.is_forgotten(scope, h.target)}

        absent = {index: WANTED for index in unusual if body_hashes[index]}
        absent |= {index: self._refusal(rule) for index, rule in refusals.items()}
        for header in indexed:  # One that names a wiped operation may repeat its body.
            if header.target and self.missing_bodies.state(header.target) is BodyState.WIPED:
                index = header.ref.seq - run.first_seq
                if bodies[index] or body_hashes[index]:
                    absent[index] = MissingBody(BodyState.WIPED)
        for index in (ref.seq - run.first_seq for ref in forgotten if ref):
            if kinds[index] != Kind.GOVERN and (bodies[index] or body_hashes[index]):
                absent[index] = ERASED

        self.runs.add(run.without_bodies(absent), own=own)
        if absent:
            self.missing_bodies.set(
                scope, ((run.ref(i), missing_body) for i, missing_body in absent.items())
            )
        if indexed:
            self.headers.add(indexed)
            self._carry_out(scope, indexed)
        self._authority.stored(self, run)

    def _carry_out(self, scope: bytes, headers: Iterable[Header]) -> None:
        """Erase what the forgets among these operations name, and all that names the same."""
        targets = [header.target for header in headers if header.target and self._erases(header)]
        naming = [h.ref for target in targets for h in self.headers.naming(scope, target)]
        erased = []
        for number, run, found in self.runs.holding(dict.fromkeys(targets + naming)):
            kinds, _, bodies, body_hashes = run.columns
            doomed = [i for i in found if kinds[i] != Kind.GOVERN and (bodies[i] or body_hashes[i])]
            if run.log.scope == scope and doomed:
                self.missing_bodies.set(scope, ((found[index], ERASED) for index in doomed))
                if any(bodies[index] for index in doomed):
                    self._db.mark_erasure()
                    self.runs.rewrite(number, run.without_bodies(doomed))
                erased += [(run.header(index), run.payload(index)) for index in doomed]
        for header in self.damage.take_concerning(scope, targets):
            erased += [] if self.runs.holds(header.ref) else [(header, b"")]
        if erased:
            self._on_erase(erased)

    def _erases(self, header: Header) -> bool:
        return header.kind == Kind.FORGET and self._authority.is_authorized(header)

    def _refusal(self, rule: str) -> MissingBody:
        return MissingBody(BodyState.REFUSED, rule, self.policy.version)
