"""Making and revoking reader keys. All calls need an open write transaction.

A reader is a key to which members address the archive's heads for the roster and the team scope.
It is no device, so no peer talks to it and nothing that it might sign would count.
"""

from lorelog.engine.log.keys import SEED_BYTES, Key
from lorelog.engine.log.ledger import Randomness
from lorelog.engine.roster.credentials import DeviceConsent, Grant
from lorelog.engine.roster.events import AddDevice, AddReader, RevokeReader
from lorelog.engine.roster.membership import Membership
from lorelog.engine.roster.names import checked_name
from lorelog.engine.roster.roster import Reader, Roster
from lorelog.errors import AmbiguousError, InvalidInputError, NotAllowedError, NotFoundError
from lorelog.limits import MIN_ID_PREFIX_CHARS


def add(membership: Membership, name: str, random: Randomness) -> Key:
    """Any member may, as any member may invite."""
    membership.require_active()
    name, key = checked_name(name), Key(random(SEED_BYTES))
    if _called(membership.access().roster, name):
        raise InvalidInputError(f"a reader key is called {name!r} already; choose another name")
    membership.sign(AddReader(key.public, name))
    return key


def revoke(membership: Membership, who: str, random: Randomness) -> Reader:
    """`who` is a name, or the start of an id."""
    membership.require_active()
    access = membership.access()
    reader = _find(access.roster, who)
    if not (access.is_admin or access.is_mine(reader.maker)):
        raise NotAllowedError("only an admin can revoke someone else's reader key; ask one")
    membership.sign(RevokeReader(reader.key))
    membership.sign(_decoy(Key(random(SEED_BYTES))))
    return reader


def _decoy(key: Key) -> AddDevice:
    """An admission that cannot count, of a key that is thrown away.

    Version 0.1.0 does not know what a revocation means, and would go on writing under a content
    key that the reader has. It takes this for a device that has gone, and so makes a new key.
    """
    return AddDevice(Grant.give(key, DeviceConsent.give(key, key.public, "revoked reader key")))


def _called(roster: Roster, name: str) -> list[Reader]:
    return [one for one in roster.active_readers if one.name.casefold() == name.casefold()]


def _find(roster: Roster, who: str) -> Reader:
    who = who.strip()
    found = _called(roster, who) or [
        one
        for one in roster.active_readers
        if len(who) >= MIN_ID_PREFIX_CHARS and one.key.hex().startswith(who.lower())
    ]
    if not found:  # The name is left out, since someone may have given the key itself.
        raise NotFoundError("no reader key in use has that name; see `lorelog reader-key list`")
    if len(found) > 1:
        choices = ", ".join(one.key.hex()[:8] for one in found)
        raise AmbiguousError(f"{who!r} could be any of {choices}; give one of those")
    return found[0]
