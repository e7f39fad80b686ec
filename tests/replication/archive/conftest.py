from contextlib import closing

import pytest

from tests.archives import Archives, Watched


@pytest.fixture
def storage(tmp_path_factory):
    return Watched(tmp_path_factory.mktemp("storage"))


@pytest.fixture
def archives(homes, storage):
    with closing(Archives(homes, storage)) as archives:
        yield archives
