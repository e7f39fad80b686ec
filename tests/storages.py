"""Storages for tests. Each fixture sets the environment, so child processes reach it too.

- `bucket` is the name of an empty storage on a real S3 server, and skips the test without one.
- `lighthouse` is a stand-in behind the names `filecoin` and `walrus`. Its `fail` spoils requests.
"""

import os
import shutil

import pytest

from lorelog_replication.storages.retry import RetryPolicy
from tests.replication.storages.lighthouse_stand_in import Lighthouse
from tests.replication.storages.seaweed import started_seaweed

KINDS = ("folder", "s3", "filecoin", "walrus")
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


def empty_storage(kind, request):
    """The name of an empty storage of one of `KINDS`, for a test's or fixture's `request`."""
    if kind == "folder":
        return str(request.getfixturevalue("tmp_path_factory").mktemp("storage"))
    if kind == "s3":
        return request.getfixturevalue("bucket")
    request.getfixturevalue("lighthouse")
    return kind


def _export(monkeypatch, environment):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
