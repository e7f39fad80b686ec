"""How other processes of a home work with its service. They speak through the store alone."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from lorelog import limits, system
from lorelog.errors import SyncError
from lorelog.network.peers import PeerStatus, peer_views
from lorelog.replica import Replica

_LISTENING = "service addresses"
_PAUSE_SECONDS = 0.02


@contextmanager
def as_service(replica: Replica) -> Iterator[None]:
    """Be the home's one service."""
    home = replica.home
    with system.claimed(home.service) as claimed:
        if not claimed:
            raise SyncError(f"a service is running on {home.folder} already; stop that one first")
        publish(replica, [])
        yield


def publish(replica: Replica, addresses: list[str]) -> None:
    with replica.db.write(durable=False):
        replica.db.set_fact(_LISTENING, " ".join(addresses))


def addresses(replica: Replica) -> list[str]:
    """Where the service listens, if there is one and it does."""
    with replica.db.read():
        listening: str = replica.db.fact(_LISTENING) or ""
    return listening.split() if replica.home.is_served else []


def wait_for_addresses(replica: Replica) -> list[str]:
    """A service that has no port opens one when it sees an open invite."""
    for _ in _ticks(limits.CONNECT_SECONDS):
        if listening := addresses(replica):
            return listening
    raise SyncError(
        "the service cannot listen; see its log, and restart it with --listen HOST:PORT"
    )


def wait_for_connected_peers(replica: Replica) -> list[PeerStatus]:
    """Wait for the peers that are connected to the service to be in step with this home.

    Some cannot be dialled, as from behind NAT, and so can only be reached through the service.
    """
    connected: list[PeerStatus] = []
    for _ in _ticks(limits.SYNC_STALL_SECONDS):
        with replica.db.read():
            connected = [peer for view in peer_views(replica) if (peer := view.status()).connected]
        if not any(peer.behind or peer.ahead for peer in connected):
            break
    return connected


def _ticks(seconds: float) -> Iterator[None]:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        yield
        time.sleep(_PAUSE_SECONDS)
