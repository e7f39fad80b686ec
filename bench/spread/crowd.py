"""A team of any size in which everyone knows everyone's address, and nobody has written yet.

The founder admits all the others at once. Each home is a copy of the founder's database with keys
and an identity of its own, since a join reads the whole roster and a thousand would take minutes.
"""

import shutil
from contextlib import closing

from bench.simulator.computer import Computer
from bench.simulator.network import Network
from bench.spread.shortcuts import SeededNeighbours
from lorelog.base.home import Home
from lorelog.engine.log.keys import SEED_BYTES, Key
from lorelog.engine.log.operation import Kind, NewOperation
from lorelog.engine.roster import events
from lorelog.engine.roster.access import Identity
from lorelog.engine.roster.credentials import DeviceConsent, Grant, PersonCredential
from lorelog.memory.parts import Parts


class Member(Computer):
    def start(self) -> None:
        super().start()
        world = self._world
        self.neighbours = SeededNeighbours(self.swarm, world.rng.getrandbits(64), world.now)


def gather(size: int, network: Network) -> dict[bytes, Member]:
    """The members by device, not started yet."""
    world, random = network.world, network.world.rng.randbytes
    founder, *others = (Member(f"n{number}", world, network) for number in range(size))
    home = Home.open(founder.folder)
    with closing(Parts(home, name="n", device_name=founder.name, random=random)) as parts:
        access = parts.replica.read_access()
        scope, members = access.identity.network, {access.identity.device: founder}
        keys = [(Key(random(SEED_BYTES)), Key(random(SEED_BYTES))) for _ in others]
        admissions = []
        for member, (person, key) in zip(others, keys, strict=True):
            members[key.public] = member
            grant = Grant.give(person, DeviceConsent.give(key, person.public, member.name))
            credential = PersonCredential(person.public, member.name, (grant,), (), key.public)
            event = events.write(access.roster.heads, events.Admit(credential.signed(key, scope)))
            admissions.append(NewOperation(Kind.GOVERN, event))
        with parts.store.writing():
            parts.replica.append(scope, admissions)
            for device, member in members.items():
                parts.replica.peers.add_addresses(device, [member.address], first_hand=True)
    for member, (person, key) in zip(others, keys, strict=True):
        _copy(home, Home.open(member.folder), key, Identity(key.public, person.public, (scope,), 0))
    return members


def _copy(founders: Home, home: Home, key: Key, identity: Identity) -> None:
    shutil.copyfile(founders.database, home.database)
    with closing(Parts(home)) as parts, parts.store.db.write():
        parts.replica.keyring.keep_device_key(key)
        parts.replica.authority.become(parts.replica.ledger, identity)
