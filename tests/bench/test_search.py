"""The recall benchmark at a tiny size: what it checks and reports, never how fast."""

import json
from importlib.metadata import distributions
from importlib.util import find_spec

import numpy as np
import pytest
from click.testing import CliRunner

from bench.__main__ import main
from bench.results import WrongResultError
from bench.search.cache import CachingEmbedder
from bench.search.command import command
from bench.search.contest import contest
from bench.search.stores import LorelogStore
from bench.search.writes import time_writes
from lorelog import Memory
from lorelog.search import embeddings, late_interaction
from tests.builders import QUICK_MODEL, loaded_once


@pytest.fixture(autouse=True)
def _quick_model(monkeypatch):
    model = loaded_once(QUICK_MODEL, download=True)
    monkeypatch.setattr("bench.search.cache.load_embedder", lambda spec, download: model)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """The contests have the same entries, which are so embedded once."""
    return tmp_path_factory.mktemp("cache")


def test_each_installed_store_answers_each_kind_of_recall(tmp_path, cache):
    options = ["--entries", "200", "--queries", "8", "--cache", cache, "--output", tmp_path]
    stores = ["lorelog", "chromadb"] if find_spec("chromadb") else ["lorelog"]

    done = CliRunner().invoke(main, ["search", *options])

    assert done.exit_code == 0, done.output
    assert "one-in-ten filter" in done.stdout
    (path,) = tmp_path.iterdir()
    rounds = json.loads(path.read_text())["figures"]["200"]
    assert [each["store"] for each in rounds] == stores * 3
    assert all(len(each["seconds"]) == 8 and each["fact_found"] > 0.8 for each in rounds)
    assert all(each["exact_overlap"] > 0.9 for each in rounds if each["store"] == "chromadb")


def test_a_store_that_ignores_the_filter_fails_the_contest(tmp_path, cache, monkeypatch):
    recall = LorelogStore.recall
    monkeypatch.setattr(LorelogStore, "recall", lambda store, query, _: recall(store, query, None))

    with pytest.raises(WrongResultError, match="filter excludes"):
        contest({"lorelog"}, 200, 8, tmp_path, cache, print)


def test_each_installed_store_finds_what_it_was_timed_writing(tmp_path):
    options = ["--entries", "20", "--writes", "5", "--output", str(tmp_path)]

    done = CliRunner().invoke(command, options)

    assert done.exit_code == 0, done.output
    (path,) = tmp_path.iterdir()
    timed = json.loads(path.read_text())["figures"]["20"]
    assert len(timed) == 1 + bool(find_spec("chromadb")) + bool(find_spec("mem0"))
    assert all(each["median_seconds"] == sorted(each["seconds"])[2] for each in timed)
    assert all(each["fact_found"] == 1 for each in timed)


def test_a_write_that_leaves_its_vector_for_later_fails_the_contest(tmp_path, monkeypatch):
    monkeypatch.setattr(Memory, "update_views", lambda memory: None)

    with pytest.raises(WrongResultError, match="before its vector was stored"):
        time_writes({"lorelog"}, 20, 5, tmp_path, tmp_path / "cache", print)


def test_each_installed_langgraph_store_finds_its_items(tmp_path, cache):
    options = ["--items", "200", "--namespaces", "4", "--calls", "4", "--cache", cache]

    done = CliRunner().invoke(main, ["langgraph", *options, "--output", tmp_path])

    assert done.exit_code == 0, done.output
    (path,) = tmp_path.iterdir()
    rounds = json.loads(path.read_text())["figures"]["200"]["4"]
    assert len(rounds) == 6 * (1 + any(distributions(name="langgraph-checkpoint-sqlite")))
    assert all(each["found"] == 1 for each in rounds)


def test_lorelog_stores_the_same_from_the_cache_as_from_the_model(tmp_path, monkeypatch):
    model, texts = loaded_once("local", download=True), ["Deploys go out on Tuesdays"]
    (fresh,) = embeddings.read(model, texts)
    CachingEmbedder(model, tmp_path).read(texts)
    embedded = []
    monkeypatch.setattr(model, "read", lambda texts: embedded.extend(texts) or [])
    later = CachingEmbedder(model, tmp_path)

    (cached,) = embeddings.read(later, texts)

    assert embedded == []
    assert np.array_equal(cached.vector, fresh.vector)
    assert late_interaction.pack([cached]) == late_interaction.pack([fresh])

    later.caching = False
    later.read(texts)
    assert embedded == texts
