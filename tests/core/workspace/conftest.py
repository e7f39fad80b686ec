from contextlib import closing

import pytest

from tests.workspaces import Office


@pytest.fixture
def office(homes):
    """With a (its admin), b on two computers, and c."""
    with closing(Office(homes, "a", "b", "b2", "c")) as office:
        yield office
