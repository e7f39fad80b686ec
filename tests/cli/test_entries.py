import json
import os
from pathlib import Path

import pytest

from lorelog_cli.display.entries import remembered
from tests.program import Computer
from tests.repositories import git, needs_git, repository
from tests.tokens import github_token

ENTRY_KEYS = {"id", "text", "scope", "tags", "metadata", "namespace", "author", "device", "agent"}
ENTRY_KEYS |= {"repo", "session", "created_at", "pinned", "expires_at", "contested"}
ENTRY_KEYS |= {"updated_at", "retired", "replaced_by", "confirmed", "paths", "missing_paths"}


def test_an_entry_goes_from_remember_through_recall_and_edit_to_forget(a):
    entry = a.run("remember", "We deploy on Tuesdays", "--team", "--tag", "ops", "--meta", "k=a=b")
    assert set(entry) == ENTRY_KEYS
    assert (entry["scope"], entry["tags"], entry["metadata"]) == ("team", ["ops"], {"k": "a=b"})

    (hit,) = a.run("recall", "deploy", "--explain")
    assert hit.pop("weak") == (hit.pop("confidence") < 0.3)
    assert hit.pop("score") == pytest.approx(sum(hit.pop("explain").values()))
    assert [hit] == a.run("list") == [a.run("show", entry["id"][:6])] == [entry]

    a.run("edit", entry["id"], "We deploy on Mondays", "--untag", "ops", "--pin")
    history = a.say("show", entry["id"], "--history")
    assert history.startswith("We deploy on Mondays") and "Tuesdays" in history

    assert a.run("forget", entry["id"][:6])["ids"] == [entry["id"]]
    assert a.run("list") == a.run("recall", "deploy") == []


def test_remember_says_how_it_understood_an_expiry(memory):
    entry = memory.remember("Code freeze", expires_at="2020-01-01T14:00")

    assert remembered(entry).endswith("globally, until 2020-01-01 14:00.")


def test_recall_says_when_it_had_only_keywords(a):
    a.run("remember", "We deploy on Tuesdays")

    done = a.attempt("recall", "deploy")

    assert "Tuesdays" in done.stdout and "keyword only" in done.stderr


def test_text_comes_whole_from_standard_input_in_any_locale(a):
    a.variables |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    text = "Größe 東京\n" + "long " * 40_000

    entry = a.run("remember", "-", input=text + "\n")

    assert a.run("show", entry["id"])["text"] == text


def test_bad_input_gets_one_line_and_changes_nothing(a):
    entry, token = a.run("remember", "fact"), github_token()

    assert "blank" in a.refusal("remember", "  ")
    assert "256 KiB" in a.refusal("remember", "-", input="x" * 300_000)
    assert "KEY=VALUE" in a.refusal("remember", "x", "--meta", "novalue")
    assert "not a date" in a.refusal("list", "--since", "whenever")
    assert "lorelog list" in a.refusal("forget", "0" * 20)
    assert "empty filter" in a.refusal("forget", "--all-repos", "--yes")
    assert "blank" in a.refusal("forget", "--me", "--tag", "", "--yes")
    assert "No such file" in a.refusal("import", "missing.jsonl")
    line = a.refusal("remember", f"use {token}")
    assert "GitHub" in line and token not in line
    assert a.attempt("list", "--team", "--me").returncode == 2
    assert a.run("list") == [entry]


def test_a_closed_stream_costs_no_recovery_key_and_gives_no_traceback(a):
    for command in (["export"], ["recovery-key", "--yes"]):
        assert "output is closed" in a.refusal(*command, preexec_fn=lambda: os.close(1))
    assert a.run("rebuild", preexec_fn=lambda: os.close(2))["entries"] == 0
    assert a.run("status")["recovery_key_unsaved"]


def test_bulk_changes_show_a_preview_and_need_a_yes(a):
    a.run(
        "import", "-", input="".join(f'{{"text": "fact {n}", "tags": "old"}}\n' for n in range(12))
    )
    a.run("remember", "kept")
    a.run("remember", "elsewhere", "--tag", "old", "--repo", "host.org/acme/api")

    preview = a.attempt("forget", "--tag", "old")
    assert (preview.returncode, "and 2 more" in preview.stdout) == (1, True)
    assert "12 entries" in preview.stderr and "--yes" in preview.stderr
    assert a.attempt("share", "--me", "--json").stdout == ""
    assert len(a.texts("--me")) == 13

    done = a.attempt("forget", "--tag", "old", "--yes", "--json")
    assert json.loads(done.stdout)["forgotten"] == 12 and "--all-repos" in done.stderr
    assert [entry["text"] for entry in a.run("share", "--me", "--yes")] == ["kept"]


def test_stored_text_cannot_drive_the_terminal(a):
    text = "red \x1b[31m alert \x1b]0;title\x07\rgone \x9b2J"
    printed = a.say("remember", text, "--tag", "\x1b[2J", "--json")
    entry = json.loads(printed)
    assert entry["text"] == text and printed.strip().isprintable()

    for shown in (a.say("list"), a.say("show", entry["id"]), a.say("recall", "alert")):
        assert "\\x1b[31m" in shown
        assert not set(shown) & set("\x1b\x07\r")


@needs_git
def test_entries_belong_to_the_repository_that_they_were_written_in(a, tmp_path):
    for name in ("api", "web"):
        repository(tmp_path / name, origin=f"git@host.org:acme/{name}.git")
    api, web = {"cwd": tmp_path / "api"}, {"cwd": tmp_path / "web"}

    assert "host.org/acme/api" in a.say("remember", "api fact", **api)
    a.run("remember", "global fact", "--global", **api)

    assert [e["text"] for e in a.run("list", **api)] == ["global fact", "api fact"]
    assert [e["text"] for e in a.run("recall", "fact", **web)] == ["global fact"]
    assert a.texts("--all-repos") == ["api fact", "global fact"]
    assert a.texts("--repo", "./api") == ["api fact"]

    a.run("repo", "never-share", **api)
    assert "never-share" in a.refusal("remember", "x", "--team", **api)
    shared = a.run("remember", "x", "--team", **web)
    assert shared["repo"] == "host.org/acme/web"
    assert "never-share" in a.refusal("edit", shared["id"], "what was learned in api", **api)

    git(api["cwd"], "remote", "add", "upstream", "git@host.org:parent/api")
    assert "never-share" in a.refusal("remember", "x", "--team", **api)
    submodule = repository(api["cwd"] / "lib", origin="git@host.org:acme/lib")
    git(api["cwd"], "add", "lib")
    assert a.run("repo", "allow-share", cwd=submodule)["never_share"]
    assert not a.run("repo", "allow-share", **api)["never_share"]


@needs_git
def test_never_share_holds_for_entries_from_before_and_after_a_change_of_name(a, tmp_path):
    api = repository(tmp_path / "api")
    before = a.run("remember", "before", cwd=api)
    git(api, "remote", "add", "origin", "git@host.org:acme/api")
    a.run("repo", "never-share", "./api")
    git(api, "remote", "add", "mirror", "git@host.org:parent/api")
    after = a.run("remember", "after", "--repo", "host.org/parent/api")
    (api / "notes.txt").write_text("A note")

    assert "never-share" in a.refusal("share", before["id"])
    assert "never-share" in a.refusal("share", after["id"], cwd=api)
    assert "never-share" in a.refusal("import", "notes.txt", "--team", cwd=api)
    assert "never-share" in a.refusal("approve", "--all", "--team", cwd=api)
    git(api, "remote", "add", "upstream", "git@host.org:parent/fork")
    assert "never-share" in a.refusal("remember", "x", "--team", "--repo", "./api")
    a.run("repo", "never-share", cwd=api)
    assert "never-share" in a.refusal("remember", "x", "--team", "--repo", "host.org/acme/api")
    a.run("repo", "allow-share", "host.org/acme/api", cwd=api)
    assert a.run("config", "get", "never_share") == ["host.org/parent/api"]  # only a mirror
    a.run("repo", "allow-share", cwd=api)
    assert len(a.run("share", before["id"], after["id"], cwd=api)) == 2


@needs_git
def test_a_path_in_a_setting_is_stored_as_its_repositorys_name(a, tmp_path):
    api = repository(tmp_path / "api", origin="git@host.org:acme/api")

    assert a.run("config", "set", "no_capture", str(api)) == {"no_capture": ["host.org/acme/api"]}


def test_an_agents_shell_is_recorded_and_an_editors_terminal_is_not(a):
    a.variables["CLAUDECODE"] = "1"
    assert a.run("remember", "by a person")["agent"] is None

    a.variables |= {"CLAUDE_CODE_CHILD_SESSION": "1", "CLAUDE_CODE_SESSION_ID": "s1"}
    entry = a.run("remember", "by an agent")
    assert (entry["agent"], entry["session"]) == ("claude-code", "s1")


def test_an_export_imports_elsewhere_and_a_bad_line_is_named(a, tmp_path):
    a.run("remember", "fact", "--tag", "t")
    (tmp_path / "out.jsonl").write_text(a.say("export") + "oops\n")
    other = Computer(tmp_path, "b1")

    done = other.attempt("import", "out.jsonl", "--json")

    assert (done.returncode, json.loads(done.stdout)["imported"]) == (1, 1)
    assert done.stderr.startswith("lorelog: line 2: ") and done.stderr.count("\n") == 1
    assert other.texts("--tag", "t") == ["fact"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_the_services_answer_going_to_a_full_disk_is_one_line(tmp_path_factory):
    a = Computer(tmp_path_factory.mktemp("e"), "a1")  # A socket's path must be short.
    with a.serving(), Path("/dev/full").open("w") as full:
        assert "No space left" in a.refusal("list", "--json", stdout=full)


def test_a_command_that_needs_the_current_folder_says_when_it_has_been_deleted(tmp_path):
    computer = Computer(tmp_path, "a1", prefix=("sh", "-c", 'rmdir "$PWD" && exec "$@"', "sh"))
    computer.cwd = tmp_path / "worktree"
    computer.cwd.mkdir()

    assert "current folder has been deleted" in computer.refusal("list")
