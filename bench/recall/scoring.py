"""Turns rankings into figures. Each figure is a mean over questions, or over hits."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from statistics import fmean

from bench.recall.datasets import Case, Question
from bench.recall.rankers import LIMIT, Found, Rankings

_CODING_LIMIT = 5
_FIRST = ("changed", "lookalike", "file", "same-language")  # the kinds whose answer must come first
_BANDS = {0.1: "under 0.1", 0.3: "0.1 to 0.3", 0.5: "0.3 to 0.5", 0.8: "0.5 to 0.8", 2: "over 0.8"}


def score(cases: Iterable[Case], ranker: Callable[[Case], Rankings]) -> dict[str, float]:
    return means(
        mark
        for case in cases
        for question, ranking in zip(case.questions, ranker(case), strict=True)
        for mark in _marks(case, question, ranking)
    )


def means(marks: Iterable[tuple[str, float]]) -> dict[str, float]:
    """For each name, with the count of its marks added to it."""
    named = defaultdict[str, list[float]](list)
    for name, mark in marks:
        named[name].append(mark)
    return {f"{name} (n={len(each)})": fmean(each) for name, each in sorted(named.items())}


def _marks(case: Case, question: Question, ranking: list[Found]) -> Iterator[tuple[str, float]]:
    count = LIMIT if case.is_conversation else 1 if question.kind in _FIRST else _CODING_LIMIT
    answered = [case.items[hit.position].stands_for & question.evidence for hit in ranking]
    found = frozenset[str]().union(*answered[:count])
    if case.is_conversation:
        yield f"{case.kind}, recall@{LIMIT}", len(found) / len(question.evidence)
        return
    if question.evidence:
        place = "first" if count == 1 else f"in top {count}"
        yield f"{question.kind or case.kind}, answer {place}", bool(found)
    else:
        yield f"{case.kind}, unanswerable, nothing returned", not ranking
    if not any(hit.confidence is None for hit in ranking):
        yield "weak hits for a question", sum(hit.is_weak for hit in ranking)
    for hit, answers in zip(ranking, answered, strict=True):
        if hit.confidence is not None:
            band = next(name for limit, name in _BANDS.items() if hit.confidence < limit)
            yield f"with confidence {band}, answers", bool(answers)
