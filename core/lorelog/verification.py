"""Checking a whole home: the logs and the database file, then the entries made from them."""

from lorelog.errors import LorelogError
from lorelog.log.audit import Fault, audit
from lorelog.replica import Replica

RESCUE = "restore a backup, or `lorelog export`, join from a new home, and import what that lacks"


def verify_logs(replica: Replica) -> list[Fault]:
    with replica.db.read():
        return [fault for id in replica.runs.log_ids() for fault in audit(replica.ledger, id)]


def verify(replica: Replica) -> list[Fault]:
    """Entries are compared with the log only if the log is sound."""
    faults = verify_logs(replica)
    with replica.db.read():
        faults += (Fault(f"the database is damaged: {line}") for line in replica.db.damage())
    if faults:
        return faults
    try:
        with replica.reading():
            return [] if replica.projection.behind else list(replica.projection.audit())
    except LorelogError:
        return [Fault("the entries cannot be read; run `lorelog rebuild`")]
