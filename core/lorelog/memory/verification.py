"""Checking a whole home: the database file and the logs, then all that is made from them."""

import shutil
from collections.abc import Callable, Iterable

from lorelog.base import system
from lorelog.engine.log.audit import Fault, audit
from lorelog.engine.store.database import may_be_damage
from lorelog.entries.store import EntryStore
from lorelog.errors import DamagedError, StoreError
from lorelog.search import audit as search

RESCUE = "run `lorelog repair`"


def verify(store: EntryStore) -> list[Fault]:
    return [*verify_state(store), *_waiting(store)]


def verify_logs(store: EntryStore) -> list[Fault]:
    return [*_faults(store, "the logs", lambda: audit(store.replica.ledger)), *_waiting(store)]


def verify_state(store: EntryStore) -> list[Fault]:
    """What only making `state.db` again can mend. Each check relies on those before it."""

    def structure() -> Iterable[Fault]:
        return (Fault(f"the database is damaged: {line}") for line in store.db.damage())

    def peers() -> Iterable[Fault]:
        store.replica.peers.all()
        return ()

    if found := _faults(store, "the logs", lambda: audit(store.replica.ledger)):
        return found
    if found := _faults(store, "the database", structure):
        return found
    return [
        *_faults(store, "the entries", lambda: _views(store), caught_up=True),
        *_faults(store, "what is known of peers", peers),
    ]


def _views(store: EntryStore) -> Iterable[Fault]:
    if store.projection.behind:  # The home cannot be written, or its journal is damaged.
        return ()
    return [*store.projection.audit()] or map(Fault, search.audit(store.db))


def _waiting(store: EntryStore) -> list[Fault]:
    def damaged() -> Iterable[Fault]:
        problem = "it was damaged, and no good copy has come yet"
        return (Fault.at(header.ref, problem) for header in store.replica.ledger.damage.all())

    return _faults(store, "the list of damaged operations", damaged)


def _faults(
    store: EntryStore,
    subject: str,
    check: Callable[[], Iterable[Fault]],
    *,
    caught_up: bool = False,
) -> list[Fault]:
    """A check that meets damage may fail in any way, and that is a finding too."""
    try:
        with store.reading() if caught_up else store.db.read():
            return list(check())
    except Exception as error:
        if may_be_damage(error):
            return [Fault(f"{subject} cannot be read")]
        raise


def rebuild_views(store: EntryStore) -> None:
    if faults := verify_logs(store):  # The views may hold the only good copy.
        raise StoreError(f"the log is damaged ({faults[0]}); {RESCUE}")
    with store.db.write():
        store.projection.reset_in_batches()
    with system.explained(store.home.folder):
        if store.home.views.exists():
            shutil.rmtree(store.home.views)
    try:
        store.catch_up()
    except DamagedError:  # Rows whose index is damaged can only go all at once.
        with store.db.write():
            store.projection.reset()
        store.catch_up()
