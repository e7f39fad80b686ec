"""Turns rankings into figures. Each figure is a mean over questions."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from bench.recall.datasets import CODING, Case
from bench.recall.rankers import LIMIT, Rankings

_CODING_LIMIT = 5


def score(cases: Iterable[Case], ranker: Callable[[Case], Rankings]) -> dict[str, float]:
    marks = defaultdict[str, list[float]](list)
    for case in cases:
        for question, ranking in zip(case.questions, ranker(case), strict=True):
            top = ranking[: _CODING_LIMIT if case.kind == CODING else LIMIT]
            found = {key for at in top for key in case.items[at].stands_for} & question.evidence
            if not question.evidence:
                marks["unanswerable, nothing returned"].append(not ranking)
            elif case.kind == CODING:
                marks[f"{CODING}, answer in top {_CODING_LIMIT}"].append(bool(found))
            else:
                marks[f"{case.kind}, recall@{LIMIT}"].append(len(found) / len(question.evidence))
    return {f"{name} (n={len(each)})": sum(each) / len(each) for name, each in marks.items()}
