"""Times each store from the start of one write until a search by meaning would find it.

The stores take turns to go first. Afterwards, off the clock, each is asked for every fact.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from time import perf_counter

from bench.facts import Fact, facts
from bench.results import WrongResultError
from bench.search.cache import caching_model
from bench.search.stores import LorelogStore, Store, opened

_WARM_UP_WRITES = 10
_LEAST_FOUND = 0.9  # An approximate index may miss one now and then.


@dataclass(frozen=True)
class Writes:
    store: str
    median_seconds: float
    seconds: tuple[float, ...]
    fact_found: float  # how often a search for a fact's text returned it


def time_writes(
    packages: Collection[str],
    count: int,
    writes: int,
    folder: Path,
    cache: Path,
    progress: Callable[[str], None],
    spec: str = "local",
) -> list[Writes]:
    embedder = caching_model(cache, spec)
    written = facts(count + _WARM_UP_WRITES + writes)
    with opened(packages, written[:count], embedder, folder, cache, progress) as stores:
        embedder.caching = False
        progress("writing")
        _write(stores, written[count:-writes])
        seconds = _write(stores, written[-writes:])
        progress("checking")
        found = {name: _found(name, store, written[-writes:]) for name, store in stores.items()}
    return [Writes(name, median(each), tuple(each), found[name]) for name, each in seconds.items()]


def _write(stores: dict[str, Store], new: Sequence[Fact]) -> dict[str, list[float]]:
    names = list(stores)
    seconds: dict[str, list[float]] = {name: [] for name in names}
    for fact in new:
        names.append(names.pop(0))
        for name in names:
            start = perf_counter()
            stores[name].remember(fact)
            seconds[name].append(perf_counter() - start)
    return seconds


def _found(name: str, store: Store, new: Sequence[Fact]) -> float:
    # Its recall would embed what was left, and find it by keyword anyway.
    if isinstance(store, LorelogStore) and store.unembedded():
        raise WrongResultError("lorelog's write returned before its vector was stored")
    share = mean(
        any(hit.text == fact.text for hit in store.recall(fact.text, None)) for fact in new
    )
    if share < _LEAST_FOUND:
        raise WrongResultError(f"{name} finds only {share:.0%} of what was written")
    return share
