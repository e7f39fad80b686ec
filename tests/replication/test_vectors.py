"""Vectors between nodes that are connected."""

from hashlib import sha256

import pytest
import trio

from lorelog import limits
from lorelog.memory.internals import exchange_of
from lorelog_replication import Node
from lorelog_replication.protocol.messages import Vectors, WantVectors
from tests.builders import device_of, sync
from tests.program import Computer, eventually
from tests.replication.transport.nodes import join_once, online, passive, point, sync_once
from tests.replication.transport.rogue import Rogue
from tests.vectors import CHECKED, MANY, MODEL, Cheap, fill, reversed_vector, stored


def request_for(*entries, text=None):
    named = [
        (bytes.fromhex(entry.id), sha256((text or entry.text).encode()).digest()[:16])
        for entry in entries
    ]
    return WantVectors(MODEL, named)


@pytest.fixture
def pair(homes):
    """Teammates a and b, and b's model."""
    a, _ = homes.team("a", "b", embedder=Cheap())
    return a, homes.open("b", embedder=(model := Cheap())), model


@pytest.mark.parametrize("is_own", [False, True], ids=["teammate", "own device"])
def test_a_joiner_gets_the_vectors_of_all_that_it_may_read(homes, monkeypatch, is_own):
    monkeypatch.setattr(limits, "VECTOR_ANSWER_BYTES", 4_000)
    a, b = homes.open("a", embedder=Cheap()), homes.open("b", embedder=(model := Cheap()))
    fill(a, about="me", scope="me")
    fill(a)

    with passive(a) as node:
        join_once(b, node.invite(device=is_own), confirm=lambda name: True)

    assert len(stored(b)) == MANY * (1 + is_own)
    assert stored(b).items() <= stored(a).items()
    assert CHECKED < len(model.seen) <= CHECKED + 5


def test_after_the_join_command_the_default_models_vectors_are_there(homes, tmp_path):
    fill(a := homes.open("a", embedder="local"))
    new = Computer(tmp_path, "b1", embedder="local")

    with passive(a) as node:
        new.run("join", node.invite())

    model = a.status().embedder
    assert len(stored(a, model)) == MANY
    assert stored(homes.open("b"), model) == stored(a, model)


def test_an_entry_whose_vectors_fit_in_no_answer_is_left_to_the_receiver(pair, monkeypatch):
    monkeypatch.setattr(limits, "VECTOR_ANSWER_BYTES", 4_000)
    a, b, _ = pair
    fill(a, 3, about="early")
    a.remember(" ".join(f"word{number}" for number in range(1_000)), scope="team")
    fill(a)

    with passive(a) as node:
        sync_once(b, node.address)

    assert (len(stored(b)), b.status().unembedded) == (3 + MANY, 1)


def test_a_few_entries_vectors_do_not_travel(pair):
    a, b, model = pair
    fill(a, limits.MIN_TRAVELLING_VECTORS - 1)

    with passive(a) as node:
        sync_once(b, node.address)

    assert (stored(b), model.seen) == ({}, [])


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [("local:other@0123456789ab", MODEL), ("local:cheap", "local:cheap"), (MODEL, None)],
    ids=["another model", "no hash", "no model"],
)
def test_none_travel_unless_both_have_the_same_pinned_model(homes, theirs, ours):
    model = Cheap(ours)
    a = homes.open("a", embedder=Cheap(theirs))
    b = homes.open("b", embedder=model if ours else "keyword")
    fill(a)

    with passive(a) as node:
        join_once(b, node.invite())

    assert (stored(b, theirs), model.seen, len(b.list())) == ({}, [], MANY)


def test_a_receiver_whose_model_does_not_run_syncs_and_takes_none(pair):
    a, b, model = pair
    fill(a)
    model.change = lambda _: 1 / 0

    with passive(a) as node:
        assert sync_once(b, node.address).received == MANY

    assert stored(b) == {}
    assert not exchange_of(b).is_refused(device_of(a))


def test_a_sender_that_fails_is_not_asked_again_and_another_is(homes):
    *_, c = homes.team("a", "b", "c", embedder=Cheap())
    a = homes.open("a", embedder=Cheap(MODEL, reversed_vector))
    b = homes.open("b", embedder=(model := Cheap()))
    fill(a)
    sync(a, c)
    c.update_views()

    with passive(a) as bad, passive(c) as good:
        sync_once(b, bad.address)
        sync_once(b, bad.address)
        assert (stored(b), len(model.seen)) == ({}, CHECKED)
        sync_once(b, good.address)

    assert stored(b) == stored(c)


def test_a_node_that_stays_open_fetches_by_itself(pair):
    a, b, model = pair
    fill(a)

    with passive(a) as node:
        point(b, a, node.address)
        with online(b):
            eventually(lambda: stored(b) == stored(a))

    assert len(model.seen) == CHECKED


def test_a_service_embeds_what_no_peer_has(pair):
    a, b, model = pair
    fill(a)
    fill(a, about="late", embed=False)

    async def serve():
        async with Node.open(b, as_service=True):
            await trio.to_thread.run_sync(eventually, lambda: len(stored(b)) == 2 * MANY)

    with passive(a) as node:
        point(b, a, node.address)
        trio.run(serve)

    assert sum("late" in text for text in model.seen) == MANY


def test_a_peer_that_does_not_answer_is_given_up_and_the_sync_succeeds(pair, monkeypatch):
    a, b, _ = pair
    fill(a)
    sync(a, b)
    monkeypatch.setattr(limits, "SYNC_STALL_SECONDS", 0.3)

    with passive(a) as node:
        monkeypatch.setattr(
            "lorelog_replication.protocol.vector_requests.VectorRequests.hear", lambda *_: None
        )
        assert sync_once(b, node.address).reached

    assert (stored(b), exchange_of(b).is_receiving) == ({}, False)


def test_a_teammate_gets_nothing_for_a_personal_entry_or_another_text(pair):
    a, b, _ = pair
    [personal], [shared] = fill(a, 1, about="me", scope="me"), fill(a, 1)

    with passive(a) as node, Rogue(node.address, b) as peer:
        peer.greet()
        peer.say(request_for(personal, shared))
        assert peer.until(Vectors).entries == [None, stored(a)[shared.text]]
        peer.say(request_for(shared, text="an earlier wording"))
        assert peer.until(Vectors).entries == [None]


def test_a_device_that_is_removed_while_connected_gets_none(pair):
    a, b, _ = pair
    [entry] = fill(a, 1)

    with passive(a) as node, Rogue(node.address, b) as peer:
        peer.greet()
        a.network.remove("b")
        peer.say(request_for(entry))

        assert not any(isinstance(message, Vectors) for message in peer.hear())


def test_a_peer_that_goes_past_a_limit_is_refused(pair):
    a, b, _ = pair
    [entry] = fill(a, 1)
    refusals = {
        "malformed": [request_for(*[entry] * (limits.MAX_VECTORS_PER_REQUEST + 1))],
        "again before it was answered": [request_for(entry)] * 2,
        "not asked for": [Vectors([None])],
    }

    with passive(a) as node:
        for reason, messages in refusals.items():
            with Rogue(node.address, b) as peer:
                peer.greet()
                peer.say(*messages)
                assert reason in peer.last_words()
