"""What a home's service tells the home's other processes about itself, through the database."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from lorelog import limits
from lorelog.base import system
from lorelog.engine.replica import Replica
from lorelog.errors import SyncError

_LISTENING = "service addresses"
_VARIABLES = "service variables"


@contextmanager
def as_service(replica: Replica) -> Iterator[None]:
    """Be the home's one service."""
    home = replica.home
    with system.claimed(home.service) as claimed:
        if not claimed:
            raise SyncError(f"a service is running on {home.folder} already; stop that one first")
        with replica.db.write(durable=False):
            publish(replica, [])
            names = (name for name, value in os.environ.items() if value and name.isascii())
            replica.db.set_meta(_VARIABLES, " ".join(names))
        yield


def publish(replica: Replica, addresses: list[str]) -> None:
    with replica.db.write(durable=False):
        replica.db.set_meta(_LISTENING, " ".join(addresses))


def addresses(replica: Replica) -> list[str]:
    """Where the service listens, if there is one and it does."""
    with replica.db.read():
        listening: str = replica.db.get_meta(_LISTENING) or ""
    return listening.split() if replica.home.is_served else []


def variables(replica: Replica) -> set[str]:
    """The names of the variables in the service's environment, if there is a service."""
    with replica.db.read():
        names: str = replica.db.get_meta(_VARIABLES) or ""
    return set(names.split()) if replica.home.is_served else set()


def wait_for_addresses(replica: Replica) -> list[str]:
    """A service that has no port opens one when it sees an open invite."""
    deadline = time.monotonic() + limits.CONNECT_SECONDS
    while not (listening := addresses(replica)):
        if time.monotonic() > deadline:
            raise SyncError(
                "the service cannot listen; see its log, and restart it with --listen HOST:PORT"
            )
        time.sleep(limits.SERVICE_POLL_SECONDS)
    return listening
