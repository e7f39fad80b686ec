"""The LangGraph store, beside LangGraph's own and in a real graph."""

import asyncio
import threading
from datetime import UTC, datetime
from random import Random
from typing import TypedDict

import pytest
from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore, GetOp, InvalidNamespaceError, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from lorelog import AsyncMemory, InvalidInputError, SecretError
from lorelog.integrations.langgraph import LorelogStore
from tests import tokens
from tests.builders import QUICK_MODEL, files_holding, sync

NAMESPACES = [("u", "1"), ("u",), ("v", "1"), ("u", "10"), ("u", "1", "n"), (" ,", "a\n%20 ")]
PREFIXES = [(), ("u",), ("u", "1"), ("v",), (" ,",), ("w",)]
FILTERS = [
    None,
    {},
    {"kind": "a"},
    {"kind": {"$ne": "a"}, "n": {"$gte": 2}},
    {"n": {"$gt": 1, "$lt": 4}},
    {"n": {"$lte": "2"}},
    {"n": 2.0},
    {"deep": {"on": True}},
    {"deep": {"$eq": {"on": False}}},
    {"list": [1, {"$gt": 2}]},
    {"maybe": None},
]


@pytest.fixture
def store(memory):
    return LorelogStore(memory)


def seen(items):
    return [item and (item.namespace, item.key, item.value) for item in items]


def some_value(random):
    value = {"kind": random.choice("ab"), "n": random.randrange(5), "text": "same words"}
    value |= {"deep": {"on": random.random() < 0.5}, "list": [1, random.randrange(5)]}
    return value | random.choice([{}, {"maybe": None}, {"maybe": 0}])


@pytest.mark.parametrize("seed", range(3))
def test_it_answers_as_the_store_in_memory_does(store, seed):
    """That one goes on listing an emptied namespace, so here each keeps its first item."""
    random = Random(seed)
    stores = store, InMemoryStore(index={"dims": 1, "embed": lambda some: [[1.0]] * len(some)})

    def both(call, view=lambda answer: answer):
        ours, theirs = (view(call(one)) for one in stores)
        assert ours == theirs

    def step():
        namespace, key = random.choice(NAMESPACES), random.choice(["a", "b", " b", "c.d"])
        value, prefix, dice = some_value(random), random.choice(PREFIXES), random.random()
        index, wanted = random.choice([None, False, ["text"]]), random.choice(FILTERS)
        page = {"limit": random.randrange(6), "offset": random.randrange(4)}
        if dice < 0.3:
            both(lambda s: s.put(namespace, key, value, index=index))
        elif dice < 0.4:
            both(lambda s: s.delete(namespace, key))
        elif dice < 0.5:
            get = GetOp(namespace, key)
            both(lambda s: s.batch([PutOp(*get[:2], None), get, PutOp(*get[:2], value)]), seen)
            both(lambda s: [s.get(namespace, key)], seen)
        elif dice < 0.8:
            both(lambda s: s.search(prefix, filter=wanted, **page), seen)
        elif dice < 0.9:  # The two rank by different models.
            asked = {"query": "words", "filter": wanted, "limit": 99}
            both(lambda s: s.search(prefix, **asked), lambda found: sorted(seen(found)))
        else:
            prefix = random.choice([None, prefix, ("*", "1")])
            suffix, depth = random.choice([None, ("1",), ("1", "*")]), random.choice([None, 1, 2])
            both(lambda s: s.list_namespaces(prefix=prefix, suffix=suffix, max_depth=depth, **page))

    for namespace in NAMESPACES:
        for one, value in zip(stores, [some_value(random)] * 2, strict=True):
            one.put(namespace, "first", value)
    for _ in range(200):
        step()


def test_a_value_comes_back_exactly(store):
    value = {
        "texts": ["", " ", "é e\u0301 \U0001f600", "a\0b\r\n", "src/app.py"],
        "numbers": [1, 1.0, -0.0, 1e-320, 0.1 + 0.2, 2**80, True, None],
        "z": {"": {}, "lorelog.name": "x", "lorelog.path:/": [[]]},
    }
    store.put(("n",), "k", value), store.put(("n",), "empty", {})

    assert repr(store.get(("n",), "k").value["numbers"]) == repr(value["numbers"])
    assert [item.value for item in store.search(("n",))] == [value, {}]


@pytest.mark.parametrize(
    ("value", "error", "words"),
    [
        ({"note": ["the token", tokens.github_token()]}, SecretError, "looks like a secret"),
        ({"text": "word " * 14_000}, InvalidInputError, "larger than 64 KiB"),
        *(
            ({"odd": odd}, InvalidInputError, "would not come back")
            for odd in ((1, 2), {1: 2}, float("nan"), b"x", datetime.now(UTC), object(), "\ud800")
        ),
    ],
)
def test_a_refused_value_leaves_its_whole_batch_unwritten(store, value, error, words):
    store.put(("n",), "kept", {})
    ops = [
        PutOp(("n",), "kept", None),
        PutOp(("n",), "good", {}),
        PutOp(("n",), "bad", value, False),
    ]

    with pytest.raises(error, match=words):
        store.batch(ops)
    assert [item.key for item in store.search(())] == ["kept"]


@pytest.mark.parametrize("label", ["users.ann", "", "a\0", 7])
def test_a_label_cannot_reach_another_namespace(store, label):
    for op in (SearchOp((label,)), GetOp((label,), "k"), PutOp((label,), "k", None)):
        with pytest.raises(InvalidNamespaceError):
            store.batch([op])


def test_it_takes_an_async_memory_too(memory):
    LorelogStore(AsyncMemory(memory)).put(("n",), "k", {"n": 1})

    assert LorelogStore(memory).get(("n",), "k").value == {"n": 1}


def test_entries_that_are_no_items_stay_out_of_the_store(memory, store):
    memory.remember("pizza", key="k", namespace="n", scope="team")
    LorelogStore(memory, scope="me").put(("m",), "k", {"text": "pizza"})

    assert store.search(()) == store.search((), query="pizza") == store.list_namespaces() == []
    assert store.get(("n",), "k") is store.get(("m",), "k") is None
    store.delete(("n",), "k")
    assert memory.get_by_key("k", namespace="n").text == "pizza"


def test_a_query_ranks_the_indexed_fields_by_meaning_and_pages_cover_every_item(homes):
    store = LorelogStore(homes.open("a", embedder=QUICK_MODEL), fields=["text"])
    store.put(("n",), "hidden", {"text": "I love eating pizza"}, index=False)
    store.put(("n",), "car", {"text": "The gearbox is broken", "note": "I love eating pizza"})
    store.put(("n",), "food", {"parts": [{"said": "I love eating pizza"}]}, index=["parts[*].said"])

    found = store.search(("n",), query="favourite food")
    assert [item.key for item in found] == ["food", "car", "hidden"]
    assert 0 < found[0].score <= 1 and found[2].score is None
    pages = (store.search(("n",), query="favourite food", limit=1, offset=at) for at in range(4))
    assert seen(item for page in pages for item in page) == seen(found)


def test_servers_that_sync_agree_and_a_deletion_erases_on_both(homes):
    a, b = homes.team("a", "b")
    one, two = LorelogStore(a), LorelogStore(b)
    one.put(("users", "ann"), "pet", {"kind": "quokka", "legs": 4})
    two.put(("users", "ann"), "pet", {"kind": "emu bird"})
    sync(a, b)
    pets = [(("users", "ann"), "pet", {"kind": "emu bird"})]
    assert seen(one.search(("users",))) == seen(two.search((), query="emu")) == pets

    one.delete(("users", "ann"), "pet"), sync(a, b)
    assert two.list_namespaces() == []
    assert files_holding(homes.folder, "quokka") == files_holding(homes.folder, "emu bird") == []


def test_a_graph_uses_it_without_blocking_its_loop(memory, store):
    class Visit(TypedDict):
        user: str
        visits: int

    async def count(state, *, store: BaseStore):
        before = await store.aget(("visits",), state["user"])
        await store.aput(
            ("visits",), state["user"], {"n": (before.value["n"] if before else 0) + 1}
        )
        return {"visits": (await store.aget(("visits",), state["user"])).value["n"]}

    graph = StateGraph(Visit).add_node(count).add_edge(START, "count").compile(store=store)
    locked, released = threading.Event(), threading.Event()

    def hold_the_home():
        with memory.transaction():
            locked.set()
            return released.wait(30)

    async def main():
        holder = asyncio.create_task(asyncio.to_thread(hold_the_home))
        await asyncio.to_thread(locked.wait)
        waiting = asyncio.gather(store.aput(("n",), "k", {}), store.asearch(("n",)))
        await asyncio.sleep(0.01)
        released.set()
        assert await holder and await waiting
        return [(await graph.ainvoke({"user": user}))["visits"] for user in ("ann", "bob", "ann")]

    assert asyncio.run(main()) == [1, 1, 2]
