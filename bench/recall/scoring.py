"""Turns rankings into figures. Each figure is a mean over questions."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from bench.recall.datasets import CODING, TEAM, Case
from bench.recall.rankers import LIMIT, Rankings

_CODING_LIMIT = 5
_FIRST = ("changed", "lookalike", "file", "same-language")  # the kinds whose answer must come first


def score(cases: Iterable[Case], ranker: Callable[[Case], Rankings]) -> dict[str, float]:
    marks = defaultdict[str, list[float]](list)
    for case in cases:
        for question, ranking in zip(case.questions, ranker(case), strict=True):
            is_conversation = case.kind not in (CODING, TEAM)
            count = LIMIT if is_conversation else 1 if question.kind in _FIRST else _CODING_LIMIT
            top = ranking[:count]
            found = {key for at in top for key in case.items[at].stands_for} & question.evidence
            if not question.evidence:
                marks[f"{case.kind}, unanswerable, nothing returned"].append(not ranking)
            elif not is_conversation:
                place = "first" if count == 1 else f"in top {count}"
                marks[f"{question.kind or case.kind}, answer {place}"].append(bool(found))
            else:
                marks[f"{case.kind}, recall@{LIMIT}"].append(len(found) / len(question.evidence))
    return {f"{name} (n={len(each)})": sum(each) / len(each) for name, each in marks.items()}
