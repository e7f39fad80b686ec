"""The check that vectors from elsewhere must pass, and what follows when they fail it."""

import msgpack
import numpy as np
import pytest

from lorelog import limits
from lorelog.memory.internals import exchange_of, parts_of
from lorelog.search import embeddings
from lorelog.search.backlog import embedded
from lorelog.search.index import SearchIndex
from lorelog.search.passages import passages
from tests.archives import move_clock
from tests.vectors import CHECKED, MANY, MODEL, Cheap, fill, reversed_vector, stored

SENDER, OTHER = b"s" * 32, b"o" * 32
LONG = " ".join(f"word{number}" for number in range(200))


@pytest.fixture
def model():
    return Cheap()


@pytest.fixture
def memory(homes, model):
    memory = homes.open("a", embedder=model)
    fill(memory, embed=False)
    return memory


def made_for(memory, *change):
    """Every entry's vectors, as another computer would make them."""
    store = parts_of(memory).store
    with store.reading():
        rows = store.entries.columns_after(0, "number", "text")
    theirs = Cheap(MODEL, *change)
    return [embedded(number, embeddings.read(theirs, passages(text))) for number, text in rows]


def take(memory, entries, sender=SENDER):
    exchange = exchange_of(memory)
    return exchange.intake(MODEL, sender).take(entries, exchange.generation)


def test_vectors_that_differ_a_little_are_taken_after_a_sample(memory, model):
    def shifted(one):
        return one._replace(vector=one.vector + 8, word_vectors=one.word_vectors + 4)

    memory.remember(LONG)

    assert take(memory, made_for(memory, shifted))

    assert (len(stored(memory)), len(model.seen), memory.verify()) == (MANY + 1, CHECKED, [])
    assert memory.recall("part7")[0].entry.text == "Fact team7 names part7 plainly"


def test_vectors_that_the_model_would_not_make_are_not_stored(memory):
    changes = [
        reversed_vector,
        lambda one: one._replace(word_vectors=-one.word_vectors),
        lambda one: one._replace(words=one.words[1:]),
        lambda one: one._replace(words=[]),
    ]

    assert [take(memory, made_for(memory, change)) for change in changes] == [False] * 4

    assert stored(memory) == {}


def test_one_entry_of_a_wrong_shape_is_found_without_a_sample(memory, model):
    good, *others = made_for(memory)
    spoilt = [
        good._replace(vectors=good.vectors[1:]),
        good._replace(passages=0, vectors=b"", words=b""),
        good._replace(passages=2, vectors=good.vectors * 2, words=b""),
        good._replace(words=b"\xc1"),
        good._replace(words=msgpack.packb([b"odd"])),
        good._replace(words=msgpack.packb([b""])),
        good._replace(words=msgpack.packb([bytes(5), bytes(5)])),
        good._replace(words=msgpack.packb([bytes(5_000)])),
    ]

    assert [take(memory, [one, *others]) for one in spoilt] == [False] * 8

    assert (stored(memory), len(set(model.seen))) == ({}, 1)


def test_a_long_entrys_later_passages_are_sampled_too(homes):
    memory = homes.open("b", embedder=Cheap())
    memory.remember_many({"text": f"{number} {LONG}"} for number in range(16))
    noise = np.random.default_rng(0).bytes

    entries = [
        one._replace(vectors=one.vectors[:96] + noise(len(one.vectors) - 96))
        for one in made_for(memory)
    ]

    assert not take(memory, entries)


def test_a_failure_drops_that_senders_earlier_vectors_in_every_process(homes, memory):
    good = made_for(memory)
    take(memory, good[:10], OTHER)
    take(memory, good[10:30])
    running = homes.open("a", embedder=(model := Cheap()))
    running.recall("part7")
    fill(memory, 5, about="late", embed=False)
    bad = made_for(memory, reversed_vector)

    assert not take(memory, bad)

    assert len(stored(memory)) == MANY - 20
    model.seen.clear()
    running.update_views()
    assert len(model.seen) == 20 + 5


def test_a_sender_that_failed_is_refused_for_a_while(memory):
    take(memory, made_for(memory, reversed_vector))
    is_refused = exchange_of(memory).is_refused
    assert (is_refused(SENDER), is_refused(OTHER)) == (True, False)

    move_clock(memory, limits.VECTOR_REFUSAL_SECONDS)

    assert not is_refused(SENDER)


def test_a_drop_that_was_cut_short_is_finished_before_the_next_search(homes, memory, monkeypatch):
    take(memory, made_for(memory)[:30])
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(SearchIndex, "drop_some", lambda *_: 1 / 0)
        take(memory, made_for(memory, reversed_vector))

    homes.open("a", embedder=(model := Cheap())).recall("part7")

    assert len(model.seen) == 1 + MANY


def test_an_entry_that_is_edited_or_forgotten_during_the_check_gets_nothing(memory, model):
    edited, forgotten, *_ = memory.list()
    entries, exchange = made_for(memory), exchange_of(memory)
    intake = exchange.intake(MODEL, SENDER)

    def race(embedding):
        model.change = lambda embedding: embedding
        memory.edit(edited.id, "Something else")
        memory.forget(forgotten.id)
        return embedding

    model.change = race

    assert intake.take(entries, exchange.generation)

    assert len(stored(memory)) == MANY - 2
    assert (memory.status().unembedded, memory.verify()) == (1, [])


def test_nothing_is_embedded_in_the_background_while_vectors_are_arriving(homes, memory):
    service = homes.open("a", embedder=(model := Cheap()))

    with exchange_of(memory).receiving():
        assert service.update_views_a_little() and service.update_views_a_little()
        assert model.seen == []

    service.update_views()
    assert len(model.seen) == MANY
