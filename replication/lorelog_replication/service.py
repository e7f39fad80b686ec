"""What commands need of the home's service. None of it loads trio."""

from functools import partial

from lorelog import DamagedError, Memory
from lorelog.base.home import Home
from lorelog.memory.internals import replica_of
from lorelog_replication.protocol.invites import make_code
from lorelog_replication.protocol.messages import InviteKind
from lorelog_replication.transport.service_state import wait_for_addresses


def open_memory() -> Memory:
    """Nobody watches a service start, so it first mends whatever keeps the home from opening."""
    try:
        return Memory.open(download=False)
    except DamagedError:
        from lorelog_replication.offline_repair import mend_unattended  # slow to import

        mend_unattended(Home.open(None))
        return Memory.open(download=False)


def invite(memory: Memory, kind: InviteKind, address: str | None) -> str:
    """A code that the running service will honour."""
    replica = replica_of(memory)
    return make_code(replica, kind, address, partial(wait_for_addresses, replica))
