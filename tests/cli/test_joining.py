"""Joining through a storage by people who are never online together, and joining a second team."""

import json
import os
import pty
import subprocess

import pytest
from click.testing import CliRunner

from lorelog import LorelogError, Memory, limits
from lorelog_cli.commands.main import lorelog
from lorelog_replication import Archive, BackgroundNode, storage_join
from lorelog_replication.every_team import running_jobs
from lorelog_replication.join_record import JoinFile
from lorelog_replication.node import advance_join
from lorelog_replication.protocol import handshake
from lorelog_replication.protocol.invites import Code
from tests.archives import move_clock
from tests.builders import files_holding
from tests.program import Computer, eventually
from tests.repositories import git, repository

DAY = 24 * 3600


class InProcess(Computer):
    """It runs commands in the test's own process, where a join need not wait for an answer."""

    def attempt(self, *arguments, input=None):
        done = CliRunner().invoke(lorelog, list(map(str, arguments)), input, self.variables)
        if done.exception and not isinstance(done.exception, LorelogError):
            raise done.exception
        remarks = done.stderr + (f"{done.exception}\n" if done.exception else "")
        return subprocess.CompletedProcess(arguments, done.exit_code, done.stdout, remarks)

    def members(self, *options):
        return [person["name"] for person in self.run("members", *options)]

    def teams(self):
        return [team["name"] for team in self.run("team", "list")]


@pytest.fixture
def computers(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "INVITE_WAIT_SECONDS", 0)
    monkeypatch.setattr(limits, "INVITE_POLL_SECONDS", 0)
    monkeypatch.chdir(tmp_path)
    return [InProcess(tmp_path, name) for name in ("a1", "b1", "c1")]


def invite(inviter, *options):
    storage = inviter.cwd / f"storage-{inviter.home.name}"
    return inviter.run("invite", "--via", storage, *options)["code"]


def admit(inviter, joiner, *options):
    joiner.run("join", invite(inviter), *options)
    inviter.run("sync")
    joiner.run("sync")


def test_a_join_through_git_finishes_at_a_later_sync_and_keeps_no_secret(computers, tmp_path):
    a, b, _ = computers
    git(tmp_path, "init", "--bare", remote := tmp_path / "remote.git")
    a.run("remember", "from a", "--team")
    b.run("remember", "from before", "--team")
    code = a.run("invite", "--via", f"git+file://{remote}")["code"]

    assert "finishes by itself" in b.say("join", code)
    b.run("remember", "while waiting", "--team")
    assert b.run("status")["joins"][0]["state"] == "waiting"
    assert (b.home / "joins/first").stat().st_mode & 0o077 == 0
    a.run("remember", "any write answers")
    assert "Joined. Members: a, b." in b.say("sync")

    a.run("sync")
    assert a.texts("--team") == ["from a", "while waiting"]
    assert b.run("status")["joins"] == []
    secret = Code.parse(code).secret
    assert not any(secret in path.read_bytes() for path in b.home.rglob("*") if path.is_file())
    assert b.run("join", code)["joined"]


def test_consent_is_taken_up_front_and_a_write_finishes_the_move(computers):
    a, b, c = computers
    admit(a, b)
    b.run("archive", "remove")
    b.run("remember", "from before", "--team")
    a.run("admin", "add", "b")
    code = invite(c, "--device")
    assert "leave your present team" in b.refusal("join", code)

    assert not b.run("join", code, "--yes", "--share-earlier")["joined"]
    assert b.members() == ["a", "b"]
    c.run("sync")
    b.run("remember", "personal")

    c.run("sync")
    assert (b.members(), c.texts("--team")) == (["c"], ["from before"])


def test_a_join_does_not_take_a_computer_out_of_a_team_that_it_has_since_founded(computers):
    a, b, c = computers
    b.run("join", invite(a))
    with Memory.open(b.home) as memory, BackgroundNode.open(memory, gossip=False) as node:
        c.run("join", node.invite())
    a.run("sync")

    assert "own team has changed" in b.attempt("sync").stdout
    assert b.members() == ["b", "c"]


@pytest.mark.parametrize("step", [(handshake, "enter"), (Archive, "adopt"), (JoinFile, "write")])
def test_a_join_that_is_cut_off_as_it_finishes_is_taken_up_again(computers, monkeypatch, step):
    a, b, _ = computers
    b.run("join", invite(a))
    b.run("remember", "while waiting", "--team")
    a.run("sync")
    with Memory.open(b.home, embedder="keyword") as memory, monkeypatch.context() as patch:
        assert storage_join.look(memory)
        patch.setattr(*step, lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            advance_join(memory)

    assert b.run("sync")["joined"]

    a.run("sync")
    assert a.texts() == ["while waiting"]


def test_a_join_can_be_called_off_and_the_code_still_works(computers):
    a, b, c = computers
    b.run("join", code := invite(a), "--as", "acme")

    assert b.run("join", "--cancel")["withdrawn"]

    a.run("sync")
    assert (a.members(), b.teams(), b.run("status")["joins"]) == (["a"], ["first"], [])
    c.run("join", code)
    a.run("sync")
    assert c.run("join", code)["joined"]


def test_a_direct_join_takes_the_place_of_one_that_waits(computers):
    a, b, _ = computers
    b.run("join", invite(a))

    with Memory.open(a.home, embedder="keyword") as memory, BackgroundNode.open(memory) as node:
        assert b.run("join", node.invite())["joined"]

    assert (b.members(), b.run("status")["joins"]) == (["a", "b"], [])


def test_a_later_refusal_shows_in_one_line_and_leaves_no_team(computers):
    a, b, c = computers
    c.run("join", code := invite(a))
    a.run("sync")
    b.run("join", code, "--as", "acme")
    a.run("sync")

    b.run("sync")

    (line,) = [line for line in b.say("status").splitlines() if "acme" in line]
    assert "that invite has been used" in line
    checks = json.loads(b.attempt("doctor", "--json").stdout)["checks"]
    assert [one["state"] for one in checks if one["subject"] == "join"] == ["fault"]
    assert b.teams() == ["first"]
    b.run("join", "--cancel")
    assert b.run("status")["joins"] == []
    c.run("sync")
    assert "has been used" in b.refusal("join", code, "--as", "acme")
    assert b.teams() == ["first"]


@pytest.mark.parametrize(
    ("answered", "looked", "error"), [(13, 60, None), (15, 15, "expired"), (None, 15, "expired")]
)
def test_an_invite_lasts_two_weeks_and_its_answer_longer(computers, homes, answered, looked, error):
    a, b, _ = computers
    b.run("join", invite(a))

    for name, days in (("a", answered), ("a", answered and looked), ("b", looked)):
        if days:
            move_clock(memory := homes.open(name), days * DAY)
            with BackgroundNode.open(memory, listen=False, gossip=False) as node:
                node.sync()

    joins = b.run("status")["joins"]
    assert [error in one["error"] for one in joins] == [True] * bool(error)
    assert b.members() == (["b"] if error else ["a", "b"])


def test_running_programs_answer_and_finish_for_a_team_that_is_added_later(computers, monkeypatch):
    a, b, _ = computers
    monkeypatch.setattr(limits, "INVITE_POLL_SECONDS", 0.1)
    a.run("remember", "from a", "--team")
    code = invite(a)
    with Memory.open(b.home, embedder="keyword") as joiner, running_jobs(joiner):
        b.run("join", code, "--as", "acme")
        with Memory.open(a.home, embedder="keyword") as inviter, running_jobs(inviter):
            eventually(lambda: not b.run("status")["joins"])
            eventually(lambda: b.texts("--in", "acme") == ["from a"])


def test_a_second_team_gets_nothing_else_and_can_be_recovered_and_left(computers, tmp_path):
    a, b, x = computers
    b.run("remember", "personal wombat")
    b.run("remember", "first wombat", "--team")
    admit(a, b, "--as", "acme")
    b.run("remember", "for acme", "--team", "--in", "acme")
    assert "first team's archive" in b.refusal(
        "archive", "add", tmp_path / "storage-a1", "--include-me", "--in", "acme"
    )
    assert [team["name"] for team in b.run("sync")["teams"]] == ["first", "acme"]
    a.run("sync")
    assert (a.texts(), files_holding(a.home, "wombat")) == (["for acme"], [])
    assert "in that team already" in b.refusal("join", invite(a), "--as", "again")
    assert "`lorelog recovery-key --in acme`" in b.say("status")

    key = b.run("recovery-key", "--in", "acme")["key"]
    x.refusal("restore", b.run("recovery-key")["key"], "--from", "storage-a1", "--as", "acme")
    assert x.teams() == ["first"]
    x.run("restore", key, "--from", "storage-a1", "--as", "acme")
    assert x.texts("--in", "acme") == ["for acme"]

    b.run("team", "use", "acme", "--repo", "host.example/acme/app")
    assert "now stays on this computer" in b.say("leave", "--in", "acme", "--erase", "--yes")
    later = b.run("remember", "later", "--team", "--repo", "host.example/acme/app")
    assert later["team"] == "acme"
    x.run("leave", "--in", "acme", "--erase", "--yes")
    assert x.teams() == ["first"]


def test_one_service_serves_teams_as_they_come_and_despite_one_that_is_damaged(computers):
    a, b, _ = computers
    a.run("team", "create", "broken")
    (broken := a.home / "team-homes/broken").joinpath("config.toml").write_text("listen = 7")
    with a.serving():
        a.run("team", "create", "acme")
        a.run("remember", "for acme", "--team", "--in", "acme")
        a.run("remember", "for the first", "--team")
        code = a.run("invite", "--in", "acme")["code"]
        b.run("join", code)
        assert b.texts() == ["for acme"]
    with a.serving():
        b.run("remember", "from b", "--team")
        assert b.run("sync")["sent"] == 1  # The team has kept its port.

    (broken / "state.db").write_text("damage" * 1000)
    for side in broken.glob("state.db-*"):
        side.unlink()
    status = json.loads(a.attempt("status", "--json").stdout)
    assert [bool(team["error"]) for team in status["teams"]] == [False, False, True]
    assert a.run("repair", "--yes")["ok"]
    assert a.run("status")["entries"] == 1


def test_at_a_terminal_a_second_team_is_added_and_offered_for_its_repository(computers, tmp_path):
    a, b, c = computers
    admit(a, b)
    repository(app := tmp_path / "app", origin="https://host.example/acme/app")
    c.run("remember", "about the app", "--team", "--repo", "host.example/acme/app")
    ours, theirs = pty.openpty()
    os.write(ours, b"\nacme\ny\n")

    with (
        Memory.open(c.home, embedder="keyword") as memory,
        BackgroundNode.open(memory) as node,
        b.start("join", node.invite(), stdin=theirs, stderr=theirs, cwd=app) as join,
    ):
        assert "Joined as the team acme" in join.communicate(timeout=120)[0]
    os.close(theirs)
    os.close(ours)

    assert (b.members(), b.members("--in", "acme")) == (["a", "b"], ["c", "b"])
    assert b.run("team", "list")[1]["repos"] == ["host.example/acme/app"]
