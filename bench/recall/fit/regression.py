"""Logistic regression, by Newton's method, with a penalty on the squares of the weights."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lorelog.search.arrays import Mask
from lorelog.search.weights import Features

_STEPS = 40
_MAX_STEP = 5.0

Array = NDArray[np.float64]


class Group(NamedTuple):
    """Some rows of features, as the candidates of one question."""

    features: Features
    labels: Mask
    weight: float


def fit_choice(
    groups: Sequence[Group], penalty: float, least: Mapping[str, float]
) -> dict[str, float]:
    """Weights whose softmax over a group most often picks a row that is labelled true.

    No weight goes below what `least` gives for its name.
    """
    groups = [group for group in groups if group.labels.any()]
    names, table, labels, weights = _stacked(groups)
    sizes = np.array([len(group.labels) for group in groups])
    starts = sizes.cumsum() - sizes

    def shares(scores: Array) -> Array:
        odds = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(sizes))
        return np.asarray(odds / np.add.reduceat(odds, starts).repeat(sizes))

    def derivatives(scores: Array) -> tuple[Array, Array]:
        chosen, wanted = shares(scores), shares(np.where(labels, scores, -np.inf))
        centred = table - np.add.reduceat(table * chosen[:, None], starts).repeat(sizes, axis=0)
        return (weights * (chosen - wanted)) @ table, (centred.T * (weights * chosen)) @ centred

    return _minimized(names, table, derivatives, penalty, least)


def fit_chance(
    groups: Sequence[Group], penalty: float, least: Mapping[str, float]
) -> dict[str, float]:
    """Weights whose logistic function is the chance that a row is labelled true."""
    names, table, labels, weights = _stacked(groups)

    def derivatives(scores: Array) -> tuple[Array, Array]:
        chances = 0.5 + 0.5 * np.tanh(scores / 2)
        spread = weights * chances * (1 - chances)
        return (weights * (chances - labels)) @ table, (table.T * spread) @ table

    return _minimized(names, table, derivatives, penalty, least)


def _stacked(groups: Sequence[Group]) -> tuple[list[str], Array, Mask, Array]:
    names = list(groups[0].features)
    return (
        names,
        np.hstack([[group.features[name] for name in names] for group in groups]).T.astype(float),
        np.concatenate([group.labels for group in groups]),
        np.concatenate([np.full(len(group.labels), group.weight) for group in groups]),
    )


def _minimized(
    names: list[str],
    table: Array,
    derivatives: Callable[[Array], tuple[Array, Array]],
    penalty: float,
    least: Mapping[str, float],
) -> dict[str, float]:
    """`derivatives` gives the loss's gradient and curvature, from each row's weighted sum."""
    floor = np.array([least.get(name, -np.inf) for name in names])
    fitted = np.maximum(floor, 0)
    for _ in range(_STEPS):
        gradient, curvature = derivatives(table @ fitted)
        gradient, curvature = (
            gradient + penalty * fitted,
            curvature + penalty * np.eye(len(names)),
        )
        free = (fitted > floor) | (gradient < 0)
        step = np.linalg.solve(curvature[free][:, free], gradient[free])
        fitted[free] -= step / max(1, abs(step).max() / _MAX_STEP)
        fitted = np.maximum(fitted, floor)
    return dict(zip(names, fitted.tolist(), strict=True))
