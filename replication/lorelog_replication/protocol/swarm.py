"""All of one process's sessions, stepped together. This is what a transport drives.

    session = swarm.open(device, now)                    # once the peer has proved who it is
    session.feed(data, now)                              # whenever bytes come
    for session, data in swarm.step(now, writable).items(): ...
    swarm.drop(session, error)                           # once the connection is gone

Step again when bytes come, a send finishes, the store changes, or `next_step_at` is reached. Calls
read and write the store, so they may block, and must come from one thread at a time.
"""

import logging
from collections.abc import Collection
from concurrent.futures import Executor
from contextlib import suppress
from random import Random

from lorelog.base.encoding import encode
from lorelog.engine.log.operation import LogName
from lorelog.engine.log.run import Columns, Run
from lorelog.engine.replica import Replica
from lorelog.errors import StoreError, SyncError
from lorelog_replication.protocol.broadcast_tree import BroadcastTree
from lorelog_replication.protocol.inventory import Holdings
from lorelog_replication.protocol.known_addresses import KnownAddresses
from lorelog_replication.protocol.peer_notes import PeerNotes
from lorelog_replication.protocol.receipt_store import ReceiptStore
from lorelog_replication.protocol.session import Ending, SessionContext, SyncSession
from lorelog_replication.protocol.vector_requests import VectorSource

logger = logging.getLogger("lorelog.sync")

_EMPTY_RUN = Run(LogName(b"", b"", b""), 1, b"", b"", b"", encode(Columns(b"", [], [], [])))


class Swarm:
    def __init__(
        self,
        replica: Replica,
        rng: Random,
        *,
        service: bool = False,
        threads: Executor | None = None,
        vector_source: VectorSource | None = None,
    ) -> None:
        """Only the `service` says in `status` who is connected. `threads` check runs."""
        self._replica = replica
        self.holdings = Holdings(replica)
        self.known_addresses = KnownAddresses(replica, self.holdings)
        receipt_store = ReceiptStore(replica, self.holdings)
        self.notes = PeerNotes(replica, self.known_addresses, receipt_store, service=service)
        self._broadcast_tree = BroadcastTree(self.holdings)
        instance = rng.randbytes(16)
        self._local = SessionContext(
            replica,
            self.holdings,
            self.known_addresses,
            receipt_store,
            instance,
            rng,
            threads,
            vector_source,
        )
        self.sessions: list[SyncSession] = []
        self.met: set[bytes] = set()  # the devices with which there has been a session
        self._owes_after_sync = False
        with replica.db.read():
            self._repaired_us = replica.repaired_us()
            self.known_addresses.load()
            self.is_removed = replica.membership.is_removed
        if threads:
            # A policy may be slow the first time that it is asked, so ask before a real run comes.
            threads.submit(replica.ledger.policy.refusals, _EMPTY_RUN)

    @property
    def is_catching_up(self) -> bool:
        """Whether operations are on their way, or a one-off sync has yet to finish."""
        return self._broadcast_tree.is_catching_up or any(s.is_brief for s in tuple(self.sessions))

    @property
    def next_step_at(self) -> float | None:
        times = [self._broadcast_tree.next_look_at, self.notes.next_save_at]
        for session in self.sessions:
            if session.ending is None:
                times.append(0.0 if session.has_backlog else session.silent_at)
                if reconciler := session.reconciler:
                    times += (session.check_at, reconciler.bodies.next_round_at)
                    times.append(reconciler.receipts.paused_until)
        return min((time for time in times if time is not None), default=None)

    def open(
        self, device: bytes, now: float, *, brief: bool = False, host: str | None = None
    ) -> SyncSession:
        """`host` is where the peer dialled from, or None if we dialled."""
        self.met.add(device)
        with self._replica.db.read():
            self._refresh()
            session = SyncSession(self._local, device, now, brief=brief, host=host)
        self.sessions.append(session)
        return session

    def drop(self, session: SyncSession, error: str | None) -> None:
        """`error` is why the connection was lost, should the session not have ended already."""
        ending = session.ending = session.ending or Ending(error)
        self.sessions.remove(session)
        self._broadcast_tree.forget(session)
        self.notes.ended(session)
        if ending.error:
            _, name = self.holdings.access.display_names(session.device)
            logger.warning("sync with %s ended: %s", name, ending.error)

    def close(self) -> None:
        for session in self.sessions:
            session.close()

    def refresh(self) -> None:
        """Take in, now, what has been learned of addresses and what other processes have done."""
        self.notes.save(self.sessions)
        with self._replica.db.read():
            self._refresh()

    def step(self, now: float, writable: Collection[SyncSession]) -> dict[SyncSession, bytes]:
        """Act on all that has happened. Returns what to send on the `writable` connections.

        A session that has ended gives its final messages, and should then be dropped.
        """
        for session in self.sessions:
            if session.has_backlog and session.ending is None:
                self._take_input(session, now)
        self._close_duplicates(now)
        if self._owes_after_sync and self._plan(now):
            self._owes_after_sync = False
            with suppress(StoreError):
                self._replica.observer.after_sync()
        with self._replica.db.read():
            self._plan(now)
            output = {s: self._output(s, now) for s in self.sessions if s in writable}
        self.notes.save_if_due(self.sessions, now)
        return {session: data for session, data in output.items() if data}

    def _take_input(self, session: SyncSession, now: float) -> None:
        before = session.reconciler.received if session.reconciler else 0
        session.handle_input(now)
        self.notes.heard(session)
        if reconciler := session.reconciler:
            self._owes_after_sync |= reconciler.received > before
            if reconciler.brought_missing_bodies:
                reconciler.brought_missing_bodies = False
                self._want_bodies()

    def _plan(self, now: float) -> bool:
        """Returns whether we hold all that has been announced."""
        with self._replica.db.read():
            self._refresh()
            for session in self.sessions:
                if session.ending is None:
                    session.review(now)
            self._broadcast_tree.plan(self.sessions, now)
        return not self._broadcast_tree.is_catching_up

    def _refresh(self) -> None:
        if (repaired_us := self._replica.repaired_us()) != self._repaired_us:
            self._repaired_us = repaired_us
            self.close()  # A repair may have lost operations that the peers were told we hold.
        access = self.holdings.access
        moved = self.holdings.refresh()
        for session in self.sessions:
            if session.reconciler and moved:
                session.reconciler.moved(moved)
        self.known_addresses.load()
        self.is_removed = self._replica.membership.is_removed
        if self.holdings.access is not access:
            self._want_bodies()  # A review may have asked for erased ones back.

    def _want_bodies(self) -> None:
        for session in self.sessions:
            if session.reconciler:
                session.reconciler.bodies.want_more()

    def _output(self, session: SyncSession, now: float) -> bytes:
        try:
            return session.output(now)
        except SyncError as error:
            session.ending = Ending(str(error))
            return b""

    def _close_duplicates(self, now: float) -> None:
        """Two processes need one connection. Both choose the same one to keep."""
        kept: dict[tuple[bytes, bytes], SyncSession] = {}
        for newer in self.sessions:
            if newer.ending or newer.their_hello is None or newer.is_brief:
                continue
            instance = newer.their_hello.instance
            if older := kept.get((newer.device, instance)):
                # A peer dials again if it thinks the old one dead. But if both dialled at once,
                # the one that the lower instance dialled stays.
                at_once = older.dialled != newer.dialled and now - older.opened_at < 2.0
                if at_once and older.dialled == (self._local.instance < instance):
                    newer.close()
                    continue
                older.close()
            kept[newer.device, instance] = newer
