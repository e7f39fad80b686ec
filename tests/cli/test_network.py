import json
import os
import pty
from contextlib import contextmanager

from tests.builders import files_holding
from tests.program import Computer, eventually


@contextmanager
def at_a_terminal(computer, *arguments, typing):
    ours, theirs = pty.openpty()
    with computer.start(*arguments, stdin=theirs, stderr=theirs) as process:
        os.write(ours, typing.encode())
        yield process
    os.close(ours)
    os.close(theirs)


def test_without_a_service_invite_waits_until_the_joiner_has_synced(a, b):
    a.run("remember", "team fact", "--team")
    a.run("remember", "personal fact")

    with a.start_quickly("invite", "--json") as invite:
        joined = b.run("join", json.loads(invite.stdout.readline())["code"])
        _, remarks = invite.communicate(timeout=60)

    assert invite.returncode == 0
    assert "b1 has joined" in remarks and "recovery-key" in remarks
    assert [person["name"] for person in joined["members"]] == ["a", "b"]
    assert b.texts() == ["team fact"]


def test_a_forget_and_a_sync_leave_no_trace_in_either_home(a, b, tmp_path):
    entry = a.run("remember", "The mascot is a quokka", "--team")
    with a.serving():
        b.run("join", a.run("invite")["code"])
        b.run("forget", entry["id"], "--yes")

        assert b.run("sync")["sent"] == 2  # the forget and its note

        assert files_holding(tmp_path, "quokka") == []
        assert a.run("status")["digests"]["team"] == b.run("status")["digests"]["team"]
    assert "no peer could be reached" in b.refusal("sync")
    assert "last error" in b.say("status")


def test_earlier_team_entries_are_shared_only_when_asked_for(a, b, tmp_path):
    c = Computer(tmp_path, "c1")
    b.run("remember", "b's earlier fact", "--team")
    c.run("remember", "c's earlier fact", "--team")

    with a.serving():
        assert b.run("join", a.run("invite")["code"], "--yes")["earlier_team_entries"] == 1
        c.run("join", a.run("invite")["code"], "--share-earlier")
        assert a.texts() == ["c's earlier fact"]

        b.run("share", "--team", "--yes")
        b.run("sync")
        assert a.texts() == ["b's earlier fact", "c's earlier fact"]


def test_joining_another_team_needs_a_yes_and_leaves_the_first_with_an_admin(a, b, tmp_path):
    c = Computer(tmp_path, "c1")
    with b.serving() as address, c.serving():
        with a.serving():
            b.run("join", a.run("invite")["code"])
        a.run("sync", address)
        code = c.run("invite")["code"]

        assert "--yes" in a.refusal("join", code)
        a.run("join", code, "--yes")

    assert [(person["name"], person["admin"]) for person in b.run("members")] == [("b", True)]
    assert [person["name"] for person in a.run("members")] == ["c", "a"]


def test_at_a_terminal_invite_asks_which_kind_and_the_device_asks_whose(a, b):
    a.run("remember", "personal fact")
    with a.serving():
        with at_a_terminal(a, "invite", "--json", typing="y\n") as invite:
            made = json.loads(invite.stdout.readline())
        assert made["kind"] == "device"

        assert "one of a's own" in b.refusal("join", made["code"])
        assert b.texts() == []
        with at_a_terminal(b, "join", made["code"], typing="y\n") as join:
            assert join.wait(timeout=60) == 0
    assert b.texts() == ["personal fact"]


def test_removing_reviewing_and_leaving(a, b, tmp_path):
    x = Computer(tmp_path, "x1")
    with a.serving():
        for joiner in (b, x):
            joiner.run("join", a.run("invite")["code"])
        assert a.run("admin", "add", "b")["admins"] == ["a", "b"]
        b.run("sync")
    assert "--yes" in a.refusal("remove", "x")
    a.run("remove", "x", "--yes")
    x.run("remember", "written too late", "--team")

    with b.serving() as address:
        x.run("sync", address)
        a.run("sync", address)
        eventually(lambda: b.texts() == [])
        assert "removed" in x.refusal("sync", address)
        assert "lorelog leave" in x.refusal("sync")
        (held,) = a.run("review")
        a.run("review", "accept", held["id"][:8])
        assert a.texts() == ["written too late"]

        assert a.run("leave", "--erase", "--yes")["told"]
        assert (a.texts(), b.texts()) == ([], ["written too late"])
        assert [person["name"] for person in b.run("members")] == ["b"]


def test_the_recovery_key_is_deleted_only_once_confirmed_and_then_admits_a_computer(a, b, tmp_path):
    key = b.run("recovery-key")["key"]
    assert b.run("recovery-key", "--yes")["key"] == key
    assert "not on this computer" in b.refusal("recovery-key")
    new = Computer(tmp_path, "new")

    with a.serving():
        b.run("join", a.run("invite")["code"])
        new.run("join", a.run("invite")["code"], "--recovery-key", "-", input=key + "\n")

    assert new.run("status")["author"] == "b"


def test_the_demo_passes_and_leaves_the_users_home_alone(tmp_path):
    user = Computer(tmp_path, "user", embedder="local")

    shown = user.say("demo")

    assert "which day do releases go live?" in shown and "Every check passed" in shown
    assert shown.index('person): "The staging database listens') < shown.index(
        'person): "The staging database has'
    )
    assert not user.home.exists()
