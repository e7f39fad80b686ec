"""The two sides of using an invite.

The joiner finds the inviter, sees what is offered, applies, and enters. The inviter waits. Until
the joiner has been welcomed, it stays in its old network as it was.
"""

from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from functools import partial

import trio
from trio.to_thread import run_sync

from lorelog import limits
from lorelog.base.addresses import Address
from lorelog.engine.log.keys import Key
from lorelog.engine.replica import Replica
from lorelog.engine.roster.admission import applicant
from lorelog.errors import NotAllowedError, SyncError
from lorelog_replication.protocol import departure, handshake
from lorelog_replication.protocol.frames import ProtocolError
from lorelog_replication.protocol.invites import Code, Invites, fingerprint
from lorelog_replication.protocol.messages import Message, Offer, Redeem, Welcome
from lorelog_replication.transport.dialler import PeerRefusedError, ask, first_that_works
from lorelog_replication.transport.peering import Peering

_NONSENSE = "the inviter's answer makes no sense; upgrade Lorelog on both computers"


@dataclass(frozen=True)
class Joining:
    """The joiner's side."""

    replica: Replica
    code: Code
    recovery: Key | None
    confirm: Callable[[str], bool] | None
    # Given the new network and device key, it raises if this computer could not make that move.
    check: Callable[[bytes, bytes], Awaitable[None]]
    # Given the same, it tells the old team if its block ends without error.
    parting: Callable[[bytes, bytes], AbstractAsyncContextManager[None]]

    async def by_dialling(self) -> Address:
        """Returns the address at which the inviter answered."""
        code = self.code
        query_invite = await run_sync(handshake.query_invite, self.replica, code.secret)

        def is_inviter(certificate: bytes) -> bool:
            return fingerprint(certificate) == code.fingerprint

        async def look(address: Address) -> tuple[Address, Message]:
            return address, await ask(address, query_invite, is_inviter)

        async def redeem(request: Redeem) -> Message:
            try:
                return await ask(address, request, is_inviter)
            except PeerRefusedError:
                raise
            except SyncError as error:
                raise SyncError(f"lost the inviter ({error}); try the same code again") from None

        try:
            address, offer = await first_that_works(code.addresses, look)
        except PeerRefusedError:
            raise
        except SyncError as error:
            raise SyncError(
                f"cannot reach the inviter ({error}); check that `lorelog invite` or `lorelog "
                "serve` still runs there and that its firewall lets the port through, or ask for a "
                "code made with `--address HOST:PORT`, such as an address on a VPN that you share, "
                "or with `--via STORAGE`"
            ) from None
        if not isinstance(offer, Offer):
            raise ProtocolError(_NONSENSE)
        await self._accept(offer, redeem)
        return address

    async def request(self, offer: Offer) -> Redeem:
        """The application for an offer, once `confirm` has agreed to it."""
        apply = partial(handshake.apply, self.replica, offer, self.recovery, self.confirm)
        # It may be waiting for a person who has just pressed Ctrl-C.
        application = await run_sync(apply, abandon_on_cancel=True)
        secret = self.code.secret
        return await run_sync(handshake.redemption, self.replica, secret, offer, application)

    async def _accept(self, offer: Offer, redeem: Callable[[Redeem], Awaitable[Message]]) -> None:
        replica, request = self.replica, await self.request(offer)
        application = request.application
        async with self.parting(offer.network, applicant(application)[0]):
            try:
                welcome = await redeem(request)
                if not isinstance(welcome, Welcome):
                    raise ProtocolError(_NONSENSE)
                await run_sync(handshake.check_welcome, replica, offer, application, welcome)
            except PeerRefusedError, NotAllowedError:
                await run_sync(self._discard_key)  # That network may never take this key.
                raise
        await run_sync(handshake.enter, replica, offer, application, welcome)

    def _discard_key(self) -> None:
        with self.replica.db.write():
            departure.discard_key(self.replica)


async def wait_for_joiner(replica: Replica, peering: Peering, code: Code) -> str:
    """Returns the new device's name, once it has no more need of this process."""
    driver, swarm = peering.driver, peering.driver.swarm

    def joiner() -> bytes | None:
        with replica.db.read():
            return Invites(replica).find(code.secret).used_by

    await run_sync(joiner)  # A code from elsewhere is refused here, and not in the swarm's step.
    with trio.move_on_after(limits.INVITE_LIFETIME_SECONDS):
        await driver.until(lambda: joiner() is not None)
    device = await run_sync(joiner)
    if device is None:
        raise SyncError("the invite has expired unused; make a new one")
    if peering.listener.address:
        with trio.move_on_after(limits.SYNC_STALL_SECONDS):
            await driver.until(lambda: device in swarm.met)
    await driver.until(
        lambda: all(s.in_step and not s.is_brief for s in swarm.sessions if s.device == device)
    )
    return swarm.holdings.access.display_names(device)[1]
