"""`LorelogStore` beside LangGraph's SQLite store, both called as a graph calls its store.

They hold the same items and embed the same texts with the same model. They take turns to go first.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from random import Random
from time import perf_counter
from typing import NamedTuple

from langgraph.store.base import BaseStore, PutOp

from bench.facts import Fact, facts
from bench.results import WrongResultError, progress
from bench.search.cache import CachingEmbedder, caching_model
from bench.search.stores import LIMIT
from lorelog import Memory
from lorelog.integrations.langgraph import LorelogStore

PEER = "langgraph-checkpoint-sqlite"

_ITEMS_PER_BATCH = 1_000
_WARM_UP_CALLS = 3


class Item(NamedTuple):
    namespace: tuple[str, ...]
    key: str
    fact: Fact

    @property
    def value(self) -> dict[str, str]:
        return {"text": self.fact.text, "repo": self.fact.repo}


@dataclass(frozen=True)
class Round:
    call: str
    store: str
    seconds: list[float]
    found: float  # the share of the calls that returned the item concerned


def contest(
    packages: Collection[str],
    count: int,
    namespaces: int,
    calls: int,
    folder: Path,
    cache: Path,
    spec: str,
) -> list[Round]:
    embedder = caching_model(cache, spec)
    items = [
        Item(("users", str(n % namespaces)), f"fact-{n}", fact)
        for n, fact in enumerate(facts(count + calls))
    ]
    stored, later = items[:count], items[count:]
    asked = Random(0).sample(stored, 2 * calls + _WARM_UP_CALLS)
    with _filled(packages, stored, embedder, folder) as stores:
        embedder.caching = False
        progress("asking")
        first = _rounds(stores, "the first search", _search, [asked.pop()])
        _rounds(stores, "warming up", _search, asked[2 * calls :])
        return [
            *first,
            *_rounds(stores, "search", _search, asked[:calls]),
            *_rounds(stores, "search, one-in-ten filter", _filtered, asked[calls : 2 * calls]),
            *_rounds(stores, "get", _get, asked[:calls]),
            *_rounds(stores, "put, then search", _put_and_search, later[::2]),
            *_rounds(stores, "put", _put, later[1::2]),
        ]


def _rounds(
    stores: dict[str, BaseStore],
    name: str,
    call: Callable[[BaseStore, Item], bool],
    items: Sequence[Item],
) -> list[Round]:
    seconds, found = {store: list[float]() for store in stores}, dict.fromkeys(stores, 0)
    for turn, item in enumerate(items):
        for store in sorted(stores, reverse=turn % 2 == 1):
            start = perf_counter()
            found[store] += call(stores[store], item)
            seconds[store].append(perf_counter() - start)
    for store in stores:
        if not all(_get(stores[store], item) for item in items):
            raise WrongResultError(f"{store} has lost an item")
    return [Round(name, store, seconds[store], found[store] / len(items)) for store in stores]


def _search(store: BaseStore, item: Item, **wanted: str) -> bool:
    hits = store.search(item.namespace, query=item.fact.question, filter=wanted, limit=LIMIT)
    if any(hit.namespace != item.namespace or wanted.items() - hit.value.items() for hit in hits):
        raise WrongResultError("a search returned an item that it excludes")
    return any(hit.key == item.key for hit in hits)


def _filtered(store: BaseStore, item: Item) -> bool:
    return _search(store, item, repo=item.fact.repo)


def _get(store: BaseStore, item: Item) -> bool:
    held = store.get(item.namespace, item.key)
    return held is not None and held.value == item.value


def _put(store: BaseStore, item: Item) -> bool:
    store.put(item.namespace, item.key, item.value, index=["text"])
    return True


def _put_and_search(store: BaseStore, item: Item) -> bool:
    return _put(store, item) and _search(store, item)


@contextmanager
def _filled(
    packages: Collection[str], items: Sequence[Item], embedder: CachingEmbedder, folder: Path
) -> Iterator[dict[str, BaseStore]]:
    with ExitStack() as stack:
        progress("loading lorelog")
        with Memory.open(folder / "lorelog", embedder=embedder) as memory:
            _fill(LorelogStore(memory), items)
            memory.update_views()
        memory = stack.enter_context(Memory.open(folder / "lorelog", embedder=embedder))
        stores: dict[str, BaseStore] = {"lorelog": LorelogStore(memory)}
        if PEER in packages:
            progress(f"loading {PEER}")
            stores[PEER] = stack.enter_context(_sqlite_store(folder / "store.db", embedder))
            _fill(stores[PEER], items)
        yield stores


def _fill(store: BaseStore, items: Sequence[Item]) -> None:
    for some in batched(items, _ITEMS_PER_BATCH, strict=False):
        store.batch([PutOp(item.namespace, item.key, item.value, ["text"]) for item in some])


@contextmanager
def _sqlite_store(path: Path, embedder: CachingEmbedder) -> Iterator[BaseStore]:
    """With its default settings."""
    from langgraph.store.sqlite import SqliteStore

    def embed(texts: Sequence[str]) -> list[list[float]]:
        return [vector.tolist() for vector in embedder.embed(texts)]

    index = {"dims": len(embed(["a"])[0]), "embed": embed}
    with SqliteStore.from_conn_string(str(path), index=index) as store:
        yield store
