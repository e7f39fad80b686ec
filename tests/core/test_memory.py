import json
import subprocess
import sys
import threading
from datetime import UTC, datetime

import pytest

import lorelog
from lorelog import (
    AmbiguousError,
    InvalidInputError,
    LorelogError,
    Memory,
    NotAllowedError,
    NotFoundError,
    SecretError,
    StoreError,
    limits,
)
from lorelog.memory.internals import replica_of
from tests.builders import files_holding, texts
from tests.tokens import github_token


def test_an_entry_keeps_all_that_it_was_given_after_reopening(tmp_path):
    when = datetime(2026, 3, 1, 12, 30, 0, 123456, tzinfo=UTC)
    with Memory.open(tmp_path / "home", embedder="keyword", name="a", device_name="a1") as memory:
        written = memory.remember(
            "Größe 東京 🙂\n  second line ",
            scope="team",
            tags=["ops", "db"],
            metadata={"ticket": 12, "links": ["x", None]},
            namespace="app",
            agent="codex",
            repo="git@example.org:Acme/API.git",
            session="s1",
            created_at=when,
            pinned=True,
            expires_at="2999-01-01T00:00Z",
        )

    with Memory.open(tmp_path / "home", embedder="keyword") as memory:
        assert memory.get(written.id) == written
    assert written.to_json() == {
        "id": written.id,
        "text": "Größe 東京 🙂\n  second line ",
        "scope": "team",
        "tags": ["ops", "db"],
        "metadata": {"ticket": 12, "links": ["x", None]},
        "namespace": "app",
        "author": "a",
        "device": "a1",
        "agent": "codex",
        "repo": "example.org/acme/api",
        "session": "s1",
        "created_at": "2026-03-01T12:30:00.123456Z",
        "pinned": True,
        "expires_at": "2999-01-01T00:00:00Z",
        "contested": False,
        "updated_at": "2026-03-01T12:30:00.123456Z",
        "retired": False,
        "replaced_by": [],
        "confirmed": False,
        "paths": [],
        "missing_paths": [],
    }


def test_an_entry_is_personal_by_default(memory):
    assert memory.remember("I prefer tabs").scope == "me"


def test_recall_finds_a_paraphrase_with_the_model(homes):
    memory = homes.open("a", embedder="local")
    memory.remember_many({"text": text} for text in ("We deploy on Tuesdays", "Lunch is at noon"))

    hits = memory.recall("when is the release?")

    assert (hits[0].entry.text, hits.notice) == ("We deploy on Tuesdays", None)


def test_without_a_model_recall_works_by_keyword_and_says_so(homes, tmp_path):
    for embedder in ("keyword", f"local:{tmp_path}/no-such-model"):
        memory = homes.open("a", embedder=embedder)
        memory.remember("We deploy on Tuesdays")

        hits = memory.recall("deploying")

        assert [hit.entry.text for hit in hits] == ["We deploy on Tuesdays"]
        assert "keyword only" in hits.notice


def test_a_near_duplicate_is_stored_and_named_once_the_model_is_loaded(homes):
    memory = homes.open("a", embedder="local")
    first = memory.remember("The staging database listens on port 5433")
    second = memory.remember("The staging database listens on port 6543")
    assert memory.similar(second) is None

    memory.update_views()

    assert memory.similar(second) == first
    assert memory.similar(memory.remember("Lunch is at noon")) is None


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"text": " \n\t"}, "blank"),
        ({}, "blank"),
        ({"text": 5}, "string"),
        ({"text": "é" * (limits.MAX_TEXT_BYTES // 2 + 1)}, "256 KiB"),
        ({"text": "half \ud83d"}, "Unicode"),
        ({"text": "x", "scope": "world"}, "scope"),
        ({"text": "x", "tags": [1]}, "string"),
        ({"text": "x", "tags": ["two\nlines"]}, "one line"),
        ({"text": "x", "tags": [str(n) for n in range(65)]}, "64 tags"),
        ({"text": "x", "metadata": {"f": object()}}, "JSON"),
        ({"text": "x", "metadata": {"k": "v" * 70_000}}, "64 KiB"),
        ({"text": "x", "metadata": {"k": json.loads("[" * 20 + "]" * 20)}}, "nested"),
        ({"text": "x", "created_at": "the other day"}, "not a date"),
        ({"text": "x", "colour": "red"}, "no field 'colour'"),
    ],
)
def test_one_bad_entry_refuses_its_whole_batch(memory, entry, cause):
    with pytest.raises(InvalidInputError, match=cause):
        memory.remember_many([{"text": "fine"}, entry])

    assert memory.list() == []


@pytest.mark.parametrize("field", ["text", "tags", "metadata", "session", "namespace"])
def test_a_secret_is_refused_wherever_it_is_and_never_repeated(memory, field):
    token = github_token()
    value = {"text": f"use {token}", "tags": [token], "metadata": {"a": {"b": [token]}}}

    with pytest.raises(SecretError, match="GitHub") as refusal:
        memory.remember_many([{"text": "fine", field: value.get(field, token)}])

    assert token not in str(refusal.value)
    assert files_holding(memory.home, token) == []


def test_the_recovery_key_counts_as_a_secret(memory):
    with pytest.raises(SecretError):
        memory.remember(f"my key is {memory.network.recovery_key()}")


@pytest.mark.parametrize("tags", [["db", "ci"], '["db","ci"]', "db, ci", ("db", " ci", "db")])
def test_tags_may_come_in_any_usual_form(memory, tags):
    assert memory.remember("x", tags=tags).tags == ["db", "ci"]


def test_an_id_may_be_shortened_while_it_stays_unique(memory):
    entries = memory.remember_many({"text": f"fact {n}"} for n in range(40))
    firsts = [entry.id[0] for entry in entries]
    shared = next(first for first in firsts if firsts.count(first) > 1)

    assert memory.get(entries[0].id[:10].upper()) == entries[0]
    with pytest.raises(AmbiguousError):
        memory.forget(shared)
    for unknown in ("0" * 40, "not hex", "", "%"):
        with pytest.raises(NotFoundError):
            memory.forget(entries[0].id, unknown)
    assert len(memory.list()) == 40


def test_list_is_newest_first_and_hides_what_has_expired(memory):
    memory.remember("old", created_at="2020-01-01")
    memory.remember("new")
    gone = memory.remember("stale", expires_at="2021-01-01")

    assert [entry.text for entry in memory.list()] == ["new", "old"]
    assert [entry.text for entry in memory.list(limit=1)] == ["new"]
    assert memory.recall("stale") == []
    assert memory.get(gone.id).text == "stale"


def test_a_namespace_confines_every_call(homes):
    whole, confined = homes.open("a"), homes.open("a", namespace="app")
    outside = whole.remember("outside fact", tags=["x"])
    inside = confined.remember("inside fact", tags=["x"])

    assert inside.namespace == "app"
    assert texts(confined) == [hit.entry.text for hit in confined.recall("fact")] == ["inside fact"]
    assert confined.status().entries == 1
    for call in (confined.get, confined.forget, confined.share, confined.history):
        with pytest.raises(NotFoundError):
            call(outside.id)
    with pytest.raises(NotAllowedError):
        confined.remember("x", namespace="other")
    confined.forget_matching(tags=["x"])
    assert texts(whole) == ["outside fact"]


def test_each_opener_sees_the_others_writes_at_its_next_call(homes):
    one, other = homes.open("a"), homes.open("a")
    assert other.recall("deploy") == []

    entry = one.remember("We deploy on Tuesdays")
    assert [hit.entry for hit in other.recall("deploy")] == [entry]
    one.forget(entry.id)
    assert other.recall("deploy") == []


def test_threads_may_share_one_memory(memory):
    def work(name):
        for n in range(25):
            memory.remember(f"{name} fact {n}")
            memory.recall("fact")

    threads = [threading.Thread(target=work, args=[name]) for name in "wxyz"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert (len(memory.list()), memory.verify()) == (100, [])


def test_rebuilding_gives_the_same_entries_and_keyword_results(memory):
    entries = memory.remember_many({"text": f"port {n} of host {n % 7}"} for n in range(300))
    memory.forget(*(entry.id for entry in entries[::9]))
    memory.edit(entries[1].id, "host 3 has moved")
    memory.share(entries[2].id)
    before = memory.list(), memory.recall("host 3")

    memory.rebuild()

    assert (memory.list(), memory.recall("host 3")) == before


def test_a_closed_memory_says_so(memory):
    memory.close()

    with pytest.raises(StoreError, match="closed"):
        memory.list()


def test_every_public_error_is_a_lorelog_error():
    errors = {name for name in lorelog.__all__ if name.endswith("Error")}

    assert errors
    assert all(issubclass(getattr(lorelog, name), LorelogError) for name in errors)


def test_remembering_loads_neither_the_model_nor_the_network(tmp_path):
    program = (
        "import sys, lorelog; lorelog.Memory.open(sys.argv[1]).remember('x');"
        "print(*{'numpy', 'onnxruntime', 'trio', 'click', 'automerge'} & set(sys.modules))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program, tmp_path / "home"], text=True)

    assert loaded.split() == []


def test_an_open_memory_follows_a_change_of_embedder(homes):
    memory = homes.open("a", embedder=None)
    replica_of(memory).settings.set("embedder", "keyword")
    memory.remember("We deploy on Tuesdays")
    assert memory.recall("when is the release?") == []

    replica_of(homes.open("a")).settings.set("embedder", "local")
    while memory.update_views_a_little():
        pass

    assert memory.status().unembedded == 0
    assert len(memory.recall("when is the release?")) == 1
