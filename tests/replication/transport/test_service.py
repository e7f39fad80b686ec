"""`serve`, and the commands that work beside it, as real processes."""

import json
import os
import pty
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress

import pytest

from lorelog import limits
from lorelog.memory.internals import replica_of
from tests.builders import texts
from tests.program import Computer, eventually
from tests.replication.transport.nodes import (
    arrives,
    join_once,
    online,
    passive,
    peer,
    point,
    sync_once,
)
from tests.replication.transport.rogue import Rogue

SIGNALS = pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda s: s.name)


@pytest.fixture
def shell(homes):
    """The command line of the home `a`."""
    return Computer(homes.folder, "a1")


@contextmanager
def running(computer, *arguments, **options):
    with computer.start_quickly(*arguments, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def stopped(process, how):
    process.send_signal(how)
    errors = process.communicate(timeout=60)[1]
    assert "Traceback" not in errors
    return process.returncode, errors.splitlines()[-1]


def test_sync_works_with_and_without_a_running_service(homes, shell):
    a, b = homes.team("a", "b")
    with passive(b) as there:
        point(a, b, there.address)
        b.remember("without", scope="team")
        assert shell.run("sync")["received"] == 1
        with shell.serving():
            b.remember("with", scope="team")
            assert [one["error"] for one in shell.run("sync")["peers"]] == [None]
            assert texts(a) == ["with", "without"]


def test_sync_goes_through_the_service_to_a_peer_that_cannot_be_dialled(homes, shell):
    a, b = homes.team("a", "b")
    with shell.serving() as address, online(b, listen=False):
        point(b, a, address)
        eventually(lambda: peer(a, "b1").connected)
        b.remember_many({"text": f"fact {n}", "scope": "team"} for n in range(1000))
        assert [one.device for one in sync_once(a).reached] == ["b1"]
        assert len(texts(a)) == 1000


def test_a_connection_that_has_gone_quiet_is_not_reported_as_a_sync(homes, shell, monkeypatch):
    monkeypatch.setattr(limits, "SYNC_STALL_SECONDS", 0.2)
    a, b = homes.team("a", "b")
    with shell.serving() as address, Rogue(address, b) as asleep:
        asleep.greet()
        eventually(lambda: peer(a, "b1").connected)
        report = sync_once(a)
    assert [(one.device, bool(one.error)) for one in report.peers] == [("b1", True)]


def test_a_second_service_is_refused_and_a_killed_one_leaves_no_claim(shell):
    with running(shell, "serve") as first:
        first.stdout.readline()
        assert "a service is running" in shell.refusal("serve")
    with shell.serving() as address:
        assert address


def test_a_node_beside_the_service_leaves_it_the_port_and_invites_through_it(
    homes, shell, monkeypatch
):
    a = homes.open("a")
    with shell.serving() as address:
        monkeypatch.setenv("LORELOG_LISTEN", address)
        with online(a) as node:
            assert node.address is None
            code = node.invite()
        assert join_once(homes.open("b"), code).reached


@SIGNALS
def test_a_signal_ends_serve_with_a_goodbye(homes, shell, stop):
    a, b = homes.team("a", "b")
    with running(shell, "serve", "--json") as service:
        with Rogue(json.loads(service.stdout.readline())["address"], b) as other:
            other.greet()
            eventually(lambda: peer(a, "b1").connected)
            service.send_signal(stop)
            assert type(list(other.hear())[-1]).__name__ == "Bye"
        assert service.wait(60) == 0
        assert "Traceback" not in service.stderr.read()
    assert not a.status().serving
    assert list(replica_of(a).home.notifiers.iterdir()) == []


@SIGNALS
def test_a_signal_ends_a_waiting_invite_in_one_line(shell, stop):
    with running(shell, "invite", "--teammate") as invite:
        assert invite.stdout.readline().startswith("lorelog1")
        code, line = stopped(invite, stop)
    assert code == 1
    assert line.startswith("lorelog: stopped;")


@SIGNALS
def test_a_signal_ends_a_waiting_sync_in_one_line(shell, stop):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        mute.settimeout(60)
        with running(shell, "sync", f"127.0.0.1:{mute.getsockname()[1]}") as sync, mute.accept()[0]:
            code, line = stopped(sync, stop)
    assert code == 1
    assert line.startswith("lorelog: stopped;")


def test_ctrl_c_at_joins_question_ends_it_and_changes_nothing(homes, shell):
    b = homes.open("b")
    screen, terminal = pty.openpty()
    options = {"stdin": terminal, "stderr": terminal, "stdout": subprocess.DEVNULL}
    # The tests may run as a background job, which inherits deafness to Ctrl-C.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with passive(b) as node, running(shell, "join", node.invite(device=True), **options) as join:
        os.close(terminal)
        shown = b""
        while b"one of b's own" not in shown:
            shown += os.read(screen, 4096)
        for _ in range(20):  # Python misses one that comes between its prompt and its read.
            join.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                join.wait(3)
        assert join.returncode == 1
    os.close(screen)
    assert b.status().peers == []


def test_invite_waits_for_the_joiner_when_no_service_runs(homes, shell):
    homes.open("a").remember("hello", scope="team")
    with running(shell, "invite", "--teammate") as invite:
        join_once(b := homes.open("b"), invite.stdout.readline())
        assert invite.wait(60) == 0
        assert "b1 has joined" in invite.stderr.read()
    assert arrives("hello", b)
