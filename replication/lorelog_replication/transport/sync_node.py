"""`SyncNode`: a replica on the network. It needs only the engine, and knows nothing of entries."""

import logging
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, closing
from functools import partial
from random import SystemRandom
from typing import Literal, Self

import trio
from msgspec.structs import replace
from trio.to_thread import run_sync

from lorelog import limits
from lorelog.base.addresses import Address
from lorelog.engine import bare
from lorelog.engine.network import Network
from lorelog.engine.peer_status import has_undelivered
from lorelog.engine.replica import Replica
from lorelog.engine.roster import recovery_key as spelling
from lorelog.engine.roster.removal_notice import REMOVED
from lorelog.errors import InvalidInputError, LorelogError, SyncError
from lorelog_replication.protocol.handshake import RequestHandler
from lorelog_replication.protocol.invites import Code, kind_of, make_code
from lorelog_replication.protocol.swarm import Swarm
from lorelog_replication.protocol.vector_requests import VectorSource
from lorelog_replication.transport import joining, service_state, service_sync
from lorelog_replication.transport.gossip import Gossip
from lorelog_replication.transport.peering import Peering
from lorelog_replication.transport.port import Port
from lorelog_replication.transport.sync_round import PeerResult, SyncReport, SyncRound
from lorelog_replication.transport.tasks import Signal, background, signal_writes

logger = logging.getLogger("lorelog.sync")


class SyncNode:
    """A replica on the network, under trio: `async with SyncNode(replica).running() as node`."""

    def __init__(
        self, replica: bare.Replica | Replica, vector_source: VectorSource | None = None
    ) -> None:
        self._replica = bare.inner(replica) if isinstance(replica, bare.Replica) else replica
        self._vector_source = vector_source

    @asynccontextmanager
    async def running(
        self,
        *,
        listen: str | Literal[False] | None = None,
        gossip: bool = True,
        as_service: bool = False,
        handler: RequestHandler | None = None,
        first_listen: str | None = None,
    ) -> AsyncIterator[Self]:
        """Run the node for as long as the block lasts.

        `listen` defaults to the setting, and failing that to a fixed port that opens only once
        there is someone to listen for. With `gossip` the node keeps its neighbours up to date;
        without, it does so only in `sync`. With `as_service` it is the home's one service.
        A `handler` answers members' signed calls. On a second team's home, `first_listen` is where
        the first team listens, if not where its setting says.
        """
        replica = self._replica
        settings = await run_sync(replica.settings.read)
        async with AsyncExitStack() as stack:
            self._cleanup = stack  # runs after the goodbyes, but while this is still the service
            if as_service:
                await run_sync(stack.enter_context, service_state.as_service(replica))
            notifier = stack.enter_context(closing(replica.feed_notifier()))
            threads = stack.enter_context(ThreadPoolExecutor(limits.CHECKING_THREADS))
            try:  # This comes first, so that the first sync asks for any damaged bodies.
                await run_sync(replica.scrub)
            except Exception as error:
                is_expected = isinstance(error, LorelogError)
                logger.warning("cannot check the log: %s", error, exc_info=not is_expected)
            swarm = partial(Swarm, replica, SystemRandom(), service=as_service, threads=threads)
            self._swarm = await run_sync(partial(swarm, vector_source=self._vector_source))
            self._peering = peering = Peering(replica, self._swarm, is_service=as_service)
            peering.listener.handler = handler
            async with background() as nursery:
                self._nursery, start = nursery, nursery.start_soon
                self._port = Port(replica, peering, nursery, listen, settings.listen, first_listen)
                for_port, for_requests = signals = Signal(), Signal()
                await self._port.start(for_port)
                start(peering.driver.run)
                start(peering.driver.keep_pulse)
                start(signal_writes, notifier, peering.driver.wake, signals)
                if as_service:
                    start(service_sync.answer_requests, replica, peering, nursery, for_requests)
                if gossip:
                    start(Gossip(peering, mdns=settings.mdns).run)
                try:
                    yield self
                finally:
                    await peering.driver.say_goodbye()

    @property
    def address(self) -> str | None:
        """Where the node listens, if it does."""
        address = self._peering.listener.address
        return str(address) if address else None

    async def invite(
        self, *, device: bool = False, workspace: bool = False, address: str | None = None
    ) -> str:
        """A code for a teammate, another computer of one's own, or the network's workspace.

        It works once, within a day, while this node or the home's service runs. `address` is where
        the joiner can reach this computer, if that is not one of its own addresses.
        """
        self._port.check_can_invite()
        listening_at = partial(trio.from_thread.run, self._port.addresses_for_joiner)
        kind = kind_of(device=device, workspace=workspace)
        code = await run_sync(make_code, self._replica, kind, address, listening_at)
        return str(replace(Code.parse(code), is_bare=self._replica.home.is_bare))

    async def wait_for_joiner(self, code: str) -> str:
        """Wait for an invite's use and the first sync. Returns the new device's name."""
        return await joining.wait_for_joiner(self._replica, self._peering, Code.parse(code))

    async def join(
        self,
        code: str,
        *,
        confirm: Callable[[str], bool] | None = None,
        recovery_key: str | None = None,
    ) -> SyncReport:
        """Enter the inviter's network and sync with the inviter.

        A device invite makes this computer the inviter's own, so `confirm` is asked first, with
        their name. With `recovery_key`, this computer joins as that key's person.
        """
        joiner = self._joiner(code, confirm, recovery_key)
        if joiner.code.storage:
            raise InvalidInputError("that code joins through a storage; use it with a `Node`")
        return await self._first_sync(str(await joiner.by_dialling()))

    def _joiner(
        self, code: str, confirm: Callable[[str], bool] | None, recovery_key: str | None
    ) -> joining.Joining:
        recovery = None if recovery_key is None else spelling.read(recovery_key)
        parsed = Code.parse(code)
        if parsed.is_bare != self._replica.home.is_bare:
            raise InvalidInputError(
                "a memory and a bare replica cannot be in one network; ask for an invite from "
                + ("a memory" if parsed.is_bare else "a bare replica")
            )
        return joining.Joining(
            self._replica, parsed, recovery, confirm, self._check_move, self._parting
        )

    async def _first_sync(self, address: str | None) -> SyncReport:
        await self._port.reconsider()
        try:
            report = await self.sync(address)
            if not report.reached:
                raise SyncError(report.peers[-1].error)
        except SyncError as error:
            raise SyncError(f"joined, but {error}; run `lorelog sync` to finish") from None
        return report

    async def sync(self, address: str | None = None) -> SyncReport:
        """Reconcile with each reachable peer. Returns when all is on disk.

        One that cannot be reached is in the report. With an `address`, it is an error.
        On a removed computer it is an error too, but only after trying, in case that was undone.
        """
        if address:
            report = await self._round(str(Address.parse(address)))
        else:
            report = await self._sync_with_all()
        if await run_sync(self._is_removed):
            raise SyncError(REMOVED)
        if address and not report.reached:
            raise SyncError(f"the sync failed ({report.peers[0].error})")
        return report

    async def leave(self, *, erase: bool = False) -> bool:
        """Hand over what is new, tell the others, and become a network of one.

        Returns whether anyone was told. `erase` deletes this computer's copy of the team's data.
        """
        reached, told = await self._prepare_to_leave()
        if erase and not told and await run_sync(has_undelivered, self._replica):
            raise SyncError(
                "no peer can be reached, and none has this computer's latest team writes; try "
                "again when one can be, or to give those up, leave first and erase afterwards"
            )
        if reached:
            await run_sync(self._resign)
            await self._sync_with_all()
        await run_sync(lambda: self._network().leave(erase=erase))
        return told

    def _network(self) -> Network:
        return Network(self._replica)

    async def _round(self, address: str | None) -> SyncReport:
        return await SyncRound(self._peering).run(address, self._nursery, self._before_hanging_up)

    async def _before_hanging_up(self) -> None:
        """The logs are in step, and the peers are still connected. `Node` fetches vectors here."""

    # `Node` extends these two with its archive.

    async def _sync_with_all(self) -> SyncReport:
        if not self._peering.has_service_elsewhere:
            return await self._round(None)
        async with background() as nursery:
            nursery.start_soon(service_sync.forewarn, self._replica)
            report = await self._round(None)
        return await service_sync.complete(self._replica, report)

    def _reaches_a_member(self, peer: PeerResult) -> bool:
        return True

    async def _prepare_to_leave(self) -> tuple[bool, bool]:
        """Hand over what is new. Returns whether anything was reached, and whether a member was."""
        reached = (await self._sync_with_all()).reached
        told = await run_sync(any, map(self._reaches_a_member, reached))
        if not told and await run_sync(self._needs_a_successor):
            raise SyncError(
                "no peer can be reached to take over as admin; try again when one can be, or "
                "if all are gone for good, run `lorelog admin add WHO` first"
            )
        return bool(reached), told

    async def _check_move(self, network: bytes, device: bytes) -> None:
        if device != (await run_sync(self._replica.read_access)).identity.device:
            await self._prepare_to_leave()

    @asynccontextmanager
    async def _parting(self, network: bytes, device: bytes) -> AsyncIterator[None]:
        """Tell the present team of a move, once the block has won a place in that network."""
        access = await run_sync(self._replica.read_access)
        is_leaving = device != access.identity.device
        await self._check_move(network, device)
        yield
        if is_leaving:
            await run_sync(self._resign)
        elif network != access.identity.network and len(access.roster.members) > 1:
            await run_sync(self._hand_over)
        else:
            return
        await self._sync_with_all()

    def _is_removed(self) -> bool:
        with self._replica.db.read():
            return self._replica.membership.is_removed

    def _needs_a_successor(self) -> bool:
        """Whether the team would have no admin without this computer."""
        membership = self._replica.membership
        with self._replica.db.read():
            return not membership.is_removed and bool(membership.successor(membership.others()))

    def _resign(self) -> None:
        with self._replica.observer.writing():
            self._replica.membership.resign()

    def _hand_over(self) -> None:
        """If this person is the only admin, make the most senior of the others one too."""
        with self._replica.observer.writing():
            access = self._replica.access()
            others = access.roster.people.keys() - {access.identity.person}
            self._replica.membership.hand_over(others)
