import json

import pytest

from lorelog import InvalidInputError
from tests.builders import sync, texts
from tests.core.import_export.files import lines, load
from tests.tokens import github_token


def test_importing_twice_and_on_an_offline_peer_shows_each_fact_once(homes):
    a, b = homes.team("a", "b")
    file = lines({"text": "one", "created_at": "2024-05-06T07:08:09Z"}, {"text": "two"})

    reports = [load(memory, file, team=True) for memory in (a, a, b)]
    sync(a, b)

    assert [(r.imported, r.duplicates) for r in reports] == [(2, 0), (0, 2), (2, 0)]
    assert texts(a) == texts(b) == ["one", "two"]
    assert a.list()[-1].to_json()["created_at"] == "2024-05-06T07:08:09Z"


def test_an_import_shows_teammates_nothing_unless_told_to(homes):
    a, _ = homes.team("a", "b")

    report = load(a, lines({"text": "from another team", "scope": "team"}, {"text": "plain"}))
    assert (report.kept_personal, texts(a, scope="team")) == (1, [])

    load(a, lines({"text": "for all", "scope": "me"}), team=True)
    assert texts(a, scope="team") == ["for all"]


def test_a_bad_line_is_reported_by_number_and_the_rest_go_in(memory):
    token = github_token()
    file = "\n".join(
        [
            '{"text": "first"}',
            "{broken",
            '["a list"]',
            '{"tags": ["no text"]}',
            json.dumps({"text": f"key {token}"}),
            '{"text": "x", "created_at": "01/02/2024"}',
            '{"text": "x", "metadata": ' + "[" * 100_000,
            '{"text": "last"}',
        ]
    )

    report = load(memory, file)

    assert [problem.line for problem in report.problems] == [2, 3, 4, 5, 6, 7]
    assert token not in str(report)
    assert texts(memory) == ["first", "last"]


def test_a_file_as_people_save_it_reads_like_a_clean_one(memory, tmp_path):
    line = '{"Text": "café", "TAGS": "a, b", "Created At": "25 March 2026", "pinned": "TRUE"}'
    (tmp_path / "facts.jsonl").write_bytes(f"\ufeff\r\n  {line}  \r\n\r\n".encode())

    assert memory.import_file(tmp_path / "facts.jsonl").problems == []

    (entry,) = memory.list()
    assert (entry.text, entry.tags, entry.pinned) == ("café", ["a", "b"], True)
    assert entry.created_at.astimezone().date().isoformat() == "2026-03-25"


@pytest.mark.parametrize(
    "file",
    [
        '```json\n// notes\n{"text": "one"},\n{"tags": []},\n{"text": "two"}\n```\n',
        '[\n  {"text":\n "one"},\n  {"tags": []},\n  {"text": "two"}\n]\n',
    ],
    ids=["a pasted block", "one array"],
)
def test_other_usual_shapes_are_read_too(memory, file):
    assert [problem.line for problem in load(memory, file).problems] == [4]
    assert texts(memory) == ["one", "two"]


def test_a_file_in_another_encoding_is_named_as_such(memory, tmp_path):
    path = tmp_path / "facts.jsonl"
    path.write_text('{"text": "café"}\n', encoding="cp1252")
    assert "UTF-8" in memory.import_file(path).problems[0].reason

    path.write_text('{"text": "café"}\n', encoding="utf-16")
    with pytest.raises(InvalidInputError, match="UTF-8"):
        memory.import_file(path)
    assert memory.list() == []


def test_a_dry_run_counts_and_stores_nothing(memory):
    report = load(memory, lines({"text": "one"}, {"text": "one"}), dry_run=True)

    assert (report.imported, report.duplicates, memory.list()) == (1, 1, [])


def test_importing_again_for_the_team_shares_what_came_in_as_personal(homes):
    a, b = homes.team("a", "b")
    file = lines({"text": "wombats"}, {"text": "two"})
    load(a, file)
    a.remember("two", tags=["private"])

    assert [load(a, file, team=True).imported for _ in range(2)] == [2, 0]

    sync(a, b)
    assert sorted((entry.text, entry.tags) for entry in b.list()) == [("two", []), ("wombats", [])]
    assert texts(a, scope="me") == ["two"]


def test_a_memory_file_is_imported_only_on_request_and_without_its_marks(homes):
    a, b = homes.open("a"), homes.open("b")
    a.remember("two\nlines", repo="host.example/o/r")
    a.remember("# of seats", namespace="app")
    path = a.file.update().path

    with pytest.raises(InvalidInputError, match="--format memory-file"):
        b.import_file(path)
    b.import_file(path, format="memory-file")

    assert {(e.text, e.repo, e.namespace) for e in b.list(all_namespaces=True)} == {
        ("two\nlines", "host.example/o/r", None),
        ("# of seats", None, "app"),
    }


@pytest.mark.parametrize(
    ("wrapper", "name"),
    [("memories", "text"), ("memories", "content"), ("data", "text"), ("entries", "fact"),
     ("notes", "content"), (None, "memory"), (None, "content")],
)  # fmt: skip
def test_a_hand_made_file_is_not_taken_for_another_tool_s(memory, wrapper, name):
    rows = [{"id": 1, name: "a fact", "agent": "bot", "pinned": True, "repo": "h.org/a/b"}]

    report = load(memory, json.dumps({wrapper: rows} if wrapper else rows))

    assert (report.formats, report.problems, report.remarks) == (["jsonl"], [], [])
    assert [(e.text, e.pinned, e.repo) for e in memory.list()] == [("a fact", True, "h.org/a/b")]


def test_a_field_that_is_ignored_gets_a_word(memory):
    assert "ignored" in load(memory, lines({"title": "Staging", "text": "Port 80"})).remarks[0]
