import pytest

from tests.program import Computer


@pytest.fixture
def a(tmp_path):
    return Computer(tmp_path, "a1")


@pytest.fixture
def b(tmp_path):
    return Computer(tmp_path, "b1")
