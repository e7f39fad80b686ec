"""Asks each labelled question, and keeps the product's own candidates for it with their labels.

Each question is also put to a store of a few entries, and to one with unrelated entries added, so
that the weights hold at any size.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random

import numpy as np

from bench.recall.datasets import PROMPT, Case, Item, Question
from bench.recall.homes import cached, home_of
from lorelog.entries.filters import Filter
from lorelog.memory.internals import store_of
from lorelog.search.arrays import NONE, Mask
from lorelog.search.columns import EntryColumns
from lorelog.search.embedders import TextEmbedding
from lorelog.search.match import Match
from lorelog.search.pool import Pool, gather
from lorelog.search.query import Query
from lorelog.search.ranking import FIRST_PLACES
from lorelog.search.searcher import Searcher
from lorelog.search.selection import Selection
from lorelog.search.semantic_index import SemanticIndex

_CONVERSATION_WEIGHT = 0.2  # The product is for facts about code first.
_SMALL_STORES = (1, 2, 4, 8, 30)
_SHARE_OF_SMALL_WITH_ANSWER = 0.7
_SHARE_OF_SMALL_WITH_RIVAL = 0.5  # which is the entry most like that answer


@dataclass(frozen=True, slots=True)
class Example:
    pool: Pool
    items: list[Item]  # of its candidates
    answers: Mask
    is_unanswerable: bool  # by the whole of its case
    is_prompt: bool
    weight: float


def examples_of(case: Case, unrelated: Sequence[Item], spec: str) -> list[Example]:
    items = [*case.items, *(() if case.is_conversation else unrelated)]
    weight = _CONVERSATION_WEIGHT if case.is_conversation else 1
    examples, random = list[Example](), Random(0)

    def record(
        question: Question,
        columns: EntryColumns,
        semantic: SemanticIndex | None,
        whole: Selection,
        query: Query,
        _limit: int,
    ) -> list[Match]:
        answers = np.array([_answers(item, question) for item in items])
        for mask in _stores(case, answers, random):
            mask &= whole.mask
            selection = replace(whole, mask=mask, size=int(mask.sum()))
            if mask.any() and (pool := gather(columns, semantic, selection, query, FIRST_PLACES)):
                slots = pool.found.slots  # In a new home they are the positions of the items.
                among = [items[at] for at in slots]
                is_prompt = question.kind == PROMPT
                labels = answers[slots], not answers.any(), is_prompt
                examples.append(Example(pool, among, *labels, weight))
        return []

    with home_of(items, spec) as (memory, _):
        store, embedder = store_of(memory), None if spec == "keyword" else cached(spec)
        searcher = Searcher(store.db, store.entries, store.home.views, lambda: embedder)
        for question in (*case.questions, *case.prompts):
            searcher.search(question.text, Filter(), 1, store.clock(), partial(record, question))
    return examples


def in_sessions(case: Case) -> Case:
    """Dated facts that have no session get one for each week.

    An agent's session has facts on many subjects. From conversations alone, a session would seem
    to say more about an entry than it does.
    """
    items = [
        replace(item, session=f"{item.created_at:%G-%V}")
        if item.created_at and not item.session
        else item
        for item in case.items
    ]
    return replace(case, items=items)


def with_others_prompts(case: Case, other: Case) -> Case:
    """Some prompts that need a fact of another team, and so none of this one.

    Labelled prompts that need nothing are mostly short, and length would seem to be what matters.
    """
    foreign = [replace(one, evidence=frozenset()) for one in other.prompts if one.evidence]
    return replace(case, prompts=[*case.prompts, *foreign[::3]]) if other is not case else case


def partly_embedded(example: Example) -> Example:
    """As if every second candidate had no vectors yet. Only a shared word finds such an entry."""
    pool, found = example.pool, example.pool.found
    kept = found.slots % 2 == 0
    blanked = replace(
        pool,
        found=replace(
            found, cosines=found.cosines * kept, passages=np.where(kept, found.passages, NONE)
        ),
        vectors=pool.vectors * kept[:, None],
        signs=[signs * keep for signs, keep in zip(pool.signs, kept.tolist(), strict=True)],
        likeness=pool.likeness * kept,
    )
    return replace(example, pool=blanked, answers=example.answers & (kept | (found.coverage > 0)))


def without_words(example: Example) -> Example:
    """As if the model gave no word vectors, like a remote one."""
    pool, embedding = example.pool, example.pool.query.embedding
    query = replace(pool.query, embedding=embedding and TextEmbedding(embedding.vector))
    bare = replace(pool, query=query, signs=[b""] * len(pool.signs), likeness=pool.likeness * 0)
    return replace(example, pool=bare)


def _answers(item: Item, question: Question) -> bool:
    """An outdated answer counts. Putting the current one above it is a step of its own."""
    return bool(item.stands_for & question.evidence) or item.replaced_by in question.evidence


def _stores(case: Case, answers: Mask, random: Random) -> Iterator[Mask]:
    """Which of the home's entries each store has."""
    own = np.arange(len(answers)) < len(case.items)
    yield own
    if not own.all():
        yield np.ones_like(own)
    if not case.is_conversation:
        size = min(random.choice(_SMALL_STORES), len(case.items))
        small = answers & (random.random() < _SHARE_OF_SMALL_WITH_ANSWER)
        if small.any() and random.random() < _SHARE_OF_SMALL_WITH_RIVAL:
            small[_most_like(case.items, int(small.argmax()))] = True
        small[random.sample(range(len(case.items)), max(size - int(small.sum()), 0))] = True
        yield small


def _most_like(items: Sequence[Item], at: int) -> int:
    words = {*items[at].text.split()}
    others = (other for other in range(len(items)) if other != at)
    return max(others, key=lambda other: len(words & {*items[other].text.split()}), default=at)
