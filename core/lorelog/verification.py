"""Checking a whole home: the logs and the database file, then the entries made from them."""

from lorelog.errors import LorelogError
from lorelog.log.audit import Fault, audit
from lorelog.replica import Replica


def verify(replica: Replica) -> list[Fault]:
    """Entries are compared with the log only if the log is sound."""
    with replica.db.read():
        faults = [
            fault for log_id in replica.runs.log_ids() for fault in audit(replica.ledger, log_id)
        ]
        faults += (Fault(f"the database is damaged: {line}") for line in replica.db.damage())
    if faults:
        return faults
    try:
        with replica.reading():
            return [] if replica.projection.behind else list(replica.projection.audit())
    except (LorelogError, UnicodeDecodeError):
        return [Fault("the entries cannot be read; run `lorelog rebuild`")]
