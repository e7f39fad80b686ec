"""The rankers compared. Each gives, for every question, the positions of its best items."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from math import sqrt
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray
from rank_bm25 import BM25Okapi
from Stemmer import Stemmer

from bench.recall.datasets import Case, Item
from lorelog import Memory
from lorelog.errors import EmbedderError
from lorelog.search.embedders import load_embedder
from lorelog.search.terms import STOP_WORDS

LIMIT = 10

Rankings = list[list[int]]
Scores = NDArray[np.floating]  # a row for each question, a column for each item


def lorelog(case: Case, embedder: str) -> Rankings:
    with TemporaryDirectory() as home, Memory.open(home, embedder=embedder) as memory:
        entries = memory.remember_many(
            {"text": i.text, "tags": i.tags, "session": i.session, "created_at": i.created_at}
            for i in case.items
        )
        if failure := memory.update_views():
            raise EmbedderError(failure)
        position = {entry.id: at for at, entry in enumerate(entries)}
        return [
            [position[hit.entry.id] for hit in memory.recall(question.text, limit=LIMIT)]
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


def minilm(case: Case) -> Rankings:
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
    "MiniLM alone": minilm,
    "Lighthouse's blend": lighthouse,
}


def _best(scores: Scores) -> Rankings:
    """Only items that score above zero count as found. Ties go to the newer."""
    orders = scores.argsort(kind="stable")[:, ::-1][:, :LIMIT]
    return [
        [int(at) for at in order if row[at] > 0] for row, order in zip(scores, orders, strict=True)
    ]


def _cosines(case: Case) -> Scores:
    questions = _unit_vectors(tuple(question.text for question in case.questions))
    cosines: Scores = questions @ _unit_vectors(tuple(item.text for item in case.items)).T
    return cosines


@cache
def _unit_vectors(texts: Sequence[str]) -> Scores:
    embedder = load_embedder("local", download=True)
    assert embedder is not None
    vectors = np.array(embedder.embed(texts))
    unit: Scores = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return unit


@cache
def _tokens(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]{2,}", text.lower())


def _shared_words(asked: set[str], item: Item) -> float:
    tokens = _tokens(item.text)
    in_text = sum(token in asked for token in tokens) / sqrt(len(tokens) or 1)
    return in_text + 0.5 * sum(tag.lower() in asked for tag in item.tags)
