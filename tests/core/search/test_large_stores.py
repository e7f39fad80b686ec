"""Stores with enough vectors for the graph and the sketches."""

import random
import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

from lorelog import Memory
from lorelog.memory.internals import parts_of, replica_of
from lorelog.search.arrays import largest
from lorelog.search.embedders import Embedder
from lorelog.search.graph import Graph
from lorelog.search.nearest import MIN_GRAPH_POINTS
from tests.core.search.stores import FACTS, Opener, all_bytes, jobs, remember_all, texts

JOBS = jobs(MIN_GRAPH_POINTS + 100)
PARAPHRASE = "when is the release?"


@pytest.fixture(scope="module")
def original(tmp_path_factory: pytest.TempPathFactory, minilm: Embedder) -> Path:
    home = tmp_path_factory.mktemp("large") / "home"
    with Memory.open(home, embedder=minilm) as memory:
        remember_all(memory, FACTS)
        remember_all(memory, JOBS[:700], tags=["early"])
        remember_all(memory, JOBS[700:])
        memory.remember("The night shift reboots the mail server", tags=["rare"])
        memory.update_views()
    return home


@pytest.fixture
def graph_file(original: Path, tmp_path: Path) -> Path:
    [file] = shutil.copytree(original, tmp_path / "home").rglob("*.graph")
    return file


@pytest.fixture
def linked(monkeypatch: pytest.MonkeyPatch) -> list[int]:
    """How many points each call added to a graph."""
    counts, link = list[int](), Graph.link

    def counting(graph: Graph, *arguments: object) -> None:
        before = len(graph)
        link(graph, *arguments)
        counts.append(len(graph) - before)

    monkeypatch.setattr(Graph, "link", counting)
    return counts


def test_the_one_entry_on_its_subject_is_found_in_a_crowd(opened: Opener, graph_file: Path) -> None:
    memory = opened()
    for _ in range(3):  # by an exact scan, and then by the quick ones
        assert texts(memory, PARAPHRASE)[0] == FACTS[0]
        assert texts(memory, "how long is log retention")[0] == FACTS[4]
        assert texts(memory, "recipe for banana bread") == []


def test_a_weak_match_is_returned_if_the_filter_leaves_no_other(
    opened: Opener, graph_file: Path
) -> None:
    found = texts(opened(), "which job restarts the queue", tags=["rare"])
    assert found == ["The night shift reboots the mail server"]


def test_the_saved_graph_is_private_and_is_used_again(
    opened: Opener, graph_file: Path, linked: list[int]
) -> None:
    saved = graph_file.read_bytes()
    assert graph_file.stat().st_mode & 0o077 == graph_file.parent.stat().st_mode & 0o077 == 0
    memory = opened()
    remember_all(memory, [f"Backup {n} runs nightly" for n in range(40)])
    memory.update_views()
    assert texts(memory, JOBS[500])[0] == JOBS[500]
    assert sum(linked) == 40
    assert graph_file.read_bytes() == saved


def test_a_single_write_is_found_by_meaning_before_it_is_linked(
    opened: Opener, graph_file: Path, linked: list[int]
) -> None:
    memory = opened()
    memory.remember("Lunch is served at noon")
    memory.update_views()
    assert texts(memory, "when do we eat?")[0] == "Lunch is served at noon"
    assert sum(linked) == 0


def test_the_quick_searches_find_what_the_exact_scan_does(opened: Opener, graph_file: Path) -> None:
    kept_up = opened()
    kept_up.update_views()
    for query in ("task 17 empties the backlog", "reboot of the gateway by job 3", "cache check"):
        assert texts(kept_up, query)[:3] == texts(opened(), query)[:3]


@pytest.mark.parametrize("kinds", [2, 40, 100_000])
@pytest.mark.parametrize("size", [10, 3_000, 50_000])
def test_the_largest_values_are_found_whatever_a_sample_shows(size: int, kinds: int) -> None:
    values = np.random.default_rng(0).integers(kinds, size=size).astype(np.float32)
    for each in (values, np.sort(values), np.where(np.arange(size) % 31, values, values + kinds)):
        assert largest(each, 64).tolist() == each.argsort(kind="stable")[-64:].tolist()


def scramble(file: Path) -> None:
    content = bytearray(file.read_bytes())
    content[2000:3000] = random.Random(0).randbytes(1000)
    file.write_bytes(content)


def truncate(file: Path) -> None:
    file.write_bytes(file.read_bytes()[:5000])


def delete(file: Path) -> None:
    shutil.rmtree(file.parent)


@pytest.mark.parametrize("damage", [scramble, truncate, delete])
@pytest.mark.parametrize("is_running", [False, True])
def test_a_damaged_graph_is_rebuilt_by_the_next_recall(
    opened: Opener,
    graph_file: Path,
    linked: list[int],
    damage: Callable[[Path], None],
    is_running: bool,
) -> None:
    memory = opened()
    if is_running:
        memory.update_views()
    damage(graph_file)
    assert texts(memory, PARAPHRASE)[0] == FACTS[0]
    linked.clear()
    opened().update_views()
    assert sum(linked) == 0


def test_a_forget_leaves_the_file_alone_and_no_vector_behind(
    opened: Opener, graph_file: Path, minilm: Embedder
) -> None:
    memory, saved = opened(), graph_file.read_bytes()
    with replica_of(memory).db.read():
        [stored] = [
            r[3]
            for r in parts_of(memory).search_index.vectors_after(0, minilm.name, 9999)
            if r[1] == 1
        ]
    assert stored in all_bytes(memory.home)

    memory.forget(memory.recall(PARAPHRASE)[0].entry.id)

    assert stored not in all_bytes(memory.home)
    assert graph_file.read_bytes() == saved
    assert len(saved) < len(JOBS) * len(stored) / 2  # no room for vectors
    restarted = opened()
    restarted.update_views()
    assert FACTS[0] not in texts(restarted, FACTS[0])
    assert texts(restarted, JOBS[900])[0] == JOBS[900]


def test_a_graph_of_many_forgotten_entries_is_replaced(opened: Opener, graph_file: Path) -> None:
    memory, size = opened(), graph_file.stat().st_size
    memory.update_views()
    memory.forget_matching(tags=["early"])
    memory.update_views()
    assert graph_file.stat().st_size < 0.8 * size
    assert texts(memory, PARAPHRASE)[0] == FACTS[0]
