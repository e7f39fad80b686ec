"""An archive on a git remote."""

import os
import pty
import shutil

import pytest

from lorelog import ArchiveError, Memory, limits
from lorelog.errors import JoinWaitingError
from lorelog_replication import Archive, BackgroundNode, create_reader_key, offsite
from lorelog_replication.protocol.invites import Code
from lorelog_replication.storages.git import GitStorage
from lorelog_replication.storages.git.local_copy import REF
from tests.program import Computer
from tests.replication.archive.git_storm import bodies_in, storm
from tests.replication.storages.git_hosts import bare_repository, git, script
from tests.replication.storages.loopback import Answer
from tests.storages import HASTY


@pytest.fixture
def remote(tmp_path):
    return bare_repository(tmp_path / "team.git")


def test_five_devices_that_are_killed_converge_and_leave_no_forgotten_blob(homes, remote):
    storm(homes.team(*"abcde"), f"git+{remote}", remote, lives=2, steps=2)


def test_a_flush_is_one_push_and_counts_only_once_that_has_succeeded(homes, http_git):
    a, b = homes.team("a", "b")
    entry = a.remember("a wombat", scope="team")
    with Archive.open(a, GitStorage(http_git.name, HASTY)) as archive:
        archive.add()
        http_git.requests = []
        archive.flush()
        assert http_git.pushes == 1
        with Archive.open(b, http_git.name) as other:
            assert other.flush().received == 1
            a.remember("a numbat", scope="team")
            a.forget(entry.id)
            before = archive.status()
            assert (before.pending > 0, before.holding_forgotten) == (True, 1)

            http_git.fail("POST /team.git/git-receive-pack", Answer(502), times=HASTY.attempts)
            with pytest.raises(ArchiveError, match="connection broke"):
                archive.confirm_forgets()
            after = archive.status()
            assert (after.pending, after.holding_forgotten) == (before.pending, 1)

            http_git.requests = []
            is_gone, may_remain = archive.confirm_forgets()
            assert other.pull().received == before.pending
            assert (is_gone, http_git.pushes) == (True, 1)
            assert other.confirm_forgets() == (True, may_remain)  # though it rewrote nothing
    assert "git host may keep" in may_remain
    held = bodies_in(next(b.home.glob("archive.cache/*")), a)
    assert (b"numbat" in held, b"wombat" in held) == (True, False)


@pytest.mark.parametrize(
    ("hook", "action", "complaint"),
    [
        ("pre-receive", "exit 1", "refused the push"),
        ("post-receive", f"git update-ref -d {REF}", "did not keep"),
    ],
)
def test_a_host_that_refuses_or_drops_a_push_loses_nothing(hook, action, complaint, memory, remote):
    memory.remember("a wombat", scope="team")
    script(remote / "hooks" / hook, action)
    with Archive.open(memory, f"git+{remote}") as archive:
        for attempt in (archive.add, archive.flush):
            with pytest.raises(ArchiveError, match=complaint):
                attempt()
        assert (memory.settings.read().archive, archive.status().blobs) == ("", 0)

        shutil.rmtree(remote / "hooks")
        archive.add()
        assert archive.flush().problems == []
    assert b"wombat" in bodies_in(remote, memory)


@pytest.mark.parametrize("how", ["dropped", "set back", "pointed at code"])
def test_a_member_puts_back_what_a_host_has_lost_and_says_so_once(how, memory, remote, caplog):
    with Archive.open(memory, f"git+{remote}") as archive:
        archive.add()
        archive.flush()
        earlier = git(remote, "rev-parse", REF)
        memory.remember("a wombat", scope="team")
        archive.flush()
        code = git(remote, "commit-tree", "-m", "code", git(remote, "mktree", given=b""))
        changes = {"dropped": ("-d", REF), "set back": (REF, earlier)}
        git(remote, "update-ref", *changes.get(how, (REF, code)))
        git(remote, "gc", "--prune=now")

        assert archive.pull().problems == []
        assert "has dropped or rewritten" in archive.status().problems[0]
        assert archive.verify().problems == []
        (line,) = caplog.messages
        assert "has dropped or rewritten" in line
    assert b"wombat" in bodies_in(remote, memory)


def test_a_remote_that_may_only_be_read_does_not_become_the_archive(memory, http_git):
    GitStorage(http_git.name).put("heads/of-others", b"1")
    http_git.fail("git-receive-pack", Answer(403))

    with (
        Archive.open(memory, http_git.name) as archive,
        pytest.raises(ArchiveError, match="denies"),
    ):
        archive.add()

    assert memory.settings.read().archive == ""
    assert not (memory.home / "archive.cache").exists()


def test_merging_leaves_a_larger_blob_alone(memory, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SMALL_BLOBS", 4)
    with Archive.open(memory, tmp_path / "storage") as archive:
        archive.add()
        ids = [memory.remember(f"Port {7**n}", scope="team").id for n in range(100, 150)]
        archive.flush()
        large = archive.cid_of(ids[0])
        later = []
        for number in range(4):
            later.append(memory.remember(f"Job {number}", scope="team").id)
            archive.flush()

        assert archive.cid_of(ids[0]) == large
        assert len({archive.cid_of(id) for id in later} - {large}) == 1


def test_a_joiner_and_a_reader_reach_the_repository_as_their_own_clone_does(
    homes, http_git, tmp_path, monkeypatch
):
    theirs, own = "ssh://git@127.0.0.1/team.git", http_git.name.removeprefix("git+")
    a, b = homes.open("a"), homes.open("b")
    a.remember("a wombat", scope="team")
    git(tmp_path, "init", "--template=", "project")
    git(tmp_path / "project", "remote", "add", "origin", own)
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("GIT_SSH_COMMAND", "false")
    monkeypatch.setattr(limits, "INVITE_WAIT_SECONDS", 0)
    with monkeypatch.context() as inviter:
        inviter.setenv("GIT_CONFIG_PARAMETERS", f"'url.{own}.insteadOf={theirs}'")
        with Archive.open(a, f"git+{theirs}") as archive:
            archive.add()
            code, key = archive.invite(), create_reader_key(a, "ci").key
        with Archive.open(a, "git") as archive:
            assert archive.storage.name == f"git+{theirs}"

    node = BackgroundNode.open(b, listen=False, gossip=False)
    with node, pytest.raises(JoinWaitingError):
        node.join(code)
    assert [join.storage for join in offsite.joins(b)] == [http_git.name]
    monkeypatch.setenv("LORELOG_READER_KEY", key)
    with Memory.open(tmp_path / "container", embedder="keyword") as reader:
        assert [entry.text for entry in reader.list()] == ["a wombat"]


def test_the_commands_name_the_remote_and_doctor_says_when_git_lacks_credentials(
    http_git, tmp_path
):
    a, b = Computer(tmp_path, "a1"), Computer(tmp_path, "b1")
    a.variables["HOME"] = str(tmp_path)
    git(tmp_path, "init", "--template=", "project")
    a.cwd = tmp_path / "project"
    git(a.cwd, "remote", "add", "origin", http_git.name.removeprefix("git+"))
    entry = a.run("remember", "a wombat", "--team")

    assert a.run("archive", "add", "git")["storage"] == http_git.name
    done = a.attempt("forget", entry["id"], "--yes")
    assert "git host may keep" in done.stdout + done.stderr
    assert "can fetch and push" in a.attempt("doctor").stdout
    with Memory.open(a.home, embedder="keyword") as memory, Archive.open(memory) as archive:
        code = Code.parse(archive.invite())
    assert code.storage == http_git.name
    assert "no git URL" in b.refusal(
        "join", Code(code.secret, code.fingerprint, [], "git+ext::false")
    )
    http_git.login = "me:me"
    a.variables["GIT_ASKPASS"] = str(script(tmp_path / "ask", "echo me"))
    assert "no credentials" in a.attempt("doctor").stdout
    assert "no credentials" in a.refusal("archive", "pull")

    git(http_git.repository, "update-ref", "-d", REF)
    ours, theirs = pty.openpty()
    with a.start("sync", stdin=theirs, stderr=theirs) as at_terminal:
        at_terminal.communicate(timeout=120)
    shown = os.read(ours, 4096)
    os.close(theirs)
    os.close(ours)
    assert (at_terminal.returncode, b"has dropped or rewritten" in shown) == (0, True)

    a.say("archive", "remove")
    assert not (a.home / "archive.cache").exists()
