"""The vectors of the model that used to be the default."""

import pytest

from lorelog.memory.internals import store_of
from lorelog.search.former_model import fetch_successor
from tests.vectors import Cheap, fill, stored

FORMER = "local:Xenova/all-MiniLM-L6-v2"
PINNED = f"{FORMER}@0123456789ab"
NEW = "remote:new@https://example.org/v1"  # A setting of this kind is also the model's name.


@pytest.fixture
def memory(homes):
    fill(homes.open("a", embedder=Cheap(PINNED)), 3)
    for name in (FORMER, "another"):
        homes.open("a", embedder=Cheap(name)).update_views()
    return homes.open("a", embedder=Cheap(NEW))


def counts(memory):
    return [len(stored(memory, name)) for name in (NEW, FORMER, PINNED, "another")]


def test_they_go_once_the_settings_model_has_embedded_everything(memory):
    memory.settings.set("embedder", NEW)

    while memory.update_views_a_little():
        assert counts(memory)[0] == 3 or counts(memory) == [0, 3, 3, 3]

    assert counts(memory) == [3, 0, 0, 3]


def test_they_stay_while_the_settings_model_fails(homes, memory):
    memory.settings.set("embedder", NEW)

    assert homes.open("a", embedder=Cheap(NEW, lambda _: 1 / 0)).update_views()

    assert counts(memory) == [0, 3, 3, 3]


def test_they_stay_if_a_program_only_brings_a_model_of_its_own(memory):
    memory.update_views()

    assert counts(memory) == [3, 3, 3, 3]


def test_a_program_that_goes_on_with_the_former_model_loses_them_only_once(homes, memory):
    memory.settings.set("embedder", NEW)
    memory.update_views()

    homes.open("a", embedder=Cheap(PINNED)).update_views()
    homes.open("a", embedder=Cheap(NEW)).update_views()

    assert counts(memory) == [3, 0, 3, 3]


def test_the_default_is_fetched_only_for_a_home_that_had_the_former_and_allows_it(homes, memory):
    assert not fetch_successor(store_of(homes.open("new")))
    assert fetch_successor(store_of(memory))

    memory.settings.set("download_model", False)

    assert not fetch_successor(store_of(memory))
