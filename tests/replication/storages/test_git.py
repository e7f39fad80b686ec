"""What only the git storage does, against real servers."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import nullcontext
from random import Random

import pytest

from lorelog.errors import ArchiveError
from lorelog_replication.storages import open_storage, prompts
from lorelog_replication.storages.git import GitStorage
from lorelog_replication.storages.git.local_copy import REF
from lorelog_replication.storages.registry import name_here
from lorelog_replication.storages.retry import RetryPolicy
from lorelog_replication.storages.storage import OvertakenError
from tests.replication.storages.git_hosts import bare_repository, git, script
from tests.replication.storages.loopback import Answer, lost
from tests.storages import HASTY


@pytest.fixture
def remote(tmp_path):
    return bare_repository(tmp_path / "team.git")


@pytest.fixture
def project(tmp_path, monkeypatch):
    git(tmp_path, "init", "--template=", "project")
    monkeypatch.chdir(tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def asked(sshd, tmp_path, monkeypatch):
    """The file of the questions that git and ssh ask. Each is answered with `passphrase`."""
    asker = script(tmp_path / "ask", f'echo "$1" >> {tmp_path}/asked; echo passphrase')
    for name in ("GIT_ASKPASS", "SSH_ASKPASS"):
        monkeypatch.setenv(name, str(asker))
    monkeypatch.setenv("SSH_ASKPASS_REQUIRE", "force")
    monkeypatch.setenv("GIT_SSH_COMMAND", sshd.command("locked", shared=False))
    return tmp_path / "asked"


def test_only_what_is_new_moves_and_an_idle_poll_lists_one_ref(http_git):
    writer, reader = open_storage(http_git.name), open_storage(http_git.name)
    writer.put("blobs/large", Random(0).randbytes(500_000))
    reader.list("blobs")
    http_git.moved_bytes = 0

    writer.put("blobs/small", b"1")
    writer.put("heads/small", b"2")
    reader.put("blobs/other", b"3")

    assert len(writer.list("blobs")) == 3
    assert http_git.moved_bytes < 20_000

    tip = git(http_git.repository, "rev-parse", REF)
    pulls = "".join(f"create refs/pull/{number}/head {tip}\n" for number in range(200))
    git(http_git.repository, "update-ref", "--stdin", given=pulls.encode())
    http_git.requests, http_git.moved_bytes = [], 0
    writer.list("blobs")

    assert [b"command=ls-refs" in r.body for r in http_git.requests if r.body] == [True]
    assert http_git.moved_bytes < 2_000


def test_writers_who_push_at_once_keep_each_others_changes_and_no_history(remote):
    one, other = open_storage(f"git+{remote}"), open_storage(f"git+{remote}")
    one.put("blobs/old", b"old")
    with one.batch() as batch:
        batch.start()
        batch.get("blobs/old")
        batch.guard("blobs")
        batch.put("blobs/a", b"a")
        other.put("blobs/b", b"b")
        other.delete("blobs/old")
        batch.send()

    assert other.list("blobs") == {"blobs/a": 1, "blobs/b": 1}
    assert git(remote, "rev-list", "--count", "--all") == "1"
    assert git(remote, "for-each-ref", "--format=%(refname)") == REF
    git(remote, "fsck", "--strict")


def test_two_writers_cannot_each_delete_a_blob_in_favour_of_the_other(remote):
    one, other = open_storage(f"git+{remote}"), open_storage(f"git+{remote}")
    one.put("blobs/a", b"same")
    one.put("blobs/b", b"same")
    with one.batch() as batch:
        batch.start()
        batch.guard("blobs")
        batch.get("blobs/b")
        batch.delete("blobs/a")
        other.delete("blobs/b")
        with pytest.raises(OvertakenError):
            batch.send()

    assert other.list("blobs") == {"blobs/a": 4}


def test_the_users_settings_and_variables_do_not_interfere(remote, project, tmp_path, monkeypatch):
    alarm = script(tmp_path / "hooks" / "pre-push", f"touch {tmp_path}/rang; exit 1")
    shutil.copy(alarm, alarm.with_name("reference-transaction"))
    git(project, "commit", "--allow-empty", "-m", "first")
    git(project, "tag", "-am", "release", "v1")
    git(project, "remote", "add", "origin", "../team.git")
    git(project, "push", "origin", "HEAD:refs/heads/main")
    (tmp_path / "settings").write_text(
        f"[user]\nname = Quokka\nemail = quokka@example.com\n[core]\nhooksPath = {alarm.parent}\n"
        f"[push]\nfollowTags\ngpgSign\npushOption = ci\nrecurseSubmodules = check\n"
        f"[commit]\ngpgSign\n[gpg]\nprogram = {alarm}\n[safe]\nbareRepository = explicit\n"
        "[fetch]\nprune\npruneTags\nunpackLimit = 1\n[transfer]\nfsckObjects\n[gc]\nauto = 1\n"
    )
    git(remote, "config", "core.hooksPath", "hooks")  # This host shares the user's settings.
    before = {path: path.read_bytes() for path in project.rglob("*") if path.is_file()}
    with monkeypatch.context() as user:
        user.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "settings"))
        user.setenv("GIT_DIR", str(project / ".git"))
        user.setenv("GIT_OBJECT_DIRECTORY", str(project / ".git/objects"))
        user.setenv("GIT_NAMESPACE", "other")
        storage = open_storage("git")
        storage.put("blobs/a", b"a")
        assert open_storage(storage.name).get("blobs/a") == b"a"

    assert storage.name == f"git+{remote}"
    assert not (tmp_path / "rang").exists()
    assert {path: path.read_bytes() for path in project.rglob("*") if path.is_file()} == before
    assert git(remote, "for-each-ref", "--format=%(refname)").split() == ["refs/heads/main", REF]
    assert "quokka" not in git(remote, "cat-file", "commit", REF).lower()
    git(tmp_path, "clone", "--no-local", str(remote), "clone")
    assert "lorelog" not in git(tmp_path / "clone", "for-each-ref")


@pytest.mark.parametrize("over_http", [False, True])
def test_a_remote_may_use_sha256(over_http, http_git):
    remote = bare_repository(http_git.root / "new.git", "--object-format=sha256")
    name = f"git+{http_git.url}/new.git" if over_http else f"git+{remote}"
    open_storage(name).put("blobs/a", b"a")

    assert open_storage(name).get("blobs/a") == b"a"


@pytest.mark.parametrize("place", ["url", "header", "insteadOf", "helper"])
def test_access_that_only_the_project_has_is_used_and_never_stored(
    place, http_git, project, tmp_path, monkeypatch
):
    secret, url = os.urandom(8).hex(), http_git.name.removeprefix("git+")
    http_git.login = f"me:{secret}"
    with_secret = url.replace("//", f"//{http_git.login}@")
    git(project, "remote", "add", "origin", with_secret if place == "url" else url)
    settings = {
        "header": (f"http.{http_git.url}/.extraHeader", f"Authorization: {http_git.authorization}"),
        "insteadOf": (f"url.{with_secret}.insteadOf", url),
        "helper": ("credential.helper", f"!echo username=me; echo password={secret}; :"),
    }
    if place in settings:
        git(project, "config", *settings[place])
    storage = open_storage("git", tmp_path / "cache")
    storage.put("blobs/a", b"a")
    monkeypatch.chdir(tmp_path)  # as for the service

    assert storage.name == http_git.name
    assert open_storage(storage.name, tmp_path / "cache").list("blobs") == {"blobs/a": 1}
    kept = [path.read_bytes() for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert kept
    assert not any(secret.encode() in data for data in kept)


def test_missing_credentials_are_reported_and_never_asked_for(http_git, sshd, asked):
    http_git.login = "me:other"

    for name in (http_git.name, f"git+{sshd.url}{http_git.repository}"):
        with pytest.raises(ArchiveError, match="no credentials"):
            open_storage(name).list("heads")
    assert not asked.exists()


def test_a_person_at_a_terminal_is_asked_once_and_not_again_after_a_wrong_answer(
    http_git, sshd, asked, monkeypatch
):
    monkeypatch.setattr("lorelog_replication.storages.git.program._ANSWER_SECONDS", 5)
    http_git.login, said = "passphrase:passphrase", []

    def questions():
        return [line.split()[0] for line in asked.read_text().splitlines()]

    with prompts.allowed(said.append, nullcontext):
        open_storage(http_git.name).put("blobs/a", b"a")
        assert open_storage(f"git+{sshd.url}{http_git.repository}").list("blobs")
        assert open_storage(f"git+{sshd.url}{http_git.repository}").list("blobs")
    assert (questions(), len(said)) == (["Username", "Password", "Enter"], 2)

    http_git.login = "me:other"
    with prompts.allowed(said.append, nullcontext):
        for _ in range(2):
            with pytest.raises(ArchiveError, match="no credentials"):
                open_storage(http_git.name).list("blobs")
    assert questions()[3:] == ["Username", "Password"]


def test_a_program_that_stops_waiting_leaves_no_git_behind():
    source = (
        "import sys; from lorelog_replication import detached, storages; "
        "detached.detach(lambda: storages.open_storage(sys.argv[1]).list('heads')); input()"
    )
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        command = [sys.executable, "-c", source, f"git+git://127.0.0.1:{silent.getsockname()[1]}/a"]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as program:
            connection, _ = silent.accept()
            connection.settimeout(60)
            with connection, connection.makefile("rb") as request:
                assert b"git-upload-pack" in request.read(int(request.read(4), 16) - 4)
                program.communicate(b"\n")
                assert request.read() == b""  # This returns once git has gone.


def test_another_computers_url_gives_way_to_the_clones_for_the_same_repository(project):
    git(project, "remote", "add", "origin", "https://host.example/me/fork.git")
    git(project, "remote", "add", "upstream", "https://me:hidden@host.example/Team/app")

    assert name_here("git+git@host.example:team/app.git") == "git+https://host.example/Team/app"
    for name in ("git+git@host.example:team/memory.git", "git+git@other.example:team/app", "/a"):
        assert name_here(name) == name


@pytest.mark.parametrize(
    "url",
    [
        "",
        "-oProxyCommand=hidden",
        "--upload-pack=hidden:x",
        "ext::sh -c hidden",
        "hidden://host/x",
        "ssh://-oProxyCommand=hidden/x",
        "ssh://%2doProxyCommand=hidden/x",
        "git@-hidden:x",
        "git@host:-hidden",
        "https://host/x\nhidden",
        "https://me:hidden@host/x",
        "https://hidden@host/x",
        "https://host/x?token=hidden",
        "ssh://me:hidden@host/x",
        "me:hidden@host:x",
    ],
)
def test_an_option_a_helper_or_a_secret_in_a_url_is_refused_and_not_repeated(url):
    with pytest.raises(ArchiveError, match="git URL") as refusal:
        open_storage(f"git+{url}")
    assert "hidden" not in str(refusal.value)


def test_the_usual_urls_are_accepted_and_git_alone_needs_a_remote(project):
    for url in (
        "git@host.example:team/a.git",
        "alias:team/a",
        "ssh://git@[::1]:2222/~/a.git",
        "https://host.example:8443/org/My%20Project/_git/a",
        "file:///srv/a b.git",
    ):
        assert open_storage(f"git+{url}").name == f"git+{url}"
    with pytest.raises(ArchiveError, match="no repository with a remote"):
        open_storage("git")


def test_a_lost_answer_is_no_failure_and_an_endless_one_ends(http_git):
    http_git.fail("POST /team.git/git-receive-pack", lost)
    GitStorage(http_git.name, HASTY).put("blobs/a", b"a")
    assert http_git.pushes == 1

    http_git.fail("GET", Answer(trickles=True))
    with pytest.raises(ArchiveError, match="too slow"):
        GitStorage(http_git.name, RetryPolicy(call_seconds=0.1)).list("blobs")


def test_a_damaged_local_copy_is_fetched_again(remote, tmp_path):
    storage = open_storage(f"git+{remote}", tmp_path / "cache")
    storage.put("blobs/a", b"wombat")
    for path in (tmp_path / "cache").glob("*/objects/*/*"):
        path.write_bytes(path.read_bytes().replace(b"wombat", b"numbat"))

    assert storage.get("blobs/a") == b"wombat"
