"""The JSON files of other memory tools."""

import json
import time
from hashlib import sha256
from unittest.mock import Mock

import pytest

from lorelog.entries.lineage_table import origin_of
from lorelog.memory.internals import store_of
from tests.builders import files_holding, texts
from tests.core.import_export.files import DATE, engram, lightbulb, lines, load, mem0, random_id


def only(memory, *fields):
    (entry,) = memory.list()
    return [entry.to_json()[field] for field in fields]


@pytest.fixture
def far_from_utc(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "JST-9")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize("wrapper", ["results", "data", None])
def test_mem0_keeps_tags_dates_and_who_it_was_for(memory, wrapper, far_from_utc):
    item = {"id": random_id(1), "memory": "Likes tea", "user_id": "u", "agent_id": "bot"}
    item |= {"metadata": {"tags": ["food"], "k": 1}, "categories": ["taste"], "run_id": 7}
    item |= {"created_at": "2026-03-02T00:05:11-08:00", "expiration_date": "2099-12-31"}
    file = {"scope": {}, wrapper: [item]} if wrapper else [item]

    assert load(memory, json.dumps(file)).formats == ["mem0"]

    assert only(memory, "text", "tags", "agent", "session") == [
        "Likes tea",
        ["food", "taste"],
        "bot",
        "7",
    ]
    assert only(memory, "created_at", "expires_at") == [DATE, "2099-12-31T23:59:59.999999Z"]
    assert only(memory, "metadata") == [{"k": 1, "user_id": "u"}]


def test_a_mem0_file_that_may_lack_memories_says_so(memory):
    assert "exactly 20" in load(memory, mem0(*map(str, range(20)))).remarks[0]
    assert "more follow" in load(memory, mem0("one", next="?page=2")).remarks[0]
    assert load(memory, mem0("one", next=None)).remarks == []


@pytest.mark.parametrize("as_graph", [False, True])
def test_a_graph_gives_facts_that_name_their_subject(memory, as_graph):
    queue = {"name": "Queue", "entityType": "service", "observations": []}
    api = {"name": "API", "entityType": "service", "observations": ["Is slow", "API keys rotate"]}
    relation = {"from": "API", "to": "Queue", "relationType": "writes_to"}
    graph = json.dumps({"entities": [api, queue], "relations": [relation]}, indent=1)
    stored = lines(*({"type": "entity"} | e for e in (api, queue)), {"type": "relation"} | relation)

    assert load(memory, graph if as_graph else stored).formats == ["mcp-memory"]

    facts = ["API keys rotate", "API writes to Queue", "API: Is slow", "Queue: service"]
    assert texts(memory) == facts


def test_mcp_memory_service_keeps_its_dates_and_not_its_hashes(memory):
    digest = sha256(b"Builds take an hour").hexdigest()
    item = {"content": "Builds take an hour", "content_hash": digest, "tags": ["ci"]}
    item |= {"created_at": 1772438711.0, "memory_type": "note", "metadata": {}}

    load(memory, json.dumps({"export_date": "", "memories": [item]}))

    assert only(memory, "tags", "created_at", "metadata") == [["ci"], DATE, {"memory_type": "note"}]
    assert files_holding(memory.home, digest) == []


def test_engram_skips_the_deleted_and_never_shares_the_personal(homes, far_from_utc):
    a, _ = homes.team("a", "b")
    file = engram(
        {"title": "Queue", "content": "A ring buffer", "type": "decision"},
        {"title": "Diffs", "content": "Side by side", "scope": "Personal"},
        {"title": "Fax", "content": "Send one", "deleted_at": "2026-03-03 00:00:00"},
    )

    report = load(a, file, team=True)

    assert (report.left_out, report.kept_private) == ({"deleted": 1}, 1)
    assert texts(a, scope="team") == ["Queue: A ring buffer"]
    assert texts(a, scope="me") == ["Diffs: Side by side"]
    assert {entry.to_json()["created_at"] for entry in a.list()} == {DATE}


def test_lightbulb_gives_what_its_log_leaves_in_force(homes):
    file = lightbulb(
        {"t": "forget", "target": "2" * 64},
        {"subject": "key", "fact": "Under the mat"},
        {"subject": "port", "fact": "80"},
        {"subject": "port", "fact": "443", "replaces": ["3" * 64]},
        {"subject": "editor", "fact": "vi", "scope": "me"},
    )
    alone, sharing = homes.open("a"), homes.open("b")

    assert load(alone, file).left_out == {"deleted": 1, "replaced": 1}
    load(sharing, file, team=True)

    assert texts(alone, scope="me") == ["editor: vi", "port: 443"]
    assert texts(sharing, scope="team") == ["port: 443"]


def test_lighthouse_gives_flushed_and_pending_memories(memory):
    flushed = {"id": "1", "content": "flushed", "tags": ["t"], "agent": "x", "createdAt": DATE}
    pending = flushed | {"id": "2", "content": "pending", "metadata": {"k": 1}}
    index = {"v": 1, "namespace": "n", "entries": [flushed], "pending": [pending]}

    assert "metadata" in load(memory, json.dumps(index)).remarks[0]
    load(memory, json.dumps({"batch": [pending | {"content": "in a blob", "namespace": "n"}]}))

    assert texts(memory, namespace="n") == ["flushed", "in a blob", "pending"]


def test_a_row_of_the_wrong_shape_is_named_by_its_line(memory):
    report = load(memory, mem0("first", ["a list"], None, "last"))

    assert [problem.line for problem in report.problems] == [7, 13]
    assert texts(memory) == ["first", "last"]


def test_a_project_becomes_a_repository_only_where_that_is_known(homes):
    file = lightbulb({"fact": "a fact", "source": {"repo": "org/app"}})
    inside, outside = homes.open("a"), homes.open("b")

    load(inside, file, current_repo="h.org/org/app")
    load(outside, file, current_repo="h.org/org/other")

    assert only(inside, "repo", "metadata") == ["h.org/org/app", {"project": "org/app"}]
    assert only(outside, "repo", "metadata") == [None, {"project": "org/app"}]
    assert load(inside, file).duplicates == 1


def test_a_project_marked_never_share_is_not_shared(homes, monkeypatch):
    monkeypatch.setenv("LORELOG_NEVER_SHARE", "h.org/org/app")
    memory = homes.open("a")

    report = load(memory, engram({"content": "a fact", "project": "app"}), team=True)

    assert "never-share" in report.problems[0].reason and memory.list() == []


@pytest.mark.parametrize(
    "file", [mem0("doomed"), engram({"content": "doomed"}), lightbulb({"fact": "doomed"})]
)
def test_a_row_with_an_id_of_its_own_stays_forgotten(memory, file):
    load(memory, file)
    memory.forget(memory.list()[0].id)

    assert (load(memory, file).forgotten, memory.list()) == (1, [])


@pytest.mark.parametrize("key", ["text", "memory"])
def test_an_id_that_may_be_a_hash_of_the_text_is_not_kept(memory, key):
    digest = sha256(b"doomed")
    file = lines({"id": digest.hexdigest(), key: "doomed"})
    load(memory, file)
    memory.forget(memory.list()[0].id)

    assert files_holding(memory.home, origin_of(digest.digest())) == []
    assert load(memory, file).imported == 1


def test_a_row_that_the_tool_has_changed_comes_in_again(memory):
    load(memory, mem0("Likes tea"))
    load(memory, mem0("Likes coffee"))

    assert texts(memory) == ["Likes coffee", "Likes tea"]


@pytest.mark.parametrize("file", [mem0("edited", "shared", "both"), "edited\nshared\nboth\n"])
def test_a_repeat_doubles_nothing_that_was_edited_or_shared_since(memory, file):
    load(memory, file)
    both, shared, edited = memory.list()
    memory.edit(edited.id, "better", tags=["t"])
    memory.edit(both.id, "best")
    memory.share(shared.id, both.id)

    assert load(memory, file).duplicates == 3
    assert texts(memory) == ["best", "better", "shared"]


def test_an_observation_keeps_a_subject_that_only_starts_its_first_word(memory):
    said = ["Annual review in May", "Ann's desk is upstairs"]
    load(memory, lines({"name": "Ann", "entityType": "person", "observations": said}))

    assert texts(memory) == ["Ann's desk is upstairs", "Ann: Annual review in May"]


def test_rows_with_one_text_are_not_each_compared_with_all_the_others(memory, monkeypatch):
    file = lines(*({"memory": "Is vegetarian", "user_id": f"u{n}"} for n in range(20)))
    load(memory, file)
    lookups = Mock(wraps=store_of(memory).entries.with_content_key)
    monkeypatch.setattr(store_of(memory).entries, "with_content_key", lookups)

    assert (load(memory, file).duplicates, lookups.call_count) == (20, 1)
