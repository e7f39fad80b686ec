"""What commands need of the home's service. None of it loads trio."""

import time
from functools import partial
from pathlib import Path

from lorelog import DamagedError, Memory, limits
from lorelog.base.home import Home
from lorelog.memory.internals import replica_of
from lorelog_replication.protocol.invites import make_code
from lorelog_replication.protocol.messages import InviteKind
from lorelog_replication.transport.service_state import wait_for_addresses


def open_memory(home: Path | None = None) -> Memory:
    """Nobody watches a service start, so it first mends whatever keeps the home from opening."""
    try:
        return Memory.open(home, download=False)
    except DamagedError:
        from lorelog_replication.offline_repair import mend_unattended  # slow to import

        mend_unattended(Home.open(home))
        return Memory.open(home, download=False)


def is_serving(memory: Memory) -> bool:
    """A running service takes a moment to notice a team that has just been added."""
    first, deadline = Home(memory.home).first, time.monotonic() + limits.CONNECT_SECONDS
    while not memory.is_served and first and Home(first).is_served and time.monotonic() < deadline:
        time.sleep(limits.SERVICE_POLL_SECONDS)
    return memory.is_served


def invite(memory: Memory, kind: InviteKind, address: str | None) -> str:
    """A code that the running service will honour."""
    replica = replica_of(memory)
    return make_code(replica, kind, address, partial(wait_for_addresses, replica))
