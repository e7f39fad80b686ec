"""Vectors that the first release stored under the model's name alone."""

import pytest

from lorelog.memory.internals import parts_of, replica_of, store_of
from lorelog.search.embedders import TextEmbedding
from lorelog.search.embedders.model_files import MINILM
from lorelog_replication import restore
from tests.core.search.stores import FACTS, jobs, remember_all, texts
from tests.first_release.test_first_release import stored as stored
from tests.first_release.write import storage_in
from tests.vectors import CHECKED

RELEASED_NAME = f"local:{MINILM}"
ENTRIES = [*FACTS, *jobs(60)]


class Named:
    """The real model under a given name. With `change`, it stands for other weights."""

    def __init__(self, model, name, change=lambda vector: vector):
        self.name, self.seen = name, []
        self._model, self._change = model, change

    def read(self, texts):
        self.seen += texts
        return [
            TextEmbedding(self._change(one.vector), *one[1:]) for one in self._model.read(texts)
        ]


def store_as_released(opened, minilm, entries, *change):
    old = opened(embedder=Named(minilm, RELEASED_NAME, *change))
    remember_all(old, entries)
    old.update_views()


def vectors_of(memory, model):
    """Each entry's vectors and word vectors."""
    with replica_of(memory).db.read():
        rows = parts_of(memory).search_index.vectors_after(0, model, 1000)
        words = parts_of(memory).search_index.words([row[0] for row in rows])
    return {number: (vectors, words.get(turn)) for turn, number, _, vectors in rows}


def test_the_same_models_vectors_are_kept_after_a_check_of_a_sample(opened, minilm):
    store_as_released(opened, minilm, ENTRIES)
    memory = opened(embedder=(model := Named(minilm, minilm.name)))
    before = vectors_of(memory, RELEASED_NAME)
    assert memory.status().unembedded == 0

    assert texts(memory, "when is the release?")[0] == "We deploy on Tuesdays"

    assert len(model.seen) == CHECKED + 2 + 1  # the oldest and the newest too, and the query
    assert (vectors_of(memory, minilm.name), vectors_of(memory, RELEASED_NAME)) == (before, {})


@pytest.mark.parametrize(
    "change", [lambda vector: vector[::-1], lambda vector: vector[:128]], ids=["weights", "width"]
)
def test_another_models_vectors_are_dropped_and_made_again(opened, minilm, change):
    store_as_released(opened, minilm, ENTRIES, change)
    memory = opened(embedder=(model := Named(minilm, minilm.name)))

    assert texts(memory, "when is the release?")[0] == "We deploy on Tuesdays"

    assert set(model.seen) >= set(ENTRIES)
    assert vectors_of(memory, RELEASED_NAME) == {}


def test_none_is_kept_if_the_model_changed_part_of_the_way_through(opened, minilm):
    store_as_released(opened, minilm, jobs(60))
    store_as_released(opened, minilm, FACTS[:1], lambda vector: vector[::-1])

    assert texts(opened(), "when is the release?")[0] == "We deploy on Tuesdays"


def test_a_process_that_was_already_searching_finds_what_another_adopts(opened, minilm):
    running = opened(embedder=(model := Named(minilm, minilm.name)))
    running.remember("Logs are in JSON")
    running.update_views()
    store_as_released(opened, minilm, FACTS)
    opened().recall("logs")
    model.seen.clear()

    assert texts(running, "when is the release?")[0] == "We deploy on Tuesdays"
    assert model.seen == ["when is the release?"]


def test_a_released_home_and_its_snapshot_keep_their_vectors(stored, homes, minilm):
    home, restored = stored("a1", embedder=RELEASED_NAME), stored("x1", embedder=RELEASED_NAME)
    taken = restore(restored, home.network.recovery_key(), storage_in(homes.folder)).vectors
    store_of(home).catch_up()  # The upgrade gives edited entries new rows, and so new vectors.
    before = vectors_of(home, RELEASED_NAME)

    home.recall("when is the release?")

    assert before
    assert vectors_of(home, RELEASED_NAME) == vectors_of(restored, RELEASED_NAME) == {}
    assert before.items() <= vectors_of(home, minilm.name).items()
    assert len(vectors_of(restored, minilm.name)) == taken > 0
