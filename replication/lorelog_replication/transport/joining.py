"""The two sides of using an invite.

The joiner finds the inviter, sees what is offered, applies, and enters. The inviter waits.
"""

from collections.abc import Awaitable, Callable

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
from lorelog_replication.protocol.messages import Message, Offer, Peek, Welcome
from lorelog_replication.transport.dialler import RefusedError, ask, first_that_works
from lorelog_replication.transport.peering import Peering

_NONSENSE = "the inviter's answer makes no sense; upgrade Lorelog on both computers"


async def join(
    replica: Replica,
    code: Code,
    recovery: Key | None,
    confirm: Callable[[str], bool] | None,
    take_leave: Callable[[bytes, bytes], Awaitable[None]],
) -> Address:
    """Returns the address at which the inviter answered.

    `take_leave` is called with the new network and person, once the invite is known to be good.
    """

    def is_inviter(certificate: bytes) -> bool:
        return fingerprint(certificate) == code.fingerprint

    peek = Peek(code.secret, (await run_sync(replica.read_standing)).identity.device)

    async def look(address: Address) -> tuple[Address, Message]:
        return address, await ask(address, peek, is_inviter)

    try:
        address, offer = await first_that_works(code.addresses, look)
    except RefusedError:
        raise
    except SyncError as error:
        raise SyncError(
            f"cannot reach the inviter ({error}); check that `lorelog invite` or `lorelog serve` "
            "still runs there and that its firewall lets the port through, or ask for a code made "
            "with `--address HOST:PORT`, such as an address on a VPN that you share"
        ) from None
    if not isinstance(offer, Offer):
        raise ProtocolError(_NONSENSE)
    # It only reads, and may be waiting for a person who has just pressed Ctrl-C.
    application = await run_sync(
        door.apply, replica, offer, recovery, confirm, abandon_on_cancel=True
    )
    await take_leave(offer.network, applicant(application)[1])
    # Leaving may have given this computer a new key.
    application = await run_sync(door.apply, replica, offer, recovery, lambda name: True)
    request = await run_sync(door.redemption, replica, code.secret, offer, application)
    try:
        welcome = await ask(address, request, is_inviter)
    except RefusedError:
        raise
    except SyncError as error:
        raise SyncError(f"lost the inviter ({error}); try the same code again") from None
    if not isinstance(welcome, Welcome):
        raise ProtocolError(_NONSENSE)
    await run_sync(door.enter, replica, offer, application, welcome)
    return address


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
