"""Fixtures for the two hosted memories. `relayer` sets the environment, for child processes too."""

import pytest

from lorelog.base.times import now_us
from tests.replication.outside.agentcore_stand_in import MEMORY_ID, AgentCoreService
from tests.replication.outside.memwal_stand_in import Relayer
from tests.storages import HASTY


@pytest.fixture
def relayer(monkeypatch):
    with Relayer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def aws():
    with AgentCoreService() as server:
        yield server


def agentcore_of(aws, workspace="w1", memory_id=MEMORY_ID, **options):
    from lorelog_replication.outside.agentcore import AgentCore

    return AgentCore(memory_id, workspace, retry_policy=HASTY, **aws.options | options)


class Clock:
    def __init__(self):
        self._ahead_us = 0

    def __call__(self):
        return now_us() + self._ahead_us

    def skip(self, seconds):
        self._ahead_us += int(seconds * 1_000_000)


def settle(mirror, clock):
    """Sync until nothing is due within a day, with no real waiting."""
    for _ in range(50):
        if (seconds := mirror.sync()) is None or seconds > 24 * 3600:
            return
        clock.skip(seconds)
    raise AssertionError(f"it does not come to rest: {mirror.status()}")
