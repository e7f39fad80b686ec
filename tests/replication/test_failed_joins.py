"""A join that is refused or fails leaves the computer in its old team, as it was."""

from contextlib import contextmanager

import pytest
from msgspec.structs import replace

from lorelog import LorelogError, NotAllowedError, SyncError, limits
from lorelog.base import times
from lorelog.memory.internals import replica_of
from lorelog_replication import Archive
from lorelog_replication.protocol import handshake
from lorelog_replication.protocol.messages import InviteQuery, Redeem
from tests.builders import device_of, files_holding, join, sync, texts
from tests.replication.transport.nodes import join_once, passive, point, sync_once


@pytest.fixture
def old_team(homes):
    """`b` is the only admin, and can reach its teammate `a`."""
    b, a = homes.team("b", "a")
    b.remember("for the old team", scope="team")
    b.remember("for b alone")
    sync(a, b)
    with passive(a) as node:
        point(b, a, node.address)
        yield a, b


@contextmanager
def unchanged(a, b):
    def state():
        keys = sorted(path.name for path in (b.home / "keys").glob("*.key"))
        homes = [(m.network.members(), m.status().digests, m.list()) for m in (a, b)]
        return keys, homes

    before = state()
    yield
    assert state() == before
    b.remember("still a member", scope="team")
    sync_once(b)
    assert "still a member" in texts(a)


def yes(name):
    return True


def answering(monkeypatch, change):
    """Pass the inviter's answer to each application through `change`."""
    answer = handshake.answer

    def changed(replica, request, handler=None):
        given = answer(replica, request, handler)
        return change(given) if isinstance(request, Redeem) else given

    monkeypatch.setattr(handshake, "answer", changed)


def hang_up(answer):
    raise SyncError("the inviter has gone")


def test_with_a_recovery_key_that_is_not_a_members(homes, old_team):
    a, b = old_team
    with passive(homes.open("c")) as inviter, unchanged(a, b):
        code = inviter.invite()
        with pytest.raises(SyncError, match="not a member's"):
            join_once(b, code, recovery_key=b.network.recovery_key())


@pytest.mark.parametrize("device", [False, True])
@pytest.mark.parametrize("fate", ["been used", "expired"])
def test_with_a_code_that_goes_bad_after_the_offer(homes, old_team, monkeypatch, fate, device):
    (a, b), passed_us, answer = old_team, 0, handshake.answer
    c = homes.open("c", clock=lambda: times.now_us() + passed_us)

    def overtaken(replica, request, handler=None):
        nonlocal passed_us
        offer = answer(replica, request, handler)
        if isinstance(request, InviteQuery) and fate == "expired":
            passed_us = 2 * limits.INVITE_LIFETIME_SECONDS * 10**6
        elif isinstance(request, InviteQuery):
            application = handshake.apply(replica_of(homes.open("d")), offer, None, yes)
            answer(replica, Redeem(request.secret, application))
        return offer

    monkeypatch.setattr(handshake, "answer", overtaken)
    with passive(c) as inviter, unchanged(a, b), pytest.raises(SyncError, match=fate):
        join_once(b, inviter.invite(device=device), confirm=yes)


def test_with_an_invite_for_a_workspace(homes, old_team):
    a, b = old_team
    with passive(homes.open("c")) as inviter, unchanged(a, b):
        code = inviter.invite(workspace=True)
        with pytest.raises(NotAllowedError, match="a new home of its own"):
            join_once(b, code)


def test_with_a_welcome_that_does_not_have_the_joiner(homes, old_team, monkeypatch):
    a, b = old_team
    answering(monkeypatch, lambda welcome: replace(welcome, runs=[]))
    with passive(homes.open("c")) as inviter, unchanged(a, b):
        code = inviter.invite()
        with pytest.raises(LorelogError, match="does not have this computer"):
            join_once(b, code)


@pytest.mark.parametrize("device", [False, True])
def test_when_the_answer_is_lost_and_the_same_code_then_works(homes, old_team, monkeypatch, device):
    (a, b), c = old_team, homes.open("c")
    with passive(c) as inviter:
        code = inviter.invite(device=device)
        with monkeypatch.context() as patch, unchanged(a, b):
            answering(patch, hang_up)
            with pytest.raises(SyncError, match="try the same code again"):
                join_once(b, code, confirm=yes)

        join_once(b, code, confirm=yes)

    assert [peer.device for peer in c.status().peers] == ["b1"]
    assert [(member.name, member.admin) for member in a.network.members()] == [("a", True)]
    assert texts(b) == ["for b alone", "for the old team", "still a member"]
    assert b.status().awaiting_review == 0


def test_a_computer_with_a_sibling_makes_no_new_admin_for_nothing(homes, old_team):
    a, b = old_team
    join(homes.open("b2"), b, device=True)
    sync(a, b)
    c = homes.open("c")
    with passive(c) as inviter, unchanged(a, b):
        code = inviter.invite()
        join(homes.open("d"), c)
        c.network.resign()
        with pytest.raises(SyncError, match="the inviter has been removed"):
            join_once(b, code)


def test_through_a_storage_until_the_inviter_has_said_yes(homes, old_team, tmp_path, monkeypatch):
    (a, b), c = old_team, homes.open("c")
    monkeypatch.setattr(limits, "INVITE_WAIT_SECONDS", 1.0)

    def try_until_answered(archive, code, **options):
        while True:
            try:
                return join_once(b, code, **options)
            except SyncError as error:
                assert "has not answered yet" in str(error)
                assert [member.name for member in b.network.members()] == ["b", "a"]
            archive.sync()

    with Archive.open(c, tmp_path / "storage") as archive:
        archive.add()
        code = archive.invite()
        with unchanged(a, b), pytest.raises(NotAllowedError, match="not a member's"):
            try_until_answered(archive, code, recovery_key=b.network.recovery_key())
        assert not replica_of(b).settings.read().archive

        try_until_answered(archive, code)

    assert [member.name for member in b.network.members()] == ["c", "b"]
    assert [member.name for member in a.network.members()] == ["a"]


def test_after_a_move_personal_and_earlier_entries_can_be_forgotten_and_it_can_return(
    homes, old_team
):
    (a, b), old_key = old_team, device_of(old_team[1])
    with passive(homes.open("c")) as inviter:
        join_once(b, inviter.invite())
    assert device_of(b) != old_key

    b.forget(*(entry.id for entry in b.list()))
    assert files_holding(b.home, "for b alone") == files_holding(b.home, "for the old") == []

    with passive(a) as inviter:
        join_once(b, inviter.invite())
    assert texts(b) == ["for the old team"]
