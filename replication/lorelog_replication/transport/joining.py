"""The joiner's side of an invite: find the inviter, see what is offered, apply, and enter."""

from collections.abc import Callable

from trio.to_thread import run_sync

from lorelog.addresses import Address
from lorelog.errors import SyncError
from lorelog.log.keys import Key
from lorelog.replica import Replica
from lorelog_replication.invites import Code, fingerprint
from lorelog_replication.protocol import door
from lorelog_replication.protocol.frames import ProtocolError
from lorelog_replication.protocol.messages import Message, Offer, Peek, Redeem, Welcome
from lorelog_replication.transport.dialler import RefusedError, ask, first_that_works

_NONSENSE = "the inviter's answer makes no sense; upgrade Lorelog on both computers"


async def join(
    replica: Replica, code: Code, recovery: Key | None, confirm: Callable[[str], bool] | None
) -> Address:
    """Returns the address at which the inviter answered."""

    def own_device() -> bytes:
        with replica.db.read():
            return replica.standing().identity.device

    def is_inviter(certificate: bytes) -> bool:
        return fingerprint(certificate) == code.fingerprint

    peek = Peek(code.secret, await run_sync(own_device))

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
    application = await run_sync(door.apply, replica, offer, recovery, confirm)
    welcome = await ask(address, Redeem(code.secret, application), is_inviter)
    if not isinstance(welcome, Welcome):
        raise ProtocolError(_NONSENSE)
    await run_sync(door.enter, replica, offer, application, welcome)
    return address
