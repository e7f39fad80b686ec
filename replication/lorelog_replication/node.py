"""`Node`: a `Memory` on the network, for programs that use trio.

It is a `SyncNode` that also syncs with the archive, exchanges vectors, visits the workspace and
runs background jobs.
"""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Literal, Self

import trio
from trio.to_thread import run_sync

from lorelog import Change, Memory
from lorelog.engine.network import Network
from lorelog.errors import LorelogError, NotAllowedError
from lorelog.memory.internals import exchange_of, parts_of, replica_of
from lorelog.workspace.host import WorkspaceHost
from lorelog_replication import archive_peer, jobs, offsite, storage_join
from lorelog_replication.job_runner import JobRunner
from lorelog_replication.join_record import JoinFile
from lorelog_replication.transport.sync_node import SyncNode
from lorelog_replication.transport.sync_round import PeerResult, SyncReport
from lorelog_replication.vector_fetcher import VectorFetcher
from lorelog_replication.workspace import calls
from lorelog_replication.workspace.client import WorkspaceClient


class Node(SyncNode):
    """A memory on the network, under trio: `async with Node.open(memory) as node`."""

    def __init__(self, memory: Memory) -> None:
        parts_of(memory).store.require_member()
        super().__init__(replica_of(memory), exchange_of(memory).held)
        self.memory: Memory = memory
        self.workspace: WorkspaceClient = WorkspaceClient(memory, self.sync)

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
        first_listen: str | None = None,
    ) -> AsyncIterator[Self]:
        """Run a node for as long as the block lasts. `SyncNode.running` explains the options.

        With `gossip` it keeps the archive up to date too. With `workspace_host` it answers
        members' calls to that workspace.
        """
        node, runner = cls(memory), JobRunner(memory)
        handler = partial(calls.answer, workspace_host) if workspace_host else None
        running = node.running(
            listen=listen,
            gossip=gossip,
            as_service=as_service,
            handler=handler,
            first_listen=first_listen,
        )
        async with running:
            node._cleanup.push_async_callback(_stop, runner)
            runner.start(
                jobs.indexing(memory, lambda: node._swarm.is_catching_up, embed=as_service)
            )
            if as_service:
                runner.start(*jobs.of_the_service(memory))
            if gossip:
                runner.start(
                    *jobs.offsite(memory), jobs.joining(memory, partial(advance_join, memory))
                )
                node._nursery.start_soon(node.workspace.keep_visiting)
                node._nursery.start_soon(node._vector_fetcher().keep_fetching)
            yield node

    async def join(
        self,
        code: str,
        *,
        confirm: Callable[[str], bool] | None = None,
        recovery_key: str | None = None,
        via: str | None = None,
        share_earlier: bool = False,
        adds_team: bool = False,
    ) -> SyncReport:
        """As `SyncNode.join`. The last three options are for a code that joins through a storage.

        If the inviter does not answer soon, it raises `JoinWaitingError`, and a later `sync` or any
        node that gossips finishes the join. `via` is what the storage is called here, if not the
        same. `share_earlier` gives the new team the team entries from before. With `adds_team`,
        this home was made for the join, and is discarded if that fails later.
        """
        joiner = self._joiner(code, confirm, recovery_key)
        # Joining may give personal entries new ids, which a saved memory file would not know.
        await run_sync(parts_of(self.memory).file.look)
        if joiner.code.storage:
            await storage_join.join(
                self.memory, joiner, via, share_earlier=share_earlier, adds_team=adds_team
            )
            return await self._first_sync(None)
        address = await joiner.by_dialling()
        await self._end_earlier_join()
        return await self._first_sync(str(address))

    async def sync(self, address: str | None = None) -> SyncReport:
        """It first finishes a join through a storage, if the inviter has answered."""
        if address is None and await run_sync(jobs.is_joining, self.memory.home):
            with suppress(LorelogError):  # The join's record has the reason, and the sync goes on.
                if await run_sync(storage_join.look, self.memory, abandon_on_cancel=True):
                    await storage_join.enter(self.memory, self._parting)
        return await super().sync(address)

    async def leave(self, *, erase: bool = False) -> bool:
        """As `SyncNode.leave`. It also ends a join through a storage that is still waiting."""
        told = await super().leave(erase=erase)
        await self._end_earlier_join()
        return told

    @asynccontextmanager
    async def changes(self) -> AsyncIterator[AsyncIterator[Change]]:
        """Subscribe to what is added, edited and removed, by this process, another, or a peer."""
        from lorelog.async_memory.changes import subscribed
        from lorelog.async_memory.workers import Workers, finish

        workers = Workers()
        try:
            async with subscribed(workers, self.memory.changes) as changes:
                yield changes
        finally:
            await finish(workers.close)

    async def _end_earlier_join(self) -> None:
        if await run_sync(JoinFile(self.memory.home).read):
            with suppress(NotAllowedError):  # It was to this same team, and a sync finishes it.
                await run_sync(storage_join.call_off, self.memory, abandon_on_cancel=True)

    async def _check_move(self, network: bytes, device: bytes) -> None:
        if team := await run_sync(offsite.other_team_in, self.memory, network):
            raise NotAllowedError(f"this computer is in that team already, under the name {team}")
        await super()._check_move(network, device)

    async def _sync_with_all(self) -> SyncReport:
        archived = await archive_peer.sync(self.memory)
        report = await self.workspace.after(await super()._sync_with_all())
        if archived and report.received:
            archived = await archive_peer.sync(self.memory, archived)
        return SyncReport([*report.peers, archived]) if archived else report

    async def _before_hanging_up(self) -> None:
        await self._vector_fetcher().fetch()

    def _network(self) -> Network:
        return self.memory.network

    def _vector_fetcher(self) -> VectorFetcher:
        return VectorFetcher(exchange_of(self.memory), self._peering.driver)

    def _reaches_a_member(self, peer: PeerResult) -> bool:
        return not archive_peer.reaches_nobody(self.memory, peer)


def advance_join(memory: Memory) -> None:
    """Look for the answer to a join through a storage, and finish it if there is one. It blocks."""

    async def finish() -> None:
        async with Node.open(memory, listen=False, gossip=False) as node:
            await node.sync()

    if storage_join.look(memory):
        trio.run(finish)


async def _stop(runner: JobRunner) -> None:
    with trio.CancelScope(shield=True):
        await run_sync(runner.close)
