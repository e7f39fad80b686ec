"""Checking the stored logs from their bytes: every hash, link and signature, and every erasure."""

from collections.abc import Iterator
from dataclasses import dataclass

from lorelog.errors import InvalidOperationError
from lorelog.log.ledger import Ledger
from lorelog.log.operation import Kind, Ref
from lorelog.log.run import Run, chain


@dataclass(frozen=True)
class Fault:
    """Something wrong with what is stored, and the operation that it concerns, if any."""

    problem: str
    operation: str | None = None

    def __str__(self) -> str:
        return f"operation {self.operation}: {self.problem}" if self.operation else self.problem

    @classmethod
    def at(cls, ref: Ref, problem: str) -> "Fault":
        return cls(problem, ref.id.hex())


def audit(ledger: Ledger, log_id: bytes) -> Iterator[Fault]:
    """Needs an open transaction."""
    ends, parents = set(), set()
    for run in ledger.runs.after(log_id):
        ends.add(run.tip)
        parents.add(run.parent)
        try:
            faults = list(_audit_run(ledger, run))
        except InvalidOperationError:
            faults = [Fault.at(run.ref(0), f"its run of {len(run)} cannot be decoded")]
        yield from faults
    for tip in (ends - parents) ^ set(ledger.runs.tips(log_id)):
        yield Fault.at(tip, "the log does not end where it is recorded to")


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
        if body_hash and ledger.absences.state(run.ref(index)) is None:
            yield Fault.at(run.ref(index), "its body is missing for no recorded reason")
