"""Checking the stored logs from their bytes: every hash, link and signature, and every erasure."""

from collections.abc import Iterator
from dataclasses import dataclass

from lorelog.engine.log.header_table import indexed_headers
from lorelog.engine.log.ledger import Ledger
from lorelog.engine.log.operation import Header, Kind, LogName, Ref
from lorelog.engine.log.run import Run, chain
from lorelog.engine.log.stored_run import StoredRun
from lorelog.errors import InvalidOperationError


@dataclass(frozen=True)
class Fault:
    """Something wrong with what is stored, and the operation that it concerns, if any."""

    problem: str
    operation: str | None = None

    def __str__(self) -> str:
        return f"operation {self.operation}: {self.problem}" if self.operation else self.problem

    @classmethod
    def at(cls, ref: Ref, problem: str) -> Fault:
        return cls(problem, ref.id.hex())


def audit(ledger: Ledger) -> Iterator[Fault]:
    """Needs an open transaction."""
    for number, log in ledger.runs.names().items():
        if ledger.runs.number_of(log.id) == number:
            yield from _audit_log(ledger, number, log)
        else:
            yield Fault("the name of a log has changed")
    if not ledger.runs.is_consistent():
        yield Fault("the table of runs disagrees with itself")


def _audit_log(ledger: Ledger, number: int, log: LogName) -> Iterator[Fault]:
    ends, parents, indexed, is_sound = set(), set(), list[Header](), True
    for stored in ledger.runs.unchecked(number):
        run = Run(*stored[:6])
        ends.add(run.tip)
        parents.add(run.parent)
        try:
            faults = list(_audit_run(ledger, run))
            indexed += indexed_headers(run)
        except InvalidOperationError:
            faults = [Fault.at(run.ref(0), f"its run of {len(run)} cannot be decoded")]
        if not faults and stored.checksum is not None and stored != StoredRun.of(run):
            faults = [Fault.at(run.ref(0), "its run's checksum is wrong")]
        is_sound &= not faults
        yield from faults
    for tip in (ends - parents) ^ set(ledger.runs.tips(log.id)):
        yield Fault.at(tip, "the log does not end where it is recorded to")
    for header in set(indexed) ^ set(ledger.headers.of_log(log)) if is_sound else ():
        yield Fault.at(header.ref, "the index of operations is wrong about it")


def _audit_run(ledger: Ledger, run: Run) -> Iterator[Fault]:
    if run.first_seq > 1 and not ledger.runs.holds(run.parent):
        yield Fault.at(run.ref(0), "the operation before it is missing")
    if chain(run.log_id, run.first_seq, run.previous, run.columns) != run.ids:
        for index in range(len(run)):  # Each from its recorded parent, to blame only the guilty.
            ref, previous = run.ref(index), run.ref(index - 1).id or run.previous
            if chain(ref.log, ref.seq, previous, run.columns.cut(index, index + 1)) != ref.id:
                yield Fault.at(ref, "its header or body does not match its id")
        return
    if not run.is_signed():
        yield Fault.at(run.tip, "its signature is wrong")
    naming = ledger.headers.naming_any_of(run, 0, len(run))
    for ref in {header.target for header in naming if header.target}:
        index = ref.seq - run.first_seq
        kept = run.columns.bodies[index] and run.columns.kinds[index] != Kind.GOVERN
        if kept and ledger.is_forgotten(run.log.scope, ref):
            yield Fault.at(ref, "it is forgotten but its body is still stored")
    for index, body_hash in enumerate(run.columns.body_hashes):
        if body_hash and ledger.missing_bodies.state(run.ref(index)) is None:
            yield Fault.at(run.ref(index), "its body is missing for no recorded reason")
