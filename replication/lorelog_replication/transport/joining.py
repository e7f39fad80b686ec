"""The two sides of using an invite.

The joiner finds the inviter, sees what is offered, applies, and enters. The inviter waits.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

import trio
from trio.to_thread import run_sync

from lorelog import limits
from lorelog.addresses import Address
from lorelog.errors import SyncError
from lorelog.log.keys import Key
from lorelog.replica import Replica
from lorelog.roster.passage import applicant
from lorelog_replication.invites import Code, Invites, fingerprint
from lorelog_replication.protocol import door
from lorelog_replication.protocol.frames import ProtocolError
from lorelog_replication.protocol.messages import Message, Offer, Peek, Redeem, Welcome
from lorelog_replication.transport.dialler import RefusedError, ask, first_that_works
from lorelog_replication.transport.peering import Peering

_NONSENSE = "the inviter's answer makes no sense; upgrade Lorelog on both computers"


@dataclass(frozen=True)
class Joining:
    """The joiner's side."""

    replica: Replica
    code: Code
    recovery: Key | None
    confirm: Callable[[str], bool] | None
    # Called with the new network and person, once the invite is known to be good.
    take_leave: Callable[[bytes, bytes], Awaitable[None]]

    async def by_dialling(self) -> Address:
        """Returns the address at which the inviter answered."""
        code = self.code
        peek = Peek(code.secret, (await run_sync(self.replica.read_standing)).identity.device)

        def is_inviter(certificate: bytes) -> bool:
            return fingerprint(certificate) == code.fingerprint

        async def look(address: Address) -> tuple[Address, Message]:
            return address, await ask(address, peek, is_inviter)

        async def redeem(request: Redeem) -> Message:
            try:
                return await ask(address, request, is_inviter)
            except RefusedError:
                raise
            except SyncError as error:
                raise SyncError(f"lost the inviter ({error}); try the same code again") from None

        try:
            address, offer = await first_that_works(code.addresses, look)
        except RefusedError:
            raise
        except SyncError as error:
            raise SyncError(
                f"cannot reach the inviter ({error}); check that `lorelog invite` or `lorelog "
                "serve` still runs there and that its firewall lets the port through, or ask for a "
                "code made with `--address HOST:PORT`, such as an address on a VPN that you share, "
                "or with `--via STORAGE`"
            ) from None
        await self.accept(offer, redeem)
        return address

    async def accept(self, offer: Message, redeem: Callable[[Redeem], Awaitable[Message]]) -> None:
        if not isinstance(offer, Offer):
            raise ProtocolError(_NONSENSE)
        apply = partial(door.apply, self.replica, offer, self.recovery)
        # It only reads, and may be waiting for a person who has just pressed Ctrl-C.
        application = await run_sync(apply, self.confirm, abandon_on_cancel=True)
        before = (await run_sync(self.replica.read_standing)).identity.network
        await self.take_leave(offer.network, applicant(application)[1])
        # Leaving may have given this computer a new key.
        application = await run_sync(apply, lambda name: True)
        request = await run_sync(
            door.redemption, self.replica, self.code.secret, offer, application
        )
        try:
            welcome = await redeem(request)
        except SyncError as error:
            if before == (await run_sync(self.replica.read_standing)).identity.network:
                raise
            raise SyncError(f"this computer has left its former network, but {error}") from None
        if not isinstance(welcome, Welcome):
            raise ProtocolError(_NONSENSE)
        await run_sync(door.enter, self.replica, offer, application, welcome)


async def wait_for_joiner(replica: Replica, peering: Peering, code: Code) -> str:
    """Returns the new device's name, once it has no more need of this process."""
    pump, swarm = peering.pump, peering.pump.swarm

    def joiner() -> bytes | None:
        with replica.db.read():
            return Invites(replica).find(code.secret).used_by

    await run_sync(joiner)  # A code from elsewhere is refused here, and not in the swarm's step.
    with trio.move_on_after(limits.INVITE_LIFETIME_SECONDS):
        await pump.until(lambda: joiner() is not None)
    device = await run_sync(joiner)
    if device is None:
        raise SyncError("the invite has expired unused; make a new one")
    if peering.listener.address:
        with trio.move_on_after(limits.SYNC_STALL_SECONDS):
            await pump.until(lambda: device in swarm.met)
    await pump.until(
        lambda: all(s.in_step and not s.is_brief for s in swarm.sessions if s.device == device)
    )
    return swarm.holdings.standing.signature_of(device)[1]
