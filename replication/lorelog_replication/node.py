"""`Node`: a `Memory` on the network, for programs that use trio."""

from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, closing
from functools import partial
from random import SystemRandom
from typing import Literal, Self

import trio
from trio.to_thread import run_sync

from lorelog import Change, Memory, limits
from lorelog.base.addresses import Address
from lorelog.engine.peer_status import has_undelivered
from lorelog.engine.roster import recovery_key as spelling
from lorelog.engine.roster.removal_notice import REMOVED
from lorelog.engine.store.notify import ChangeNotifier
from lorelog.entries.changes import ChangeFeed
from lorelog.errors import SyncError
from lorelog.workspace.host import WorkspaceHost
from lorelog_replication import node_jobs, relay, service, service_sync
from lorelog_replication.background_jobs import running_jobs
from lorelog_replication.invites import Code, kind_of, make_code
from lorelog_replication.protocol.swarm import Swarm
from lorelog_replication.transport import joining
from lorelog_replication.transport.gossip import Gossip
from lorelog_replication.transport.peering import Peering
from lorelog_replication.transport.port import Port
from lorelog_replication.transport.sync_round import SyncReport, SyncRound
from lorelog_replication.transport.tasks import Signal, background
from lorelog_replication.workspace import calls
from lorelog_replication.workspace.client import WorkspaceClient


class Node:
    def __init__(self, memory: Memory, peering: Peering, port: Port, nursery: trio.Nursery) -> None:
        self.memory = memory
        self._replica = memory.replica
        self._peering = peering
        self._port = port
        self._nursery = nursery
        self.workspace = WorkspaceClient(memory, self.sync)

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        memory: Memory,
        *,
        listen: str | Literal[False] | None = None,
        gossip: bool = True,
        as_service: bool = False,
        workspace_host: WorkspaceHost | None = None,
    ) -> AsyncIterator[Self]:
        """Run a node for as long as the block lasts.

        `listen` defaults to the setting, and failing that to a fixed port that opens only once
        there is someone to listen for. With `gossip` the node keeps its neighbours
        and its archive up to date; without, it does so only in `sync`. `as_service` is `serve`.
        With `hosted`, the node answers members' calls to that workspace.
        """
        replica = memory.replica
        settings = await run_sync(replica.settings.read)
        with ExitStack() as stack:
            if as_service:
                await run_sync(stack.enter_context, service.as_service(replica))
            notifier = stack.enter_context(closing(ChangeNotifier(replica.home.notifiers)))
            threads = stack.enter_context(ThreadPoolExecutor(limits.CHECKING_THREADS))
            await node_jobs.check_runs(replica)
            swarm = await run_sync(
                partial(Swarm, replica, SystemRandom(), service=as_service, threads=threads)
            )
            if gossip:
                stack.enter_context(running_jobs(memory))
            peering = Peering(replica, swarm, is_service=as_service)
            peering.listener.handler = (
                partial(calls.answer, workspace_host) if workspace_host else None
            )
            async with background() as nursery:
                port = Port(replica, peering, nursery, listen, settings.listen)
                for_port, for_views, for_requests = signals = [Signal() for _ in range(3)]
                await port.start(for_port)
                start = nursery.start_soon
                start(peering.driver.run)
                start(node_jobs.relay_writes, notifier, peering.driver.wake, signals)
                start(partial(node_jobs.update_views, memory, swarm, for_views, embed=as_service))
                if as_service:
                    start(node_jobs.keep_repairing, memory)
                    start(node_jobs.absorb_sessions, memory)
                    start(service_sync.answer_requests, replica, peering, nursery, for_requests)
                node = cls(memory, peering, port, nursery)
                if gossip:
                    start(Gossip(peering, mdns=settings.mdns).run)
                    start(node.workspace.keep_visiting)
                try:
                    yield node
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
        return await run_sync(make_code, self._replica, kind, address, listening_at)

    async def wait_for_joiner(self, code: str) -> str:
        """Wait for an invite's use and the first sync. Returns the new device's name."""
        return await joining.wait_for_joiner(self._replica, self._peering, Code.parse(code))

    async def join(
        self,
        code: str,
        *,
        confirm: Callable[[str], bool] | None = None,
        recovery_key: str | None = None,
        via: str | None = None,
    ) -> SyncReport:
        """Enter the inviter's network and sync with the inviter.

        A device invite makes this computer the inviter's own, so `confirm` is asked first, with
        their name. With `recovery_key`, this computer joins as that key's person. For a code that
        joins through a storage, `via` is what that storage is called here, if not the same.
        """
        recovery = None if recovery_key is None else spelling.read(recovery_key)
        parsed = Code.parse(code)
        joiner = joining.Joining(self._replica, parsed, recovery, confirm, self._parting)
        if parsed.storage:
            await relay.join(self.memory, joiner, parsed, via or parsed.storage)
            await self._port.reconsider()
            report = await self.sync()
            failure = None if report.reached else report.peers[-1].error
        else:
            address = await joiner.by_dialling()
            await self._port.reconsider()
            try:
                report, failure = await self.sync(str(address)), None
            except SyncError as error:
                failure = str(error)
        if failure:
            raise SyncError(f"joined, but {failure}; run `lorelog sync` to finish")
        return report

    async def sync(self, address: str | None = None) -> SyncReport:
        """Reconcile with each reachable peer and the archive. Returns when all is on disk.

        One that cannot be reached is in the report. With an `address`, it is an error.
        On a removed computer it is an error too, but only after trying, in case that was undone.
        """
        if address:
            report = await SyncRound(self._peering).run(str(Address.parse(address)), self._nursery)
        else:
            report = await self._sync_with_all()
        if await run_sync(self.memory.network.is_removed):
            raise SyncError(REMOVED)
        if address and not report.reached:
            raise SyncError(f"the sync failed ({report.peers[0].error})")
        return report

    async def _sync_with_all(self) -> SyncReport:
        archived = await relay.sync(self.memory)
        report = await SyncRound(self._peering).run(None, self._nursery)
        if self._peering.has_service_elsewhere:
            report = await service_sync.complete(self._replica, report)
        report = await self.workspace.after(report)
        if archived and report.received:
            archived = await relay.sync(self.memory, archived)
        return SyncReport([*report.peers, archived]) if archived else report

    async def leave(self, *, erase: bool = False) -> bool:
        """Hand over what is new, tell the others, and become a network of one.

        Returns whether anyone was told. `erase` deletes the team's entries from this computer only.
        """
        reached, told = await self._prepare_to_leave()
        if erase and not told and await run_sync(has_undelivered, self._replica):
            raise SyncError(
                "no peer can be reached, and none has this computer's latest team writes; try "
                "again when one can be, or to give those up, leave first and erase afterwards"
            )
        if reached:
            await run_sync(self.memory.network.resign)
            await self._sync_with_all()
        await run_sync(partial(self.memory.network.leave, erase=erase))
        return told

    async def _prepare_to_leave(self) -> tuple[bool, bool]:
        """Hand over what is new. Returns whether anything was reached, and whether a member was."""
        reached = (await self._sync_with_all()).reached
        told = not await run_sync(
            lambda: all(relay.reaches_nobody(self.memory, peer) for peer in reached)
        )
        if not told and await run_sync(self.memory.network.needs_a_successor):
            raise SyncError(
                "no peer can be reached to take over as admin; try again when one can be, or "
                "if all are gone for good, run `lorelog admin add WHO` first"
            )
        return bool(reached), told

    @asynccontextmanager
    async def _parting(self, network: bytes, device: bytes) -> AsyncIterator[None]:
        """Tell the present team of a move, once the block has won a place in that network."""
        access = await run_sync(self._replica.read_access)
        is_leaving = device != access.identity.device
        if is_leaving:
            await self._prepare_to_leave()
        yield
        if is_leaving:
            await run_sync(self.memory.network.resign)
        elif network != access.identity.network and len(access.roster.members) > 1:
            await run_sync(self.memory.network.hand_over)
        else:
            return
        await self._sync_with_all()

    @asynccontextmanager
    async def changes(self) -> AsyncIterator[AsyncIterator[Change]]:
        """Subscribe to what is added, edited and removed, by this process, another, or a peer."""
        with await run_sync(self.memory.changes) as feed, closing(_Changes(feed)) as changes:
            yield changes


class _Changes(AsyncIterator[Change]):
    """Not a generator, which would end for good once a wait in it had timed out."""

    def __init__(self, feed: ChangeFeed) -> None:
        self._feed = feed
        self._is_open = True

    def close(self) -> None:
        self._is_open = False

    async def __anext__(self) -> Change:
        if not self._is_open:
            raise StopAsyncIteration
        while (change := await run_sync(self._feed.get, 0)) is None:
            await trio.lowlevel.wait_readable(self._feed.notifier)
        return change
