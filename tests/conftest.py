import compileall
import gc
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests import program
from tests.builders import Homes, loaded_once
from tests.replication.outside.services import aws, relayer  # noqa: F401
from tests.storages import (  # noqa: F401
    NO_AWS_ACCOUNT,
    bucket,
    early_seaweed,
    http_git,
    lighthouse,
    new_seaweed,
    seaweed,
    sshd,
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

AGENT_MARKERS = ("AI_AGENT", "CLAUDE", "CODEX_", "COPILOT_", "CURSOR_", "GEMINI_", "OPENCODE_")
ACCOUNTS = ("AWS_", "S3_", "LIGHTHOUSE_", "MEMWAL_")
SOURCES = ("core", "replication", "cli", "bench")
# Slow files that would come late, when the other workers have nothing left to do
SLOW_FILES = ("test_rules.py", "test_namespaces.py", "test_mixed_versions.py", "test_s3.py")


def pytest_configure(config):
    # Where PYTHONDONTWRITEBYTECODE is set, every command that a test runs would otherwise spend
    # half of its time compiling.
    if not hasattr(config, "workerinput"):
        for folder in SOURCES:
            compileall.compile_dir(Path(__file__).parents[1] / folder, quiet=2)
        # Servers and hooks never fetch the models, and workers would each fetch them at once.
        fetch = "import lorelog; lorelog.load_embedder('local', download=True)"
        subprocess.run([sys.executable, "-c", fetch], check=False)
    # A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # NumPy's threads spin as they start, which takes the cores from the other workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for a process or a timer."""
    return (os.cpu_count() or 1) + 1


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported and collected stays to the end, so the garbage collector need not see it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in SLOW_FILES)


@pytest.fixture(scope="session", autouse=True)
def _first_uses(request, tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    of_run = own.parent if hasattr(request.config, "workerinput") else own
    program.started_afresh = of_run / "started-afresh"
    program.started_afresh.mkdir(exist_ok=True)


def seal(monkeypatch, folder):
    """No test sees the real home, the user's settings or accounts, or an agent shell's marks."""
    for name in list(os.environ):
        sealed = name.startswith(("LORELOG_", "GIT_", *AGENT_MARKERS, *ACCOUNTS))
        if sealed and name != "GIT_SSL_CAINFO":
            monkeypatch.delenv(name)
    monkeypatch.setenv("LORELOG_HOME", str(folder / "default-home"))
    monkeypatch.setenv("LORELOG_LISTEN", "127.0.0.1:0")
    monkeypatch.setenv("LORELOG_MDNS", "off")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for name, value in NO_AWS_ACCOUNT.items():
        monkeypatch.setenv(name, value)


@pytest.fixture(autouse=True)
def _sealed_environment(monkeypatch, tmp_path):
    seal(monkeypatch, tmp_path)


@pytest.fixture
def shared_model(monkeypatch):
    monkeypatch.setattr("lorelog.search.service.load_embedder", loaded_once)
    monkeypatch.setattr("lorelog_cli.setup.diagnosis.load_embedder", loaded_once)


@pytest.fixture
def homes(tmp_path, shared_model):
    homes = Homes(tmp_path)
    yield homes
    homes.close()


@pytest.fixture
def memory(homes):
    return homes.open("a")
