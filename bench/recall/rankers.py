"""The rankers compared. Each gives, for every question, the positions of its best items."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rank_bm25 import BM25Okapi
from Stemmer import Stemmer

from bench.recall.datasets import Case, Item
from bench.recall.homes import cached, home_of
from lorelog.search.terms import STOP_WORDS

LIMIT = 10

Scores = NDArray[np.floating]  # a row for each question, a column for each item


class Found(NamedTuple):
    position: int  # among the case's items
    confidence: float | None = None
    is_weak: bool = False


Rankings = list[list[Found]]


def lorelog(case: Case, embedder: str) -> Rankings:
    with home_of(case.items, embedder) as (memory, position):
        return [
            [
                Found(position[hit.entry.id], hit.confidence, hit.is_weak)
                for hit in memory.recall(question.text, limit=LIMIT)
            ]
            for question in case.questions
        ]


def bm25(case: Case) -> Rankings:
    """rank-bm25 as it comes, over stemmed words without stop words."""
    stemmer = Stemmer("english")

    def stems(text: str) -> list[str]:
        words = re.findall(r"\w+", text.lower())
        return list(stemmer.stemWords([word for word in words if word not in STOP_WORDS]))

    index = BM25Okapi([stems(item.text) for item in case.items])
    return _best(np.array([index.get_scores(stems(question.text)) for question in case.questions]))


def vectors(case: Case) -> Rankings:
    return _best(_cosines(case))


def lighthouse(case: Case) -> Rankings:
    """0.7 of the cosine and 0.3 of a count of shared words, as Lighthouse's wallet blends them."""
    shared = np.array(
        [
            [_shared_words(asked, item) for item in case.items]
            for asked in (set(_tokens(question.text)) for question in case.questions)
        ]
    )
    return _best(0.7 * _cosines(case).clip(min=0) + 0.3 * shared.clip(max=1))


RANKERS: dict[str, Callable[[Case], Rankings]] = {
    "Lorelog": partial(lorelog, embedder="local"),
    "Lorelog, keyword only": partial(lorelog, embedder="keyword"),
    "BM25 alone": bm25,
    "Cosines alone": vectors,
    "Lighthouse's blend": lighthouse,
}


def _best(scores: Scores) -> Rankings:
    """Only items that score above zero count as found. Ties go to the newer."""
    orders = scores.argsort(kind="stable")[:, ::-1][:, :LIMIT]
    return [
        [Found(int(at)) for at in order if row[at] > 0]
        for row, order in zip(scores, orders, strict=True)
    ]


def _cosines(case: Case) -> Scores:
    questions = _unit_vectors([question.text for question in case.questions])
    cosines: Scores = questions @ _unit_vectors([item.text for item in case.items]).T
    return cosines


def _unit_vectors(texts: Sequence[str]) -> Scores:
    embedded = np.array(cached("local").embed(texts))
    unit: Scores = embedded / np.linalg.norm(embedded, axis=1, keepdims=True)
    return unit


@cache
def _tokens(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]{2,}", text.lower())


def _shared_words(asked: set[str], item: Item) -> float:
    tokens = _tokens(item.text)
    in_text = sum(token in asked for token in tokens) / sqrt(len(tokens) or 1)
    return in_text + 0.5 * sum(tag.lower() in asked for tag in item.tags)
