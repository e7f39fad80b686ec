"""Asks each store the same questions in turn, times them, and then checks the answers.

No store is asked a question twice, and the stores take turns to go first.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import mean, median
from time import perf_counter

import numpy as np

from bench.facts import Fact, facts
from bench.results import WrongResultError
from bench.search.cache import caching_model
from bench.search.stores import LIMIT, Found, Store, opened
from lorelog.search.embedders import Embedder

_WARM_UP_QUERIES = 20
_MAX_WRITES = 50
_BATCH_TEXTS = 2_000


@dataclass(frozen=True)
class Kind:
    name: str
    filtered: bool = False  # to the repository of the fact that is asked about
    writes: bool = False  # that fact, first


UNFILTERED = Kind("unfiltered")
FILTERED = Kind("one-in-ten filter", filtered=True)
AFTER_WRITE = Kind("remember, then recall", writes=True)


@dataclass(frozen=True)
class Round:
    kind: str
    store: str
    median_seconds: float
    seconds: tuple[float, ...]
    exact_overlap: float  # the share of the exact top ten by cosine that was returned
    fact_found: float  # how often the fact that the question was made from was returned


def contest(
    packages: Collection[str],
    count: int,
    queries: int,
    folder: Path,
    cache: Path,
    progress: Callable[[str], None],
    spec: str = "local",
) -> list[Round]:
    embedder = caching_model(cache, spec)
    written = facts(count + min(queries, _MAX_WRITES))
    stored, later = written[:count], written[count:]
    distinct = {fact.question: fact for fact in stored}
    for fact in later:
        distinct.pop(fact.question, None)
    asked = Random(0).sample(list(distinct.values()), len(distinct))
    warm_up, asked = asked[:_WARM_UP_QUERIES], asked[_WARM_UP_QUERIES:][: 2 * queries]

    progress(f"embedding {count:,} entries")
    exact = _ExactSearch(written, embedder, embedder.model)
    with opened(packages, stored, embedder, folder, cache, progress) as stores:
        embedder.caching = False
        progress("asking")
        _ask(stores, UNFILTERED, warm_up[::2])
        _ask(stores, FILTERED, warm_up[1::2])
        plan = {UNFILTERED: asked[::2], FILTERED: asked[1::2], AFTER_WRITE: later}
        answers = {kind: _ask(stores, kind, about) for kind, about in plan.items()}

    rounds = []
    for kind, about in plan.items():
        best = [
            exact.top(fact, kind, among=count + (at + 1 if kind.writes else 0))
            for at, fact in enumerate(about)
        ]
        rounds += [_judged(kind, name, about, best, got) for name, got in answers[kind].items()]
    return rounds


Answers = list[tuple[float, list[Found]]]  # each with the seconds that it took


def _ask(stores: dict[str, Store], kind: Kind, about: Sequence[Fact]) -> dict[str, Answers]:
    answers: dict[str, Answers] = {name: [] for name in stores}
    for turn, fact in enumerate(about):
        for name in sorted(stores, reverse=turn % 2 == 1):
            start = perf_counter()
            if kind.writes:
                stores[name].remember(fact)
            found = stores[name].recall(fact.question, fact.repo if kind.filtered else None)
            answers[name].append((perf_counter() - start, found))
    return answers


def _judged(
    kind: Kind, store: str, about: Sequence[Fact], best: Sequence[set[str]], answers: Answers
) -> Round:
    overlaps, found = [], []
    for fact, exact, (_, hits) in zip(about, best, answers, strict=True):
        if kind.filtered and any(hit.repo != fact.repo for hit in hits):
            raise WrongResultError(f"{store} returned an entry that the filter excludes")
        texts = {hit.text for hit in hits}
        overlaps.append(len(texts & exact) / len(exact))
        found.append(fact.text in texts)
    if not any(overlaps):
        raise WrongResultError(f"{store}'s answers share nothing with exact search ({kind.name})")
    seconds = tuple(seconds for seconds, _ in answers)
    return Round(kind.name, store, median(seconds), seconds, mean(overlaps), mean(found))


class _ExactSearch:
    def __init__(self, written: Sequence[Fact], cached: Embedder, model: Embedder) -> None:
        self._model = model
        self._texts = texts = [fact.text for fact in written]
        self._repos = np.array([fact.repo for fact in written])
        starts = range(0, len(texts), _BATCH_TEXTS)
        vectors = np.vstack(
            [np.array(cached.embed(texts[at : at + _BATCH_TEXTS])) for at in starts]
        )
        self._vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def top(self, fact: Fact, kind: Kind, among: int) -> set[str]:
        """The texts closest to a fact's question, of the first `among` that were written."""
        cosines = self._vectors[:among] @ self._model.embed([fact.question])[0]
        order = np.argsort(-cosines)
        if kind.filtered:
            order = order[(self._repos == fact.repo)[order]]
        return {self._texts[at] for at in order[:LIMIT]}
