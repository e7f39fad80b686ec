import pytest

from lorelog import limits
from lorelog_replication.protocol.swarm import Swarm
from tests.builders import files_holding, texts
from tests.program import Computer, eventually
from tests.replication.transport.nodes import (
    all_open,
    arrives,
    join_once,
    online,
    passive,
    peer,
    point,
)


def test_a_write_made_by_another_process_is_pushed_and_so_is_its_forget(homes, monkeypatch):
    monkeypatch.setattr(limits, "RECONCILE_SECONDS", 3600.0)  # so that only a push explains it
    monkeypatch.setattr(limits, "SILENCE_SECONDS", 3600.0)
    a, b = homes.team("a", "b")
    with online(a) as there, online(b):
        point(b, a, there.address)
        eventually(lambda: peer(a, "b1").last_success)
        shell = Computer(homes.folder, "a1")
        entry = shell.run("remember", "quokkas deploy on Tuesdays", "--team")
        arrives("quokkas deploy on Tuesdays", b)
        shell.run("forget", entry["id"])
        eventually(lambda: not files_holding(b.home, "quokka"))


def test_one_reachable_member_relays_between_members_that_do_not_listen(homes):
    hub, b, c, b2 = homes.team("a", "b", "c", "b2")
    with online(hub) as there, all_open(online(m, listen=False) for m in (b, c, b2)):
        for memory in (b, c, b2):
            point(memory, hub, there.address)
        b.remember("for b alone")
        b.remember("from b", scope="team")
        hub.remember("from the hub", scope="team")
        arrives("from b", hub, c, b2)
        arrives("from the hub", b, c, b2)
    assert peer(c, "b1").addresses == peer(b, "c1").addresses == []
    assert files_holding(hub.home, "for b alone") == []


def test_an_entry_outlives_its_authors_time_online(homes):
    a, b, c = homes.team("a", "b", "c")
    a.remember("from a", scope="team")
    with online(b) as middle:
        for memory in (a, c):
            point(memory, b, middle.address)
        with online(a):
            arrives("from a", b)
        with online(c):
            arrives("from a", c)
    assert c.list()[0].author == "a"


def test_members_pass_addresses_on_and_so_outlast_the_inviter(homes):
    a, b, c = map(homes.open, "abc")
    with online(b) as at_b, online(c) as at_c:
        with online(a) as inviter:
            at_b.join(inviter.invite())
            at_c.join(inviter.invite())
            eventually(lambda: at_b.address in peer(c, "b1").addresses)
        b.remember("without a", scope="team")
        arrives("without a", c)


def test_a_device_dials_only_a_few_neighbours(homes, monkeypatch):
    monkeypatch.setattr(limits, "MAX_NEIGHBOURS", 2)
    a, *others = homes.team(*"abcde")
    with all_open(map(passive, others)) as nodes:
        for other, node in zip(others, nodes, strict=True):
            point(a, other, node.address)
        with online(a):
            for number in range(3):
                a.remember(f"fact {number}", scope="team")
                eventually(lambda: sum(texts(other) == texts(a) for other in others) >= 2)
    assert sorted(len(texts(other)) for other in others) == [0, 0, 3, 3]


@pytest.mark.parametrize("moves", [False, True])
def test_a_peer_that_restarts_catches_up_by_itself(homes, moves):
    a, b = homes.team("a", "b")
    with online(a):
        with online(b) as first:
            point(a, b, address := first.address)
            a.remember("before", scope="team")
            arrives("before", b)
            eventually(lambda: peer(a, "b1").behind == 0)
        a.remember("meanwhile", scope="team")
        eventually(lambda: "nothing listens" in (peer(a, "b1").last_error or ""))
        assert peer(a, "b1").behind == 1
        # At its old address it waits to be dialled. At a new one it must dial.
        with online(b) if moves else online(b, listen=address, gossip=False):
            arrives("meanwhile", b)
            eventually(lambda: not (peer(a, "b1").last_error or peer(a, "b1").behind))


def test_a_removal_ends_the_connection_that_is_open(homes):
    a, b = homes.team("a", "b")
    with online(a) as there, online(b):
        point(b, a, there.address)
        a.remember("before", scope="team")
        arrives("before", b)
        a.network.remove("b")
        a.remember("after", scope="team")
        eventually(lambda: "removed from the network" in (peer(b, "a1").last_error or ""))
    assert texts(b) == ["before"]


def test_a_device_that_gossips_can_leave_and_join_again(homes):
    a, b = homes.open("a"), homes.open("b")
    with online(a) as staying, online(b) as node:
        node.join(staying.invite())
        b.remember("last words", scope="team")
        assert node.leave()
        assert (texts(a), a.status().peers) == (["last words"], [])
        node.join(staying.invite())
        a.remember("welcome back", scope="team")
        arrives("welcome back", b)


def test_a_running_device_follows_its_person_into_another_network(homes):
    b1, b2 = homes.team("b1", "b2")
    a = homes.open("a")
    with online(a) as inviter, online(b1) as first, online(b2):
        point(b2, b1, first.address)
        eventually(lambda: peer(b1, "b2").last_success)
        join_once(homes.open("b1"), inviter.invite())
        b2.remember("for b alone")
        a.remember("for the team", scope="team")
        arrives("for the team", b1, b2)
        arrives("for b alone", b1)


def test_a_write_costs_a_few_steps_and_not_a_busy_loop(homes, monkeypatch):
    steps, step = [], Swarm.step
    monkeypatch.setattr(Swarm, "step", lambda *given: steps.append(None) or step(*given))
    a, b = homes.team("a", "b")
    with online(a) as there, online(b):
        point(b, a, there.address)
        for number in range(5):
            a.remember(f"fact {number}", scope="team")
            eventually(lambda: peer(a, "b1").behind == 0)
    assert 0 < len(steps) < 300
