"""Filters on metadata, paging, and erasing a namespace."""

import pytest

from lorelog import InvalidInputError, NotAllowedError, limits
from tests.builders import files_holding, sync, texts

METADATA = {
    "one": {"kind": "note", "n": 1, "on": True, "who": {"name": "Ann", "age": 30}},
    "two": {"kind": "note", "n": 2.0, "day": "2026-03-01", "list": [1, {"a": 2}]},
    "ten": {"kind": "no", "n": "10", "on": 1, 'o"dd.\\$[0] é': "x' --"},
    "bare": {},
}


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ({"kind": "note"}, "one two"),
        ({"kind": "note", "n": 2}, "two"),
        ({"n": 10}, ""),
        ({"on": True}, "one"),
        ({"on": {"$gt": 0}}, "ten"),
        ({"list": {"$eq": [True, {"a": 2}]}}, ""),
        ({"list": {"$eq": [1, {"a": 2}]}}, "two"),
        ({"on": None}, "bare two"),
        ({"who": {"name": "Ann"}}, "one"),
        ({"who": {"pet": None}}, "one"),
        ({"list": [1, {"a": {"$gt": 1}}]}, "two"),
        ({"list": [1]}, ""),
        ({"n": {"$gt": 1, "$lte": 10}}, "ten two"),
        ({"kind": {"$ne": "note"}}, "bare ten"),
        ({"day": {"$gte": "2026-01-01"}}, "two"),
        ({'o"dd.\\$[0] é': "x' --"}, "ten"),
    ],
)
def test_a_filter_on_metadata(memory, wanted, found):
    memory.remember_many({"text": f"{n} fact", "metadata": m} for n, m in METADATA.items())
    expected = [f"{name} fact" for name in found.split()]

    assert texts(memory, metadata=wanted) == expected
    assert sorted(hit.entry.text for hit in memory.recall("fact", metadata=wanted)) == expected
    assert len(memory.forget_matching(metadata=wanted)) == len(expected)


def test_bad_filters_and_pages_are_refused(memory):
    for wanted in ("kind", {"n": {"$in": [1]}}, {"n": object()}, {str(n): n for n in range(999)}):
        with pytest.raises(InvalidInputError):
            memory.list(metadata=wanted)
    for number in (float("nan"), {"$lt": float("inf")}):
        with pytest.raises(InvalidInputError, match="NaN or infinity"):
            memory.forget_matching(metadata={"n": number})
    with pytest.raises(InvalidInputError, match="metadata is empty"):
        memory.forget_matching(metadata={}, scope="me")
    for bad in ({"offset": -1}, {"offset": "1"}, {"min_confidence": 2}, {"min_confidence": "1"}):
        with pytest.raises(InvalidInputError):
            memory.recall("fact", **bad)


def test_under_covers_a_namespace_and_those_below_it(homes, memory):
    names = [None, "users", "users.1", "users.1-b", "users.1.notes", "users.10"]
    memory.remember_many({"text": f"in {name}", "namespace": name} for name in names)

    assert texts(memory, under="users.1") == ["in users.1", "in users.1.notes"]
    assert len(memory.recall("users", under="users.1")) == 2
    assert texts(homes.open("a", namespace="users.10"), under="users") == ["in users.10"]


def test_pages_make_up_the_whole_answer(memory):
    memory.remember_many({"text": f"deploy step {n} {'again ' * n}"} for n in range(23))
    starts = range(0, 30, 5)

    assert [e for at in starts for e in memory.list(limit=5, offset=at)] == memory.list()
    assert memory.list(offset=20) == memory.list()[20:]
    pages = [hit for at in starts for hit in memory.recall("deploy", limit=5, offset=at)]
    assert pages == memory.recall("deploy", limit=30) and len(pages) == 23


def test_a_least_confidence_leaves_out_the_weaker_hits(memory):
    memory.remember_many({"text": t} for t in ("We deploy the shop on Tuesdays", "The shop is red"))
    best, other = memory.recall("deploy shop Tuesdays")

    least = (best.confidence + other.confidence) / 2
    assert memory.recall("deploy shop Tuesdays", min_confidence=least) == [best]


def test_erasing_a_namespace_leaves_nothing_of_it_on_any_device(homes, monkeypatch):
    monkeypatch.setattr(limits, "BULK_BATCH_ENTRIES", 2)
    a, b = homes.team("a", "a2")
    ann = {"namespace": "ann-lee"}
    a.edit(a.remember("quokka one", **ann).id, "quokka two")
    a.retire(a.remember("quokka retired", **ann).id, reason="quokka reason")
    a.remember("quokka expired", expires_at="2001-01-01", scope="team", **ann)
    a.share(a.remember("quokka shared", **ann).id)
    a.remember("quokka a", key="quokka key", **ann), b.remember("quokka b", key="quokka key", **ann)
    a.propose("quokka draft", **ann), a.drafts.dismiss(a.propose("quokka no", **ann).id)
    a.remember("kept", namespace="ann-le"), a.remember("kept too")
    sync(a, b), a.forget_namespace("ann-lee"), sync(a, b)

    assert files_holding(homes.folder, "quokka") == files_holding(homes.folder, "ann-lee") == []
    assert texts(a, all_namespaces=True) == texts(b, all_namespaces=True) == ["kept", "kept too"]
    assert a.propose("quokka no", **ann)


def test_an_erasure_takes_updates_made_meanwhile_but_not_new_entries(homes):
    a, b = homes.team("a", "a2")
    a.remember("old", key="k", namespace="ann"), sync(a, b)
    a.forget_namespace("ann")
    b.remember("updated", key="k", namespace="ann"), b.remember("new", namespace="ann")
    sync(a, b)

    assert texts(a, namespace="ann") == texts(b, namespace="ann") == ["new"]


def test_a_refused_erasure_erases_nothing(homes, monkeypatch):
    monkeypatch.setattr(limits, "BULK_BATCH_ENTRIES", 2)
    a, b = homes.team("a", "b")
    a.remember_many({"text": f"n{n}", "scope": "team", "namespace": "ann"} for n in range(11))
    sync(a, b)

    for memory in (b, homes.open("a", namespace="bob"), a.as_caller(a.home, "codex")):
        with pytest.raises(NotAllowedError):
            memory.forget_namespace("ann")
    with pytest.raises(InvalidInputError, match="blank"):
        homes.open("a", namespace="ann").forget_namespace(" ")
    assert len(a.list(namespace="ann")) == len(b.list(namespace="ann")) == 11
