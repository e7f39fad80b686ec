"""Fits the models of ranking in turn, since each has features that are made from the one before."""

from collections.abc import Sequence

import numpy as np

from bench.recall.fit.examples import Example, partly_embedded, without_words
from bench.recall.fit.regression import Group, fit_chance, fit_choice
from lorelog.search.arrays import Floats
from lorelog.search.confidence import BEST_FEW, answered_features, confidence_features
from lorelog.search.features import features_of
from lorelog.search.outdating import CHECKED, suspects
from lorelog.search.ranking import best_first
from lorelog.search.weights import SCORE_UNIT, Kind, Weights, total

_DECIMALS = 4
_QUESTIONS_PER_PROMPT = 7  # One question in this many counts as a prompt too.
_PENALTY = 0.01
_PENALTY_FOR_PAIRS = 1.0  # One pair of entries comes up for many questions.
# What users expect, and labelled questions seldom show. The unit is the logarithm of the odds.
_LEAST_SCORE_WEIGHTS = {
    "pinned": 1,
    "keywords, beside words": 2,
    "keywords, beside meaning": 2,
    "date": 2,
    "subject": 0,
    "path, same file": 12,
    "path, same name": 8,
    "path, folder or pattern": 4,
}
_LEAST_OUTDATING_WEIGHTS = {
    "one form, other ending": 3,
    "newer tells of a change": 0,
    "newer tells of a change, shared words": 3,
    "cosine": 0,
}
_LEAST_CONFIDENCE_WEIGHTS = {"score": 0, "share of the odds": 0}

Scored = Sequence[tuple[Example, Floats]]


def fit(examples: Sequence[Example], kind: Kind) -> Weights:
    if kind == "other model":
        examples = [*examples, *map(without_words, examples)]
    prompts = [one for one in examples if one.is_prompt]
    examples = [one for one in examples if not one.is_prompt]
    unfinished = [] if kind == "keyword" else list(map(partly_embedded, examples[::5]))
    # The features of a session are made from scores, which the first round does not have yet.
    score = _fit_score([*examples, *unfinished], _fit_score([*examples, *unfinished], {}))
    scored, prompted = (
        [(one, total(features_of(one.pool, score), score)) for one in some]
        for some in (examples, prompts)
    )
    answered = _fit_answered(scored)
    # People also type plain questions to an agent.
    needed = _fit_answered([*prompted, *scored[::_QUESTIONS_PER_PROMPT]])
    models = score, answered, _fit_confidence(scored, answered), _fit_outdating(scored), needed
    return Weights(*map(_rounded, models))


def _fit_score(examples: Sequence[Example], so_far: dict[str, float]) -> dict[str, float]:
    groups = [Group(features_of(one.pool, so_far), one.answers, one.weight) for one in examples]
    fitted = fit_choice(groups, _PENALTY, _LEAST_SCORE_WEIGHTS)
    return {name: SCORE_UNIT * weight for name, weight in fitted.items()}


def _fit_answered(scored: Scored) -> dict[str, float]:
    """A question whose answer was missed says nothing about when to stay silent."""
    groups = []
    for one, scores in scored:
        is_found = one.answers[best_first(one.pool, scores)[:BEST_FEW]].any()
        if is_found or one.is_unanswerable:
            features = answered_features(one.pool, scores)
            groups.append(Group(features, np.array([is_found]), one.weight))
    return fit_chance(groups, _PENALTY, {})


def _fit_confidence(scored: Scored, answered: dict[str, float]) -> dict[str, float]:
    groups = []
    for one, scores in scored:
        [odds] = total(answered_features(one.pool, scores), answered).tolist()
        groups.append(Group(confidence_features(scores, odds), one.answers, one.weight))
    return fit_chance(groups, _PENALTY, _LEAST_CONFIDENCE_WEIGHTS)


def _fit_outdating(scored: Scored) -> dict[str, float]:
    groups = [group for one in scored if (group := _pairs(*one))]
    if not any(group.labels.any() for group in groups):
        raise ValueError("the data needs some facts with `replaced_by`, and questions about them")
    return fit_chance(groups, _PENALTY_FOR_PAIRS, _LEAST_OUTDATING_WEIGHTS)


def _pairs(example: Example, scores: Floats) -> Group | None:
    best = best_first(example.pool, scores)[:CHECKED].tolist()
    if not (found := suspects(example.pool, best)):
        return None
    items = example.items
    return Group(
        found.features,
        np.array([items[old].replaced_by in items[new].stands_for for old, new in found.pairs]),
        example.weight,
    )


def _rounded(weights: dict[str, float]) -> dict[str, float]:
    return {name: short for name, value in weights.items() if (short := round(value, _DECIMALS))}
