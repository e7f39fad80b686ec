"""`Node`: a `Memory` on the network, for programs that use trio."""

import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import ExitStack, aclosing, asynccontextmanager
from functools import partial
from random import SystemRandom
from typing import Literal, Self

import trio
from trio.to_thread import run_sync

from lorelog import Change, Memory, limits
from lorelog.addresses import DEFAULT_PORT, Address
from lorelog.errors import InvalidInputError, SyncError
from lorelog.roster import recovery_key as spelling
from lorelog_replication import service
from lorelog_replication.invites import Code, Invites, make_code
from lorelog_replication.protocol.swarm import Swarm
from lorelog_replication.transport import joining
from lorelog_replication.transport.peering import Peering
from lorelog_replication.transport.sync_round import PeerResult, SyncReport, SyncRound
from lorelog_replication.upkeep import Upkeep

logger = logging.getLogger("lorelog.sync")

_EVERYWHERE = Address("0.0.0.0", DEFAULT_PORT)


class Node:
    def __init__(
        self, memory: Memory, swarm: Swarm, nursery: trio.Nursery, *, is_service: bool
    ) -> None:
        self.memory = memory
        self._replica = memory.replica
        self._nursery = nursery
        self._is_service = is_service
        self._peering = Peering(memory.replica, swarm, publish=is_service)
        self._pump = self._peering.pump
        self._default_address: Address | None = None  # to listen on, once there is a reason to
        self._opening = trio.Lock()

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        memory: Memory,
        *,
        listen: str | Literal[False] | None = None,
        gossip: bool = True,
        as_service: bool = False,
    ) -> AsyncIterator[Self]:
        """Run a node for as long as the block lasts.

        `listen` defaults to the setting, and failing that to a fixed port that opens only once
        there is someone to listen for. With `gossip` the node keeps connections to its neighbours
        and pushes each write; without, it dials only in `sync`. `as_service` is `lorelog serve`.
        """
        replica, failure = memory.replica, None
        with ExitStack() as stack:
            if as_service:
                await run_sync(stack.enter_context, service.as_service(replica))
            swarm = await run_sync(partial(Swarm, replica, SystemRandom(), service=as_service))
            upkeep = stack.enter_context(Upkeep(memory, swarm, embed=as_service))
            async with trio.open_nursery() as nursery:
                node = cls(memory, swarm, nursery, is_service=as_service)
                try:
                    await node._start(listen, gossip, upkeep)
                    yield node
                except (Exception, KeyboardInterrupt) as error:
                    failure = error  # Raised below, so that it is not wrapped in a group.
                await node._say_goodbye()
                nursery.cancel_scope.cancel()
            await run_sync(swarm.notes.save, swarm.sessions)
        if failure:
            raise failure

    @property
    def address(self) -> str | None:
        """Where the node listens, if it does."""
        address = self._peering.listener.address
        return str(address) if address else None

    async def invite(self, *, device: bool = False, address: str | None = None) -> str:
        """A code for a teammate or, with `device`, for another computer of one's own.

        It works once, within a day, while this node or the home's service runs. `address` is where
        the joiner can reach this computer, if that is not one of its own addresses.
        """
        await self._listen(self._default_address)
        if not self.address:
            raise InvalidInputError("a node that does not listen cannot invite; give it `listen`")
        code = partial(make_code, self._replica, device, address, lambda: self._peering.addresses)
        return await run_sync(code)

    async def wait_for_joiner(self, code: str) -> str:
        """Wait for an invite's use and the first sync. Returns the new device's name."""
        replica, swarm, secret = self._replica, self._pump.swarm, Code.parse(code).secret

        def joiner() -> bytes | None:
            with replica.db.read():
                return Invites(replica).find(secret).used_by

        with trio.move_on_after(limits.INVITE_LIFETIME_SECONDS):
            await self._pump.until(lambda: joiner() is not None)
        device = await run_sync(joiner)
        if device is None:
            raise SyncError("the invite has expired unused; make a new one")
        with trio.move_on_after(limits.SYNC_STALL_SECONDS):
            await self._pump.until(lambda: device in swarm.met)
        await self._pump.until(
            lambda: all(s.in_step and not s.is_brief for s in swarm.sessions if s.device == device)
        )
        return swarm.holdings.standing.signature_of(device)[1]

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
        recovery = spelling.read(recovery_key) if recovery_key else None
        address = await joining.join(self._replica, Code.parse(code), recovery, confirm)
        await self._listen_if_needed()
        try:
            return await self.sync(str(address))
        except SyncError as error:
            raise SyncError(f"joined, but {error}; run `lorelog sync` to finish") from None

    async def sync(self, address: str | None = None) -> SyncReport:
        """Reconcile with each reachable peer, and return when all that came is on disk.

        A peer that cannot be reached is in the report. With an `address`, it is an error.
        """
        address = address and str(Address.parse(address))
        report = await SyncRound(self._peering).run(address, self._nursery)
        if address and not report.reached:
            raise SyncError(f"the sync failed ({report.peers[0].error})")
        if address or self._is_service or not self._replica.home.is_served:
            return report
        results = {peer.device: peer for peer in report.peers}
        if len(report.reached) < len(self._pump.swarm.holdings.standing.roster.active) - 1:
            for peer in await run_sync(service.wait_for_connected_peers, self._replica):
                failed = peer.device not in results or results[peer.device].error
                if failed and not (peer.behind or peer.ahead):
                    results[peer.device] = PeerResult(peer.device)
        return SyncReport(list(results.values()))

    async def leave(self, *, erase: bool = False) -> bool:
        """Hand over what is new, tell the others, and become a network of one.

        Returns whether anyone was told. `erase` deletes the team's entries from this computer only.
        """
        told = bool((await self.sync()).reached)
        if told:
            await run_sync(self.memory.network.resign)
            await self.sync()
        await run_sync(partial(self.memory.network.leave, erase=erase))
        return told

    @asynccontextmanager
    async def changes(self) -> AsyncIterator[AsyncIterator[Change]]:
        """Subscribe to what is added, edited and removed, by this process, another, or a peer."""

        async def each() -> AsyncGenerator[Change]:
            while True:
                while change := await run_sync(feed.get, 0):
                    yield change
                await trio.lowlevel.wait_readable(feed.bell)

        with await run_sync(self.memory.changes) as feed:
            async with aclosing(each()) as changes:
                yield changes

    async def _start(
        self, listen: str | Literal[False] | None, gossip: bool, upkeep: Upkeep
    ) -> None:
        settings = await run_sync(self._replica.settings.read)
        given = Address.parse(text) if (text := listen or settings.listen) else None
        self._nursery.start_soon(self._pump.run)
        self._nursery.start_soon(upkeep.run, self._on_write)
        if listen is False:
            await self._peering.advertise(given)
        elif given:
            await self._listen(given)
        else:
            self._default_address = _EVERYWHERE
            await self._listen_if_needed(insist=self._is_service)
        if gossip:
            from lorelog_replication.transport.gossip import Gossip  # loads zeroconf

            self._nursery.start_soon(Gossip(self._peering, mdns=settings.mdns).run)

    async def _on_write(self) -> None:
        self._pump.wake.set()
        await self._listen_if_needed()

    async def _listen_if_needed(self, *, insist: bool = False) -> None:
        def is_needed() -> bool:
            with self._replica.db.read():
                return not self._replica.standing().alone or Invites(self._replica).any_open()

        # The default port is the service's, if there is one.
        ours = self._default_address and (self._is_service or not self._replica.home.is_served)
        if ours and not self.address and await run_sync(is_needed):
            try:
                await self._listen(self._default_address)
            except SyncError as error:
                if insist:
                    raise
                logger.warning("%s", error)

    async def _listen(self, address: Address | None) -> None:
        async with self._opening:
            if address and not self.address:
                await self._peering.listener.start(address, self._nursery)
                await self._peering.advertise()
                logger.info("listening on %s", self.address)

    async def _say_goodbye(self) -> None:
        swarm = self._pump.swarm
        with trio.move_on_after(limits.GOODBYE_SECONDS):
            await self._pump.call(swarm.close)
            await self._pump.until(lambda: not swarm.sessions)
