"""One `sync`: reconcile with every peer that can be reached, all at once, and report.

All stay connected until the last is done, so that what one peer brings reaches the others too.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial

import trio

from lorelog import limits
from lorelog.errors import SyncError
from lorelog_replication.protocol.session import SyncSession
from lorelog_replication.transport.driver import PeerConnection
from lorelog_replication.transport.peering import Peering


@dataclass(frozen=True)
class PeerResult:
    """What moved in a sync with one peer or with the archive, or what went wrong."""

    device: str
    received: int = 0  # operations
    sent: int = 0
    bytes_received: int = 0  # frames, before TLS
    bytes_sent: int = 0
    error: str | None = None


@dataclass(frozen=True)
class SyncReport:
    """The outcome of a sync, for each peer that was tried."""

    peers: list[PeerResult]

    @property
    def reached(self) -> list[PeerResult]:
        """Those with which the sync succeeded."""
        return [peer for peer in self.peers if peer.error is None]

    @property
    def received(self) -> int:
        """How many operations came, from all peers together."""
        return sum(peer.received for peer in self.peers)

    @property
    def sent(self) -> int:
        """How many operations went, to all peers together."""
        return sum(peer.sent for peer in self.peers)


@dataclass(frozen=True)
class _Part:
    """A connection's part in the round. One that was open before has its counts from then."""

    link: PeerConnection
    ours: bool
    before: tuple[int, int, int, int] = (0, 0, 0, 0)


class SyncRound:
    def __init__(self, peering: Peering, *, connected_only: bool = False) -> None:
        self._connected_only = connected_only
        self._peering = peering
        self._driver = peering.driver
        self._swarm = peering.driver.swarm
        self._dials = trio.CapacityLimiter(limits.MAX_DIALS_AT_ONCE)
        self._parts: list[_Part] = []
        self._outcomes: dict[bytes | str, str | None] = {}  # an error or none, by device or address

    async def run(
        self,
        address: str | None,
        nursery: trio.Nursery,
        before_hanging_up: Callable[[], Awaitable[None]] | None = None,
    ) -> SyncReport:
        """Sessions run in the node's `nursery`, since they may outlast the round by a moment."""
        try:
            if address:
                await self._sync_with(nursery, None, [address])
            else:
                await self._sync_with_all(nursery)
            await self._pass_on()
            if before_hanging_up:
                await before_hanging_up()
        finally:
            for part in self._parts:
                part.link.pulse.waiters -= 1
            with trio.CancelScope(shield=True), trio.move_on_after(limits.GOODBYE_SECONDS):
                await self._hang_up()
        return SyncReport([self._result(who, error) for who, error in self._outcomes.items()])

    async def _sync_with_all(self, nursery: trio.Nursery) -> None:
        tried: dict[bytes, set[str]] = {}
        # Peers tell of other members and addresses, so go on until there is nothing new to try.
        while targets := await self._driver.call(partial(self._targets, tried)):
            async with trio.open_nursery() as visits:
                for device, addresses in targets.items():
                    tried.setdefault(device, set()).update(addresses)
                    visits.start_soon(self._sync_with, nursery, device, addresses)
        roster = self._swarm.holdings.access.roster
        self._outcomes = {
            who: error
            for who, error in self._outcomes.items()
            if error is None or (isinstance(who, bytes) and roster.is_active(who))
        }

    def _targets(self, tried: dict[bytes, set[str]]) -> dict[bytes, list[str]]:
        self._swarm.refresh()
        access, known = self._swarm.holdings.access, self._swarm.known_addresses.known
        live = {session.device for session in self._swarm.sessions if _is_standing(session)}
        return {
            device: known.get(device, [])
            for device in (other.key for other in access.roster.active)
            if device != access.identity.device and self._outcomes.get(device, "") is not None
            if (device in live and device not in tried)
            or (not self._connected_only and {*known.get(device, ())} - tried.get(device, set()))
        }

    async def _sync_with(
        self, nursery: trio.Nursery, device: bytes | None, addresses: Sequence[str]
    ) -> None:
        who: bytes | str = device or addresses[0]
        error = None
        for _ in range(limits.MAX_GREETINGS):
            try:
                part = await self._join_open(device) or await self._dial(nursery, device, addresses)
            except SyncError as failure:
                error = str(failure)
                break
            self._parts.append(part)
            part.link.pulse.waiters += 1
            session = part.link.session
            who = session.device
            error = await self._wait_for(part.link)
            # An open connection may have died unnoticed, but whoever asked the service has dialled.
            is_final = part.ours or self._connected_only
            if error is None or (is_final and not (session.ending and session.ending.redial)):
                break
        self._outcomes[who] = error

    async def _pass_on(self) -> None:
        """A peer that caught up early may be slow, or fail, to take what the later ones brought."""

        def behind() -> list[PeerConnection]:
            links = (part.link for part in self._parts)
            return [link for link in links if not (link.session.in_step or link.session.ending)]

        def renew() -> list[PeerConnection]:
            for link in (links := behind()):
                if link.session.reconciler:
                    link.session.reconciler.renew()
            return links

        with trio.move_on_after(limits.SYNC_LINGER_SECONDS) as linger:
            await self._driver.until(lambda: not behind())
        # While others keep writing, two may never be in step. So wait for what is held now.
        for link in await self._driver.call(renew) if linger.cancelled_caught else ():
            self._outcomes[link.session.device] = await self._wait_for(link)
        roster = self._swarm.holdings.access.roster
        latest = {part.link.session.device: part.link.session for part in self._parts}
        for device, session in latest.items():
            failure = session.ending and session.ending.error
            was_behind = session.reconciler and not session.reconciler.in_step
            if failure and was_behind and roster.is_active(device):
                self._outcomes[device] = self._outcomes.get(device) or failure

    async def _join_open(self, device: bytes | None) -> _Part | None:
        for link in self._driver.links:
            session = link.session
            if session.device == device and _is_standing(session) and session.reconciler:
                part = _Part(link, ours=False, before=_counts(link))
                await self._driver.call(session.reconciler.renew)
                return part
        return None

    async def _dial(
        self, nursery: trio.Nursery, device: bytes | None, addresses: Sequence[str]
    ) -> _Part:
        async with self._dials:
            converse = partial(self._peering.converse, addresses, device, brief=True)
            return _Part(await nursery.start(converse), ours=True)

    async def _wait_for(self, link: PeerConnection) -> str | None:
        """Returns why the peer has not caught up, if it has not."""
        session = link.session
        while True:
            before = {part.link: _bytes_moved(part.link) for part in self._parts}
            with trio.move_on_after(limits.SYNC_STALL_SECONDS):
                await self._driver.until(partial(_is_done, session))
                break
            # A peer has nothing to send while the logs that it offers are coming from another.
            busy = (part.link for part in self._parts if not _is_done(part.link.session))
            moved = (_bytes_moved(one) - before.get(one, 0) for one in (link, *busy))
            if max(moved) < limits.MIN_PROGRESS_BYTES:
                await self._driver.call(lambda: session.fail("it stopped sending"))
                break
        if session.reconciler and session.reconciler.has_caught_up:
            return None
        return (session.ending and session.ending.error) or link.lost or "it hung up"

    async def _hang_up(self) -> None:
        sessions = [part.link.session for part in self._parts if part.ours]
        for session in sessions:
            await self._driver.call(session.close)
        await self._driver.until(lambda: not set(sessions) & set(self._swarm.sessions))

    def _result(self, who: bytes | str, error: str | None) -> PeerResult:
        if isinstance(who, str):
            return PeerResult(who, error=error)
        totals = [0, 0, 0, 0]
        for part in self._parts:
            if part.link.session.device == who:
                counts = zip(totals, _counts(part.link), part.before, strict=True)
                totals = [total + now - before for total, now, before in counts]
        received, sent, bytes_received, bytes_sent = totals
        _, name = self._swarm.holdings.access.display_names(who)
        return PeerResult(name, received, sent, bytes_received, bytes_sent, error)


def _is_standing(session: SyncSession) -> bool:
    return session.reconciler is not None and not (session.ending or session.is_brief)


def _is_done(session: SyncSession) -> bool:
    return bool(session.ending or (session.reconciler and session.reconciler.has_caught_up))


def _bytes_moved(link: PeerConnection) -> int:
    """Buffers on the way may take megabytes at once, so what the peer has got counts too."""
    return link.bytes_in + link.bytes_out + min(link.session.delivered_bytes, link.bytes_out)


def _counts(link: PeerConnection) -> tuple[int, int, int, int]:
    reconciler = link.session.reconciler
    received, sent = (reconciler.received, reconciler.sent) if reconciler else (0, 0)
    return received, sent, link.bytes_in, link.bytes_out
