"""Which files count as changed on a branch, and that asking leaves the repository alone."""

import os
import shutil
import sys

import pytest

from lorelog.repos import branch_changes
from tests.repositories import git, needs_git, repository

pytestmark = needs_git


def changed(folder, seconds=60):
    return set(branch_changes.changed_files(str(folder), seconds))


def write(folder, *files):
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        with (folder / file).open("a") as opened:
            opened.write("more\n")


def commit(folder, *files):
    write(folder, *files)
    git(folder, "add", "--all")
    git(folder, "commit", "-m", "Change")


@pytest.fixture
def shop(tmp_path):
    """On a branch with one commit. The default branch has gone on since."""
    shop = repository(tmp_path / "shop")
    commit(shop, "old.py", "kept.py", "moved.py")
    git(shop, "branch", "feature")
    commit(shop, "theirs.py")
    git(shop, "switch", "feature")
    commit(shop, "src/ours.py")
    return shop


def test_committed_staged_unstaged_and_untracked_files_count_also_on_a_detached_head(shop):
    (shop / ".git/info/exclude").write_text("*.log")
    write(shop, "old.py", "new/naïve file.py", "build.log")
    git(shop, "mv", "moved.py", "there.py")
    os.utime(shop / "kept.py", (0, 0))
    expected = {"src/ours.py", "old.py", "new/naïve file.py", "moved.py", "there.py"}
    assert changed(shop) == expected

    git(shop, "switch", "--detach")

    assert changed(shop) == expected


def test_what_was_merged_from_the_default_branch_does_not_count(shop):
    git(shop, "merge", "trunk", "-m", "Merge")
    assert changed(shop) == {"src/ours.py"}


def test_the_remote_names_the_default_branch_and_on_it_what_is_not_pushed_counts(shop, tmp_path):
    git(shop, "switch", "trunk")
    assert changed(shop) == set()
    git(shop, "branch", "--move", "stable")
    git(shop, "clone", shop, copy := tmp_path / "copy")
    git(copy, "branch", "main", "HEAD~2")
    commit(copy, "unpushed.py")
    assert changed(copy) == {"unpushed.py"}

    git(copy, "switch", "--create", "next")
    commit(copy, "next.py")

    assert changed(copy) == {"next.py"}


def test_without_a_commit_in_common_only_the_working_tree_counts(shop, tmp_path):
    git(shop, "clone", "--depth=1", "--no-single-branch", shop.as_uri(), tmp_path / "shallow")
    git(tmp_path / "shallow", "remote", "set-head", "origin", "trunk")
    git(shop, "init", tmp_path / "new")
    for folder in (tmp_path / "shallow", tmp_path / "new"):
        write(folder, "staged.py", "untracked.py")
        git(folder, "add", "staged.py")
        assert changed(folder) == {"staged.py", "untracked.py"}


def test_many_files_of_one_sort_hide_none_of_the_others(shop):
    write(shop, "old.py", *(f"junk/{n}" for n in range(branch_changes.MAX_FILES + 50)))
    found = changed(shop)
    assert len(found) == branch_changes.MAX_FILES and found > {"old.py", "src/ours.py"}


def test_a_git_that_is_missing_or_never_answers_gives_no_files(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert changed(shop) == set()

    (tmp_path / "git").write_text(f"#!{sys.executable}\nimport signal\nsignal.pause()")
    (tmp_path / "git").chmod(0o755)

    assert changed(shop, seconds=0.05) == set()


@pytest.mark.parametrize(
    ("name", "key", "found"),
    [("lfs", "clean", {"old.py"}), ("a.B", "process", {"old.py"}), ("a=b", "clean", set())],
)
def test_asking_writes_nothing_and_runs_none_of_the_repositorys_programs(shop, name, key, found):
    ran = shop.parent / "ran"
    (shop / ".git/info/attributes").write_text(f"* filter={name} diff={name}")
    for setting in (f"filter.{name}.{key}", f"diff.{name}.textconv", "diff.external"):
        git(shop, "config", setting, f"{shutil.which('touch')} '{ran}'; false")
    git(shop, "config", f"filter.{name}.required", "true")
    git(shop, "config", "core.fsmonitor", f"{shutil.which('touch')} '{ran}'; false")
    write(shop, "old.py")
    os.utime(shop / "kept.py", (0, 0))  # Git must read it, and would like to note that it has.

    def state():
        return {path: path.stat().st_mtime_ns for path in shop.rglob("*")}

    before = state()

    assert changed(shop) == {"src/ours.py", *found}
    assert state() == before and not ran.exists()
