"""Erasing a scope's bodies on this computer alone, for good. No peer hears of it or sends them."""

from lorelog.engine.log.absence_table import Absence, State
from lorelog.engine.log.ledger import Ledger
from lorelog.engine.log.operation import Kind
from lorelog.engine.store.database import Database


def wipe(db: Database, ledger: Ledger, scope: bytes) -> None:
    """Needs a write transaction, in which the caller then resets its views."""
    db.mark_erasure()
    runs, absences = ledger.runs, ledger.absences
    for log in runs.tips_in(scope):
        for tip in [run.tip for run in runs.after(log.id)]:
            ((number, run, _),) = runs.holding([tip])
            doomed = [
                index
                for index, kind in enumerate(run.columns.kinds)
                if kind not in (Kind.GOVERN, Kind.FORGET)
                and absences.state(run.ref(index)) is not State.ERASED
            ]
            absences.set(scope, ((run.ref(index), Absence(State.WIPED)) for index in doomed))
            runs.rewrite(number, run.without_bodies(doomed))
