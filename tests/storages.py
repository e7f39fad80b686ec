"""Storages for tests. Each fixture sets the environment, so child processes reach it too.

- `bucket` is the name of an empty storage on a real S3 server, and skips the test without one.
- `lighthouse` is a stand-in behind the names `filecoin` and `walrus`. Its `fail` spoils requests.
- `http_git` and `sshd` are real git servers, and skip the test without their programs.
"""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from lorelog_replication.storages.retry import RetryPolicy
from tests.replication.storages import git_hosts
from tests.replication.storages.lighthouse_stand_in import Lighthouse
from tests.replication.storages.seaweed import started_seaweed

KINDS = ("folder", "s3", "filecoin", "walrus", "git-http", "git-ssh")
HASTY = RetryPolicy(first_wait_seconds=0.001)  # for a storage that a test makes fail
NO_AWS_ACCOUNT = {
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "BOTO_CONFIG": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
}


@pytest.fixture(scope="session")
def new_seaweed(tmp_path_factory):
    with started_seaweed(tmp_path_factory.mktemp("seaweed")) as when_ready:
        yield when_ready


@pytest.fixture(scope="session", autouse=True)
def early_seaweed(request):
    """A new server only waits for its first seconds, in which other tests can run."""
    if shutil.which("weed") and any("seaweed" in one.fixturenames for one in request.session.items):
        request.getfixturevalue("new_seaweed")


@pytest.fixture(scope="session")
def seaweed(request):
    if shutil.which("weed") is None:
        pytest.skip("needs SeaweedFS's `weed` on the PATH")
    with pytest.MonkeyPatch.context() as sealed:  # This may come before any test's own seal.
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            sealed.delenv(name)
        _export(sealed, NO_AWS_ACCOUNT)
        return request.getfixturevalue("new_seaweed")()


@pytest.fixture
def bucket(seaweed, monkeypatch):
    _export(monkeypatch, seaweed.environment)
    return seaweed.new_storage()


@pytest.fixture
def lighthouse(monkeypatch):
    with Lighthouse() as server:
        _export(monkeypatch, server.environment)
        yield server


@pytest.fixture
def http_git(tmp_path_factory, monkeypatch):
    if not git_hosts.has_http_backend():
        pytest.skip("needs `git http-backend`")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with git_hosts.HttpHost(tmp_path_factory.mktemp("host")) as server:
        yield server


@pytest.fixture(scope="session")
def sshd():
    if git_hosts.SSHD is None:
        pytest.skip("needs OpenSSH's `sshd`")
    with tempfile.TemporaryDirectory() as folder, git_hosts.started_sshd(Path(folder)) as server:
        yield server


def empty_storage(kind, request):
    """The name of an empty storage of one of `KINDS`, for a test's or fixture's `request`."""
    if kind == "folder":
        return str(request.getfixturevalue("tmp_path_factory").mktemp("storage"))
    if kind == "s3":
        return request.getfixturevalue("bucket")
    if kind == "git-http":
        return request.getfixturevalue("http_git").name
    if kind == "git-ssh":
        server = request.getfixturevalue("sshd")
        request.getfixturevalue("monkeypatch").setenv("GIT_SSH_COMMAND", server.command())
        folder = request.getfixturevalue("tmp_path_factory").mktemp("host")
        return f"git+{server.url}{git_hosts.bare_repository(folder / 'team.git')}"
    request.getfixturevalue("lighthouse")
    return kind


def _export(monkeypatch, environment):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
