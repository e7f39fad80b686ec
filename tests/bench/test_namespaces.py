"""The benchmark of namespaces at a tiny size: what it checks and reports, never how fast."""

import json

import pytest
from click.testing import CliRunner

from bench.namespaces import command, measure
from bench.results import WrongResultError
from lorelog import Memory
from tests.builders import QUICK_MODEL


def test_each_kind_of_recall_is_measured_in_both_homes(tmp_path):
    sizes = ["--namespaces", "3", "--entries", "5", "--asked", "1"]

    done = CliRunner().invoke(command, [*sizes, "--embedder", QUICK_MODEL, "--output", tmp_path])

    assert done.exit_code == 0, done.output
    (path,) = tmp_path.iterdir()
    rounds = json.loads(path.read_text())["figures"]["3"]
    assert [len(one["among_all"] + one["alone"]) for one in rounds] == [2] * 12


def test_a_recall_that_ignores_its_namespace_fails_the_benchmark(tmp_path, monkeypatch):
    recall = Memory.recall
    monkeypatch.setattr(
        Memory,
        "recall",
        lambda memory, query, namespace: recall(memory, query, all_namespaces=True),
    )

    with pytest.raises(WrongResultError, match="another namespace"):
        measure(9, 5, 1, tmp_path, QUICK_MODEL)
