from random import Random

from lorelog.memory.internals import replica_of
from lorelog_replication.protocol.swarm import Swarm
from tests.builders import device_of


def test_a_peers_new_address_is_stored_in_the_step_that_hears_it(homes):
    """Otherwise a call that follows the peer's sync is sent to the address that it has left."""
    a, b = homes.team("a", "b")
    staying, moved = Swarm(replica_of(a), Random(0)), Swarm(replica_of(b), Random(1))
    moved.known_addresses.own = ["127.0.0.1:7001"]
    staying.notes.unreachable(device_of(b), "nothing listens there")
    staying.step(0.0, [])  # This saves the notes, so the next batch is not yet due.

    dialled = moved.open(device_of(a), 0.0, brief=True)
    answered = staying.open(device_of(b), 0.0, host="127.0.0.1")
    answered.feed(moved.step(0.0, [dialled])[dialled], 0.0)
    staying.step(0.0, [answered])

    assert a.status().peers[0].addresses == ["127.0.0.1:7001"]
