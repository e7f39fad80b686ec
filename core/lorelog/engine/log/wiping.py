"""Erasing a scope's bodies on this computer alone, for good. No peer hears of it or sends them."""

from lorelog.engine.log.ledger import Ledger
from lorelog.engine.log.missing_bodies import BodyState, MissingBody
from lorelog.engine.log.operation import Kind
from lorelog.engine.store.database import Database


def wipe(db: Database, ledger: Ledger, scope: bytes) -> None:
    """Needs a write transaction, in which the caller then resets its views."""
    db.mark_erasure()
    runs, missing_bodies = ledger.runs, ledger.missing_bodies
    for log in runs.tips_in(scope):
        for tip in [run.tip for run in runs.after(log.id)]:
            ((number, run, _),) = runs.holding([tip])
            doomed = [
                index
                for index, kind in enumerate(run.columns.kinds)
                if kind not in (Kind.GOVERN, Kind.FORGET)
                and missing_bodies.state(run.ref(index)) is not BodyState.ERASED
            ]
            missing_bodies.set(
                scope, ((run.ref(index), MissingBody(BodyState.WIPED)) for index in doomed)
            )
            runs.rewrite(number, run.without_bodies(doomed))
