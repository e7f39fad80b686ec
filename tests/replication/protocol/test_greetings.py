"""What changes in a home while two devices greet each other, or just after."""

from random import Random

from lorelog import limits
from lorelog.memory.internals import replica_of
from lorelog_replication.protocol.messages import Bye
from lorelog_replication.protocol.session import REMOVED
from lorelog_replication.protocol.swarm import Swarm
from tests.builders import Conversation, device_of, join, sync, sync_all, texts
from tests.policies import Refusing
from tests.replication.protocol.frames import messages_in


def team_with_a_picky_relay(homes):
    """`b` holds the header of `a`'s entry and not its body, and `c` has neither."""
    a, c = homes.team("a", "c")
    b = homes.open("b", policy=Refusing("wombat"))
    join(b, a)
    sync_all(a, b, c)
    a.remember("a wombat", scope="team")
    sync(a, b)
    return a, b, c


def test_a_body_that_becomes_wanted_during_a_greeting_is_asked_for(homes):
    a, b, c = team_with_a_picky_relay(homes)
    greeting = Conversation(c, a)

    sync(c, b)
    greeting.run()

    assert texts(c) == ["a wombat"]


def test_a_body_that_another_process_left_wanted_is_asked_for_at_the_next_check(homes):
    a, b, c = team_with_a_picky_relay(homes)
    lasting = Conversation(c, a)
    for side, session in enumerate(lasting.sessions):  # The two greet, and then say no more yet.
        hello = lasting.swarms[side].step(0.0, [session])[session]
        lasting.sessions[1 - side].feed(hello, 0.0)
    lasting.swarms[0].step(0.0, [])

    sync(c, b)
    lasting.run().run(now=limits.RECONCILE_SECONDS)

    assert texts(c) == ["a wombat"]


def test_a_device_removed_before_the_hello_goes_out_hears_only_goodbye(homes):
    a, b = homes.team("a", "b")
    swarm = Swarm(replica_of(a), Random(0))
    session = swarm.open(device_of(b), 0.0)

    a.network.remove("b")

    (goodbye,) = messages_in(swarm.step(0.0, [session])[session])
    assert (type(goodbye), goodbye.reason) == (Bye, REMOVED)
