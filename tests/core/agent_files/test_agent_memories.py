import json

from lorelog.agent_files import Holdings, Taken
from tests.agent_files import claude, claude_folder, gemini_folder, write
from tests.repositories import git, needs_git, repository

pytestmark = needs_git

SHOP = "example.org/acme/shop"


def filed(memory):
    """Each entry's last word, with its repository."""
    assert {entry.scope for entry in memory.list()} <= {"me"}
    return {entry.text.split()[-1]: entry.repo for entry in memory.list()}


def group(folder, word):
    return (
        f"# Task Group: Releases\nscope: releases\napplies_to: cwd={folder}; reuse_rule=here\n\n"
        "## Task 1: Release, success\n\n### keywords\n\n- release, tag\n\n"
        f"## Reusable knowledge\n\n- Releases are cut by {word}\n\n"
    )


def test_memories_are_filed_under_this_repository_or_none(memory, user, shop, tmp_path, take):
    other = repository(tmp_path / "shop-admin", origin="https://example.org/acme/admin.git")
    git(shop, "worktree", "add", tree := tmp_path / "tree")
    for folder, word in ((shop, "alder"), (tree, "birch"), (other, "foreign")):
        write(claude_folder(user, folder) / "memory/a.md", f"---\nname: Host\n---\nIt is {word}")
        write(gemini_folder(user, folder) / "memory/MEMORY.md", f"- The queue is {word}s")
    write(user / ".claude/agent-memory/reviewer/MEMORY.md", "- Reviews are brief")
    write(user / ".gemini/GEMINI.md", "## Gemini Added Memories\n- I use Helix")
    write(user / ".codex/memories/MEMORY.md", group(other, "aliens") + group(shop / "src", "cedar"))
    summary = "v1\n## User Profile\nWorks in Lisbon\n## What's in Memory\n### admin\n- Its audit\n"
    write(user / ".codex/memories/memory_summary.md", summary)
    take()
    assert filed(memory) == {
        **dict.fromkeys(("alder", "alders", "birch", "birchs", "cedar"), SHOP),
        **dict.fromkeys(("brief", "Helix", "Lisbon")),
    }


def test_a_folder_that_two_projects_share_is_named_and_skipped(memory, user, shop, tmp_path, take):
    git(shop, "worktree", "add", tree := tmp_path / "a-b")
    claude(user, repository(tmp_path / "a/b"), "theirs", ["Fix the build"])
    folder = write(claude_folder(user, tree) / "memory/MEMORY.md", "- Not ours").parent
    assert take().skipped == [(folder, "another project shares this folder")]
    assert filed(memory) == {}


def test_moved_folders_are_found(memory, user, shop, tmp_path, take, monkeypatch):
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "moved"))
    for settings, word in (
        ("moved/settings.json", "all"),
        ("shop/.claude/settings.local.json", "one"),
    ):
        write(tmp_path / settings, json.dumps({"autoMemoryDirectory": f"~/{word}"}))
        write(user / word / "MEMORY.md", f"- This is for {word}")
    write(tmp_path / "moved/memories/MEMORY.md", group(shop, "cedar"))
    write(tmp_path / "moved/.gemini/GEMINI.md", "- I use Helix")
    take()
    assert filed(memory) == {"all": None, "one": SHOP, "cedar": SHOP, "Helix": None}


def test_secrets_are_masked_and_bad_files_stop_nothing(memory, user, shop, tmp_path, take):
    folder, key = claude_folder(user, shop) / "memory", "ghp_" + "aB3dE6" * 6
    write(folder / "key.md", f"- The bot signs in with {key} nightly")
    (folder / "binary.md").write_bytes(b"\x00\x01\xff\xfe\x00" * 9)
    (folder / "link.md").symlink_to(write(tmp_path / "private.md", "- Elsewhere"))
    assert {path.name for path, _ in take().skipped} == {"binary.md", "link.md"}
    assert filed(memory) == {"nightly": SHOP}
    assert key not in memory.list()[0].text


def test_a_second_run_finds_nothing_and_revives_nothing(memory, user, shop, take):
    write(claude_folder(user, shop) / "memory/MEMORY.md", "- The host is alder")
    take()
    memory.forget(memory.list()[0].id)
    assert Holdings(memory).notes == []
    write(claude_folder(user, shop) / "memory/new.md", "- The queue is birch")
    take()
    assert filed(memory) == {"birch": SHOP}


def test_two_repositories_each_follow_their_part_of_codexs_file(memory, user, shop, tmp_path, take):
    admin = repository(tmp_path / "admin", origin="https://example.org/acme/admin.git")
    path = write(user / ".codex/memories/MEMORY.md", group(admin, "aspen") + group(shop, "cedar"))
    take()
    there = memory.as_caller(admin)
    Holdings(there).import_notes(there, Taken(), lambda done, total: None)
    write(path, group(admin, "aspen") + group(shop, "hawthorn"))
    assert take().retired == 1
    assert filed(memory) == {"aspen": "example.org/acme/admin", "hawthorn": SHOP}
