"""A server that accepts a connection and then says nothing."""

import shutil
import socket

import pytest

from lorelog.errors import ArchiveError
from lorelog_replication.storages.git import GitStorage, program
from lorelog_replication.storages.lighthouse import FilecoinStorage
from lorelog_replication.storages.retry import RetryPolicy
from lorelog_replication.storages.s3 import S3Storage
from tests.storages import NO_AWS_ACCOUNT

QUICK = RetryPolicy(first_answer_seconds=0.1)


@pytest.fixture
def silent(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"127.0.0.1:{server.getsockname()[1]}"


@pytest.mark.parametrize("scheme", ["git", "http", "https", "ssh"])
def test_a_silent_git_host_is_given_up_on(silent, scheme, monkeypatch):
    if scheme == "ssh" and not shutil.which("ssh"):
        pytest.skip("needs ssh")
    monkeypatch.setenv("GIT_SSH_COMMAND", "ssh -F /dev/null")
    monkeypatch.setattr(program, "_CHECK_SECONDS", 0.2)
    with pytest.raises(ArchiveError, match="does not answer"):
        GitStorage(f"git+{scheme}://{silent}/a", QUICK).list("heads")


def test_a_silent_bucket_is_given_up_on(silent, monkeypatch):
    keys = dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "unused")
    for name, value in (NO_AWS_ACCOUNT | keys | {"AWS_ENDPOINT_URL": f"http://{silent}"}).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(ArchiveError, match="does not answer"):
        S3Storage("s3://bucket", QUICK).list("heads")


def test_a_silent_lighthouse_is_given_up_on(silent, lighthouse, monkeypatch):
    for name, value in lighthouse.environment.items():
        if value.startswith("http://"):
            monkeypatch.setenv(name, f"http://{silent}")
    with pytest.raises(ArchiveError, match="does not answer"):
        FilecoinStorage(retry_policy=QUICK).list("heads")
