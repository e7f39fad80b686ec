import pytest

from tests.replication.outside.services import Clock


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def memory(homes, clock):
    return homes.open("a", clock=clock)
