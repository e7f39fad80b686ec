"""A file that is imported again: what it no longer says is retired, and nothing else is."""

import gzip
import json
from io import StringIO

import pytest

from lorelog.import_export.reimport import FileHistory
from tests.builders import files_holding, sync, texts
from tests.core.import_export.files import engram, exported, folder_of, load, mem0
from tests.repositories import needs_git, repository
from tests.tokens import github_token

TABS, SPACES = "Always indent with tabs", "Never indent with tabs"


def save(memory, path, *rules, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"- {rule}\n" for rule in rules))
    return memory.import_file(path, **options)


def named(memory, text, **filters):
    return next(entry for entry in memory.list(**filters) if entry.text == text)


@pytest.mark.parametrize("name", ["rules.md", "rules.txt"])
def test_a_reversed_rule_replaces_the_old_one_and_can_come_back(memory, tmp_path, name):
    save(memory, file := tmp_path / name, "Be brief", TABS, "Use make")

    assert save(memory, file, "Be brief", SPACES, "Lunch at one", dry_run=True).retired == 2
    assert TABS in texts(memory)
    assert memory.import_file(file).retired == 2

    assert texts(memory) == ["Be brief", "Lunch at one", SPACES]
    assert named(memory, TABS, retired=True).replaced_by == [named(memory, SPACES).id]
    assert named(memory, "Use make", retired=True).replaced_by == []
    assert {entry.source for entry in memory.list()} == {name}
    save(memory, file, "Be brief", TABS)
    assert texts(memory) == [TABS, "Be brief"]
    again = memory.import_file(file)
    assert (again.imported, again.retired) == (0, 0)


def test_only_what_that_file_alone_gave_is_retired(memory, tmp_path):
    file = tmp_path / "a/rules.md"
    memory.remember("By hand")
    save(memory, tmp_path / "b/rules.md", "In both", "In the other")
    save(memory, file, "In another repository", repo="h.org/a/b")
    save(memory, file, "By hand", "In both", "Reworded", "Unretired", "Stays")
    memory.edit(named(memory, "Reworded").id, "My words")
    memory.unretire(memory.retire(named(memory, "Unretired").id)[0].id)

    assert save(memory, file, "Stays").retired == 0
    assert save(memory, tmp_path / "b/rules.md", "In the other").retired == 1


def test_an_entry_that_is_edited_during_an_import_is_not_retired(memory, tmp_path, monkeypatch):
    save(memory, file := tmp_path / "rules.md", "Stays", "Dropped", "Reworded", "Forgotten")
    retire = FileHistory.retire

    def change_first(*arguments):
        memory.edit(named(memory, "Reworded").id, "My words")
        memory.forget(named(memory, "Forgotten").id)
        return retire(*arguments)

    monkeypatch.setattr(FileHistory, "retire", change_first)

    assert save(memory, file, "Stays").retired == 1
    assert texts(memory) == ["My words", "Stays"]


@needs_git
def test_an_instruction_file_is_its_repository_s_and_spares_a_teammate_s_entries(homes, tmp_path):
    a1, a2, b = homes.team("a1", "a2", "b")
    one, two = (repository(tmp_path / n, origin="https://h.org/a/app") for n in ("one", "two"))
    save(b, one / "api/CLAUDE.md", "From b", team=True)
    report = save(a1, one / "api/CLAUDE.md", TABS, team=True)
    sync(a1, b), sync(a1, a2)

    save(a2, two / "api/CLAUDE.md", SPACES, team=True)
    sync(a2, b)

    assert report.repos == {"h.org/a/app": 1} and "need not be imported" in report.remarks[0]
    assert texts(b) == ["From b", SPACES] and named(b, SPACES).source == "api/CLAUDE.md"
    assert files_holding(b.home, str(tmp_path / "two")) == []


@needs_git
def test_instructions_in_a_repository_of_dotfiles_hold_everywhere(memory, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(home := repository(tmp_path / "me")))

    assert save(memory, home / ".claude/CLAUDE.md", TABS).repos == {}


def test_an_entry_that_was_shared_since_is_retired_too(memory, tmp_path):
    save(memory, file := tmp_path / "rules.md", TABS)
    memory.share(named(memory, TABS).id)

    assert "--team" in save(memory, file, SPACES).remarks[0]
    assert texts(memory) == [SPACES]


def test_a_partial_or_failed_read_retires_nothing(memory, tmp_path):
    save(memory, file := tmp_path / "notes/rules.md", TABS, "Stays")

    assert save(memory, file).retired == save(memory, file, "Stays", github_token()).retired == 0
    file.write_bytes(b"- Stays\n\xff")
    assert memory.import_file(file.parent).retired == 0
    assert save(memory, file, "Stays").retired == 1


def test_another_page_or_batch_under_the_same_name_retires_nothing(memory, tmp_path):
    for text in (mem0("one", "two"), mem0("one", next="page 2"), '{"text": "three"}'):
        (tmp_path / "rows.json").write_text(text)
        memory.import_file(tmp_path / "rows.json")

    assert texts(memory) == ["one", "three", "two"]


def test_a_decision_is_retired_once_it_is_superseded(memory, tmp_path):
    save(memory, file := tmp_path / "1.md", "Use MySQL")
    file.write_text("---\nstatus: superseded\n---\n- Use MySQL\n")

    assert (memory.import_file(file).retired, texts(memory)) == (1, [])


def test_what_was_forgotten_or_retired_stays_so_while_the_file_changes(memory, tmp_path):
    save(memory, file := tmp_path / "rules.md", "First", "Second", "Likes wombats", "Is wrong")
    memory.forget(named(memory, "Likes wombats").id)
    memory.retire(named(memory, "Is wrong").id)
    rules = ("Likes quokkas", "First", "New", "Likes wombats", "Is wrong", "Second")

    assert [save(memory, file, *rules).forgotten for _ in range(2)] == [1, 1]

    assert texts(memory) == ["First", "Likes quokkas", "New", "Second"]
    assert files_holding(memory.home, "wombats") == []
    assert memory.import_file(file, include_forgotten=True).imported == 1


def test_a_forgotten_note_stays_forgotten_when_its_agent_rewrites_it(memory, tmp_path):
    for body in ("Earns little", "Earns a little more"):
        note = f"---\nname: Pay\ntype: user\n---\n{body}"
        report = memory.import_file(folder_of(tmp_path / "notes", {"pay.md": note}))
        for entry in memory.list():
            memory.forget(entry.id)

    assert (report.imported, report.forgotten) == (0, 1)


def test_a_stream_can_be_a_part_of_a_file(memory, tmp_path):
    (file := tmp_path / "all.md").touch()
    for rule, repo in ((TABS, "h.org/a/b"), ("Be brief", None), (SPACES, "h.org/a/b")):
        memory.import_file(StringIO(f"- {rule}"), format="markdown", part_of=file, repo=repo)

    assert texts(memory) == ["Be brief", SPACES]


@pytest.mark.parametrize("format", ["jsonl", "csv", "markdown"])
def test_an_export_keeps_the_source(homes, tmp_path, format):
    a, b = homes.open("a"), homes.open("b")
    save(a, tmp_path / "rules.md", TABS)
    a.edit(a.list()[0].id, metadata={"k": 1})

    load(b, exported(a, format))

    assert [(entry.source, entry.metadata) for entry in b.list()] == [("rules.md", {"k": 1})]


def test_engram_s_chunks_are_replayed_in_order(memory, tmp_path):
    def change(op, key, **payload):
        return {
            "entity": "observation",
            "entity_key": key,
            "op": op,
            "payload": json.dumps(payload),
        }

    def add(id, chunk):
        listed.append({"id": id, "created_at": f"2026-03-0{len(listed) + 1}T00:00:00Z"})
        files = {"manifest.json": json.dumps({"version": 1, "chunks": listed})}
        files[f"chunks/{id}.jsonl.gz"] = gzip.compress(chunk.encode())
        return memory.import_file(folder_of(tmp_path / ".engram", files))

    listed = []
    add("f0", engram(*({"sync_id": text, "content": text} for text in ("one", "two", "three"))))
    changes = [change("delete", "one"), change("upsert", "two", content="2")]
    report = add("a0", json.dumps({"sessions": [], "observations": None, "mutations": changes}))

    assert (texts(memory), report.retired, report.remarks) == (["2", "three"], 2, [])
    assert named(memory, "two", retired=True).replaced_by == [named(memory, "2").id]
    (tmp_path / ".engram/chunks/f0.jsonl.gz").write_bytes(b"\x1f\x8b")
    report = memory.import_file(tmp_path / ".engram")
    assert (report.retired, [one.file for one in report.problems]) == (0, ["chunks/f0.jsonl.gz"])


def test_a_graph_s_observations_may_be_objects(memory):
    said = [{"text": "Is red", "timestamp": "2026-03-02"}, {"content": "Is old"}, "Is big", {}]

    report = load(memory, json.dumps({"name": "Car", "entityType": "thing", "observations": said}))

    assert texts(memory) == ["Car: Is big", "Car: Is old", "Car: Is red"]
    assert len(report.problems) == 1
