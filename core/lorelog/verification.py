"""Checking a whole home: the database file and the logs, then all that is made from them."""

from collections.abc import Callable, Iterable

from lorelog.log.audit import Fault, audit
from lorelog.replica import Replica
from lorelog.search import audit as search
from lorelog.store.database import may_be_damage

RESCUE = "run `lorelog repair`"


def verify(replica: Replica) -> list[Fault]:
    return [*verify_state(replica), *_waiting(replica)]


def verify_logs(replica: Replica) -> list[Fault]:
    return [*_faults(replica, "the logs", lambda: audit(replica.ledger)), *_waiting(replica)]


def verify_state(replica: Replica) -> list[Fault]:
    """What only making `state.db` again can mend. Each check relies on those before it."""

    def structure() -> Iterable[Fault]:
        return (Fault(f"the database is damaged: {line}") for line in replica.db.damage())

    def peers() -> Iterable[Fault]:
        replica.peers.all()
        return ()

    if found := _faults(replica, "the logs", lambda: audit(replica.ledger)):
        return found
    if found := _faults(replica, "the database", structure):
        return found
    return [
        *_faults(replica, "the entries", lambda: _views(replica), caught_up=True),
        *_faults(replica, "what is known of peers", peers),
    ]


def _views(replica: Replica) -> Iterable[Fault]:
    if replica.projection.behind:  # The home cannot be written, or its journal is damaged.
        return ()
    return [*replica.projection.audit()] or map(Fault, search.audit(replica.db))


def _waiting(replica: Replica) -> list[Fault]:
    def damaged() -> Iterable[Fault]:
        problem = "it was damaged, and no good copy has come yet"
        return (Fault.at(header.ref, problem) for header in replica.ledger.damage.all())

    return _faults(replica, "the list of damaged operations", damaged)


def _faults(
    replica: Replica, subject: str, check: Callable[[], Iterable[Fault]], *, caught_up: bool = False
) -> list[Fault]:
    """A check that meets damage may fail in any way, and that is a finding too."""
    try:
        with replica.reading() if caught_up else replica.db.read():
            return list(check())
    except Exception as error:
        if may_be_damage(error):
            return [Fault(f"{subject} cannot be read")]
        raise
