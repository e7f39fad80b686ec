from contextlib import closing

import pytest

from tests.workspaces import Office


@pytest.fixture
def office(homes):
    """With a (its admin) and b, both signed in. The workspace's home is w1."""
    with closing(Office(homes, "a", "b")) as office:
        office.add_member(*office.people)
        yield office
