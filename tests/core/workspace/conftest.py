from contextlib import closing

import pytest

from tests.workspaces import office_to_copy


@pytest.fixture(scope="module")
def original_office(tmp_path_factory):
    return office_to_copy(tmp_path_factory.mktemp("office"), "a", "b", "b2", "c")


@pytest.fixture
def office(original_office, homes):
    """With a (its admin), b on two computers, and c."""
    with closing(original_office.copy_into(homes)) as office:
        yield office
