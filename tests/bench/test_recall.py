"""The recall benchmark and the fitting of weights, by keyword so that they are quick."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from bench.recall.fit.regression import Group, fit_chance, fit_choice
from lorelog.search.weights import FILE

ROOT = Path(__file__).parents[2]
TEAM = ROOT / "bench/recall/data/fit/game.json"


def run(module, *arguments):
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def test_regression_finds_the_weights_that_made_the_labels():
    random = np.random.default_rng(0)
    table = random.normal(size=(2, 600, 5))
    sums = 2 * table[0] - table[1]
    picked = (sums + random.gumbel(size=sums.shape)).argmax(axis=1)[:, None] == np.arange(5)
    true = sums + random.logistic(size=sums.shape) > 0

    def groups(labels):
        return [Group({"a": a, "b": b}, y, 1) for a, b, y in zip(*table, labels, strict=True)]

    assert fit_choice(groups(picked), 0.01, {}) == pytest.approx({"a": 2, "b": -1}, abs=0.2)
    assert fit_chance(groups(true), 0.01, {}) == pytest.approx({"a": 2, "b": -1}, abs=0.2)
    assert fit_chance(groups(true), 0.01, {"b": 0})["b"] == 0


def test_fitting_gives_new_weights_for_one_embedder_and_writes_nothing_unasked():
    before = json.loads(FILE.read_bytes())

    after = json.loads(run("bench.recall.fit", TEAM, "--embedder", "keyword").stdout)

    assert json.loads(FILE.read_bytes()) == before
    assert after["default model"] == before["default model"]
    assert after["keyword"] != before["keyword"]
    assert after["keyword"]["score"]["keywords, alone"] > 0


def test_fitting_without_labelled_data_is_refused(tmp_path):
    assert "no labelled question" in run("bench.recall.fit", tmp_path).stderr


def test_each_kind_of_question_is_scored():
    done = run("bench.recall", TEAM, "--ranker", "Lorelog, keyword only", "--json")

    [figures] = json.loads(done.stdout).values()

    assert figures["file, answer first (n=15)"] == 1
    assert 0 < figures["plain, answer in top 5 (n=45)"] < 1
