"""The fitted weights of ranking, which `python -m bench.recall.fit` writes to `weights.json`.

Ranking is five linear models, which `Weights` lists. Each names its features, and a feature with no
weight counts for nothing. Cosines differ from one embedder to the next, so each `Kind` has its own.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from lorelog.base.encoding import prepared
from lorelog.search.arrays import Floats
from lorelog.search.embedders.model_files import default_name

FILE = Path(__file__).with_name("weights.json")
SCORE_UNIT = 1 / 40  # A lead of this much in score multiplies a candidate's odds by e.

Kind = Literal["default model", "other model", "keyword"]
Features = Mapping[str, Floats]  # each with a value for every candidate


class Weights(msgspec.Struct, frozen=True):
    score: dict[str, float]  # of a candidate
    answered: dict[str, float]  # the chance that the best few have an answer to the query
    confidence: dict[str, float]  # the chance that a candidate is an answer
    outdating: dict[str, float]  # the chance that a newer candidate has outdated an older one
    needed: dict[str, float] = {}  # the chance that the best few have a fact that a prompt needs


def kind_of(model: str | None) -> Kind:
    if model is None:
        return "keyword"
    return "default model" if model == default_name() else "other model"


@cache
def fitted() -> dict[Kind, Weights]:
    return msgspec.json.decode(FILE.read_bytes(), type=prepared(dict[Kind, Weights]))


def parts_of(features: Features, weights: Mapping[str, float]) -> dict[str, Floats]:
    """The weighted features, summed by what their names have before a comma."""
    parts = dict[str, Floats]()
    for name, values in features.items():
        part = name.partition(",")[0]
        parts[part] = parts.get(part, 0) + np.float32(weights.get(name, 0)) * values
    return parts


def total(features: Features, weights: Mapping[str, float]) -> Floats:
    factors = np.array([[weights.get(name, 0)] for name in features], np.float32)
    return np.asarray((factors * np.array(list(features.values()))).sum(axis=0), np.float32)


def chance(features: Features, weights: Mapping[str, float]) -> Floats:
    """The logistic function of the total."""
    return np.asarray(0.5 + 0.5 * np.tanh(total(features, weights) / 2), np.float32)
