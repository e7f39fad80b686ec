"""A search in one namespace of many is that of a home which holds nothing else."""

from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from lorelog import Memory
from lorelog.search import loaded
from lorelog.search.embedders import Embedder
from tests.core.search.stores import FACTS, Opener, Watched, jobs, remember_all, texts

QUESTIONS = ["when do we deploy?", "stagign database port", "who reviews billing", "the"]
RIVALS = [*FACTS[:2], "We deploy on Fridays now", "The stagign database is gone", *jobs(10)]


def write(memory: Memory, namespaces: dict[str | None, list[str]]) -> None:
    """The namespaces take turns, and use one name for their sessions."""
    for turn in range(max(map(len, namespaces.values()))):
        at = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=turn)
        memory.remember_many(
            {"text": text, "namespace": name, "session": "chat", "created_at": at}
            for name, held in namespaces.items()
            for text in held[turn : turn + 1]
        )


def answers(memory: Memory, namespace: str | None) -> list[list[tuple[object, ...]]]:
    found = (memory.recall(question, namespace=namespace) for question in QUESTIONS)
    return [
        [(hit.entry.namespace, hit.entry.text, hit.score, hit.confidence) for hit in hits]
        for hits in found
    ]


@pytest.mark.parametrize("name", ["ana", None])
@pytest.mark.parametrize("by_meaning", [True, False])
def test_other_namespaces_change_neither_results_nor_scores(
    opened: Opener, minilm: Embedder, name: str | None, by_meaning: bool
) -> None:
    shared, alone = (opened(home, minilm if by_meaning else "keyword") for home in "ab")
    write(shared, {"ana": RIVALS, None: RIVALS, "ben": RIVALS} | {name: FACTS})
    write(alone, {name: FACTS})

    assert all(answers(alone, name))
    assert answers(shared, name) == answers(alone, name)


def test_a_namespace_follows_what_another_process_writes_and_forgets(
    opened: Opener, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr(loaded, "_MAX_KEPT_PARTS", 2)
    reader, writer, numbers = opened(), opened(), count()
    for name in ["ana", "ana", "ben", "ana", "cy", "dee", "ben", "ana"]:
        entry = writer.remember(f"Parcel {next(numbers)} is late", namespace=name)
        writer.update_views()
        assert texts(reader, "delayed delivery", namespace=name) == [entry.text]
        writer.forget(entry.id)
        assert texts(reader, "delayed delivery", namespace=name) == []


def test_a_recall_embeds_its_own_namespace_and_upkeep_the_rest_once(
    opened: Opener, minilm: Embedder
) -> None:
    model = Watched(minilm)
    memory = opened(embedder=model)
    remember_all(memory, FACTS, namespace="ana")
    remember_all(memory, jobs(5), namespace="ben")

    assert memory.recall("release day", namespace="ana").notice is None
    assert sorted(model.seen) == sorted([*FACTS, "release day"])

    assert memory.update_views() is None
    memory.remember("Lunch is at noon", namespace="cy")
    assert memory.update_views() is None
    assert sorted(model.seen) == sorted([*FACTS, "release day", *jobs(5), "Lunch is at noon"])
    assert memory.status().unembedded == 0


def test_a_search_under_a_namespace_covers_and_embeds_only_those_below_it(
    opened: Opener, minilm: Embedder
) -> None:
    model = Watched(minilm)
    memory = opened(embedder=model)
    for name in ("users.1", "users.10", "users.1.notes", "users", None):
        memory.remember(f"A parcel of {name} is late", namespace=name)
        found = texts(memory, "parcel", under="users.1")

    assert {*found} == {"A parcel of users.1 is late", "A parcel of users.1.notes is late"}
    assert {*model.seen} == {*found, "parcel"}
