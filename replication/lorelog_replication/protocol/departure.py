"""Leaving one network in order to join another, in such a way that a failed join changes nothing.

A computer that leaves takes a new key. So it applies under that key while it is still a member of
its old network, and leaves only when it has been welcomed. The key is kept until then, since the
inviter knows a second try by it.
"""

from lorelog.engine.log.keys import SEED_BYTES, Key
from lorelog.engine.replica import Replica

_NEXT_KEY = "next device key"


def must_leave(replica: Replica, network: bytes, person: bytes) -> bool:
    """Whether becoming that person's device there takes a new key. Needs an open transaction.

    A computer that brings other devices along stays in the roster with them, so that they hear of
    the move.
    """
    access = replica.access()
    identity = access.identity
    if replica.membership.is_removed:
        return True
    if network == identity.network or access.alone:
        return False
    own = [device for device in access.roster.active if device.person == identity.person]
    return person != identity.person or len(own) <= 1


def choose_key(replica: Replica, network: bytes, person: bytes) -> Key:
    """The key to apply under. Needs a write transaction."""
    if not must_leave(replica, network, person):
        discard_key(replica)
    elif not replica.db.get_meta(_NEXT_KEY):
        replica.db.set_meta(_NEXT_KEY, replica.random(SEED_BYTES))
    return applying_key(replica)


def applying_key(replica: Replica) -> Key:
    """The key that was last chosen. Needs an open transaction."""
    seed = replica.db.get_meta(_NEXT_KEY)
    return Key(seed) if seed else replica.membership.key


def discard_key(replica: Replica) -> None:
    """Needs a write transaction."""
    if replica.db.get_meta(_NEXT_KEY):
        replica.db.set_meta(_NEXT_KEY, None)
