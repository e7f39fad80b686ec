from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from msgspec.structs import replace

from lorelog import InvalidInputError, NotAllowedError, SyncError, limits
from lorelog.base import times
from lorelog.memory.internals import replica_of
from lorelog_replication.protocol.invites import Code
from tests.builders import device_of, files_holding, join, sync, texts
from tests.replication.transport.nodes import (
    dead_address,
    join_once,
    online,
    passive,
    point,
    sync_once,
)


def people(memory):
    return {m.name: sorted(d.name for d in m.devices) for m in memory.network.members()}


@pytest.fixture
def inviter(memory):
    memory.remember("for the team", scope="team")
    memory.remember("for a alone")
    with passive(memory) as node:
        yield node


def test_an_invite_works_once(homes, memory, inviter, caplog):
    code = inviter.invite()
    join_once(homes.open("b"), code)
    with pytest.raises(SyncError, match="has been used; ask for a new one"):
        join_once(late := homes.open("c"), code)
    assert list(people(memory)) == ["a", "b"]
    assert texts(late) == []
    assert "has been used" in caplog.text


def test_a_joiner_with_nothing_to_fetch_learns_where_the_other_members_are(homes, memory):
    with passive(memory) as node:
        join_once(member := homes.open("b"), node.invite())
        point(memory, member, "127.0.0.1:9")
        for name in "cdef":
            join_once(joiner := homes.open(name), node.invite())
            with replica_of(joiner).db.read():
                assert replica_of(joiner).peers.addresses()[device_of(member)] == ["127.0.0.1:9"]


def test_of_several_who_race_for_one_invite_one_gets_in(homes, memory, inviter):
    code = inviter.invite()
    with ThreadPoolExecutor() as pool:
        tries = [pool.submit(join_once, joiner, code) for joiner in [*map(homes.open, "bcde")]]
    assert sum(attempt.exception() is None for attempt in tries) == 1
    assert len(people(memory)) == 2


def test_the_joiner_may_use_its_code_again(homes, inviter):
    code, b = inviter.invite(), homes.open("b")
    join_once(b, code)
    join_once(b, code)
    assert people(b) == {"a": ["a1"], "b": ["b1"]}


def test_an_invite_expires(homes, caplog):
    passed_us = 0
    a = homes.open("a", clock=lambda: times.now_us() + passed_us)
    with passive(a) as node:
        code = node.invite()
        passed_us = (limits.INVITE_LIFETIME_SECONDS + 1) * 10**6
        with pytest.raises(SyncError, match="has expired; ask for a new one"):
            join_once(homes.open("b"), code)
    assert list(people(a)) == ["a"]
    assert "has expired" in caplog.text


def test_a_garbled_code_is_refused_and_a_rewrapped_one_works(homes, inviter):
    code, b = inviter.invite(), homes.open("b")
    mistyped = code[:30] + ("a" if code[30] != "a" else "b") + code[31:]
    for garbled in ("", "lorelog1", code[:-5], code[:20] + code[25:], mistyped, "é" + code[9:]):
        with pytest.raises(InvalidInputError, match="not a whole invite code"):
            join_once(b, garbled)
    join_once(b, f"lorelog join `{code[:40]}\n  {code[40:].upper()}`.")
    assert texts(b) == ["for the team"]


def test_a_guessed_secret_is_refused(homes, inviter):
    guess = replace(Code.parse(inviter.invite()), secret=bytes(16))
    with pytest.raises(SyncError, match="not known there"):
        join_once(homes.open("b"), str(guess))


def test_the_secret_is_not_kept_in_the_home(memory, inviter):
    assert files_holding(memory.home, Code.parse(inviter.invite()).secret) == []


def test_a_computer_cannot_use_its_own_invite(homes, inviter):
    code = inviter.invite()
    with pytest.raises(SyncError, match="this computer's own"):
        inviter.join(code)
    assert join_once(homes.open("b"), code).reached


def test_a_failed_join_says_what_else_to_try(homes, memory):
    with passive(memory) as node:
        code, address = node.invite(), node.address
    with passive(homes.open("c")) as other, dead_address() as nowhere:
        moved = replace(Code.parse(code), addresses=[nowhere, other.address])
        with pytest.raises(SyncError) as failure:
            join_once(homes.open("b"), str(moved))
    assert Code.parse(code).addresses == [address]
    for advice in ("nothing listens", "another device", "lorelog serve", "firewall", "--address"):
        assert advice in str(failure.value)


def test_a_given_address_is_tried_first_and_the_others_after(homes, inviter):
    with dead_address() as nowhere:
        code = inviter.invite(address=nowhere)
        assert Code.parse(code).addresses == [nowhere, inviter.address]
        assert join_once(homes.open("b"), code).reached


def test_an_invite_needs_an_address_that_can_be_dialled(memory, inviter):
    with pytest.raises(InvalidInputError, match="nobody can dial"):
        inviter.invite(address=":7467")
    with online(memory, listen=False) as deaf, pytest.raises(InvalidInputError, match="listen"):
        deaf.invite()


def test_a_device_invite_asks_first_and_names_the_person(homes, memory, inviter):
    code, other, asked = inviter.invite(device=True), homes.open("x2"), []
    other.remember("from the other computer")
    for confirm in (None, asked.append):
        with pytest.raises(NotAllowedError, match="one of a's own"):
            join_once(other, code, confirm=confirm)
    assert asked == ["a"]
    assert people(memory) == {"a": ["a1"]}

    join_once(other, code, confirm=lambda name: True)
    assert people(memory) == {"a": ["a1", "x2"]}
    assert (
        texts(other) == texts(memory) == ["for a alone", "for the team", "from the other computer"]
    )


def test_the_recovery_key_brings_a_new_computer_in_as_its_person(homes):
    a, b = homes.team("a", "b")
    b.remember("for b alone")
    key, stranger, new = b.network.recovery_key(), homes.open("y1"), homes.open("x2")
    with passive(a) as inviter, passive(b) as old:
        code = inviter.invite()
        with pytest.raises(SyncError, match="not a member's"):
            join_once(new, code, recovery_key=stranger.network.recovery_key())
        join_once(new, code, recovery_key=key)
        sync_once(new, old.address)
    assert people(a) == {"a": ["a1"], "b": ["b1", "x2"]}
    assert (texts(new), texts(a)) == (["for b alone"], [])


@pytest.mark.parametrize("joiner_dials", [True, False])
def test_a_persons_other_device_follows_them_into_the_new_network(homes, inviter, joiner_dials):
    b1, b2 = homes.team("b1", "b2")
    b2.remember("for b alone")
    join_once(b1, inviter.invite())
    caller, callee = (b1, b2) if joiner_dials else (b2, b1)
    with passive(callee) as there:
        sync_once(caller, there.address)
    assert texts(b1) == texts(b2) == ["for b alone", "for the team"]
    assert sync_once(b2, inviter.address).reached


@pytest.mark.parametrize("seed", range(4))  # Either network may have the greater id.
def test_a_copy_of_a_home_follows_it_back_into_the_team_and_does_not_undo_the_join(homes, seed):
    a1, a2 = homes.team("a1", "a2", random=Random(seed).randbytes)
    a2.network.leave()
    copy = homes.copy(a2, "a3")
    join(a2, a1, device=True)

    sync(copy, a2)

    networks = {replica_of(one).read_access().identity.network for one in (a1, a2, copy)}
    assert len(networks) == 1
