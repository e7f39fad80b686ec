"""An archive on a git remote."""

import shutil

import pytest

from lorelog import ArchiveError, Memory
from lorelog_replication import Archive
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
        archive.add()
        with pytest.raises(ArchiveError, match=complaint):
            archive.flush()
        assert archive.status().blobs == 0

        shutil.rmtree(remote / "hooks")
        assert archive.flush().problems == []
    assert b"wombat" in bodies_in(remote, memory)


@pytest.mark.parametrize("how", ["dropped", "set back", "pointed at code"])
def test_a_member_puts_back_what_a_host_has_lost_and_says_so_once(how, memory, remote):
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

        (line,) = archive.pull().problems
        assert "has dropped or rewritten" in line
        assert archive.verify().problems == []
    assert b"wombat" in bodies_in(remote, memory)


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
    http_git.login = "me:other"
    assert "no credentials" in a.attempt("doctor").stdout

    a.say("archive", "remove")
    assert not (a.home / "archive.cache").exists()
