import io
import json

import pytest

from lorelog import AmbiguousError, InvalidInputError, NotAllowedError
from lorelog.memory.internals import replica_of
from tests.builders import files_holding, sync, texts
from tests.hooks import Agent, Keyboard
from tests.repositories import clone, git, needs_git, remember_in, repository, set_url, texts_in

pytestmark = needs_git

SHOP, STORE = "https://github.com/acme/shop", "https://github.com/acme/store"


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop", origin=SHOP)


def refused():
    return pytest.raises(NotAllowedError, match="never-share")


@pytest.mark.parametrize("typed", [None, STORE, "store"])
def test_a_mark_after_a_rename_holds_for_the_entries_from_before(memory, shop, tmp_path, typed):
    entry = remember_in(memory, shop, "fact")
    set_url(shop, STORE)

    memory.as_caller(tmp_path if typed else shop).repos.mark("never_share", typed)

    with refused():
        memory.share(entry.id)


@pytest.mark.parametrize("url", [STORE, "https://elsewhere.example/ann/copy"])
def test_a_mark_before_a_change_holds_for_what_comes_after(memory, shop, tmp_path, url):
    folder = clone(shop, tmp_path / "clone", SHOP)
    memory.as_caller(folder).repos.mark("never_share")
    set_url(folder, url)

    with refused():
        memory.as_caller(folder).remember("x", scope="team")
    entry = remember_in(memory, folder, "fact")
    with refused():
        memory.share(entry.id)
    row = json.dumps({"text": "imported", "repo": url})
    (problem,) = memory.import_file(io.StringIO(row), team=True).problems
    assert "never-share" in problem.reason

    assert not memory.as_caller(folder).repos.unmark("never_share").never_share
    assert memory.share(entry.id)


def test_a_mark_covers_submodules_but_no_repository_that_is_only_inside(memory, shop, tmp_path):
    library = repository(tmp_path / "library")
    git(shop, "-c", "protocol.file.allow=always", "submodule", "add", library, "part")
    guest = repository(shop / "guest")
    memory.as_caller(shop).repos.mark("never_share")

    marked = [memory.as_caller(one).repos.describe().never_share for one in (shop / "part", guest)]
    assert marked == [True, False]
    entry = remember_in(memory, shop / "part", "fact")
    with refused():
        memory.as_caller(shop / "part").edit(entry.id, repo=None)


def test_a_mark_on_a_root_commit_outlasts_a_remote_and_spares_a_sibling(memory, tmp_path):
    first = repository(tmp_path / "first")
    sibling = clone(first, tmp_path / "sibling", first)
    memory.as_caller(first).repos.mark("never_share")
    git(first, "remote", "add", "origin", SHOP)
    set_url(sibling, STORE)

    marked = [memory.as_caller(one).repos.describe().never_share for one in (sibling, first)]
    assert marked == [False, True]


@pytest.mark.parametrize("mode", ["review", "auto"])
def test_a_fact_from_a_prompt_in_a_never_share_repository_stays_personal(
    memory, shop, tmp_path, mode
):
    replica_of(memory).settings.set("extract", mode)
    Keyboard(memory.home, tmp_path, cwd=shop).types("I prefer pnpm over npm")
    memory.tend()
    texts_in(memory, shop)
    set_url(shop, STORE)
    memory.as_caller(shop).repos.mark("never_share")

    for draft in memory.drafts.pending():
        with refused():
            memory.drafts.approve(draft.id, team=True, text="In other words")
        memory.drafts.approve(draft.id)

    (entry,) = memory.list()
    assert entry.repo is None
    with refused():
        memory.share(entry.id)
    with refused():
        memory.edit(entry.id, repo="github.com/acme/blog")


def test_a_line_copied_in_the_memory_file_keeps_its_repositorys_mark(memory, shop):
    remember_in(memory, shop, "first")
    memory.as_caller(shop).repos.mark("never_share")
    set_url(shop, STORE)
    texts_in(memory, shop)
    memory.file.update()
    path = memory.file.path
    line = next(line for line in path.read_text().splitlines() if "first" in line)
    path.write_text(f"{path.read_text()}{line.replace('first', 'second')}\n")

    assert texts_in(memory, shop) == ["first", "second"]
    with refused():
        memory.share(memory.list()[0].id)


def test_never_capture_holds_as_soon_as_the_remote_changes_and_in_a_new_clone(
    memory, shop, tmp_path
):
    memory.as_caller(shop).repos.mark("no_capture")
    set_url(shop, STORE)
    Agent(memory.home, "s1", cwd=shop).hears("about a wombat")
    texts_in(memory, shop)
    Agent(memory.home, "s2", cwd=clone(shop, tmp_path / "new", STORE)).hears("another wombat")

    assert files_holding(memory.home, "wombat") == []


def test_turns_from_before_a_rename_are_still_recalled(memory, shop):
    texts_in(memory, shop)
    Agent(memory.home, cwd=shop).hears("the wombat cache is flushed nightly")
    memory.tend()
    set_url(shop, STORE)

    assert memory.recall("wombat cache", repo=memory.as_caller(shop).repos.here()).excerpts


def test_a_typed_name_is_resolved_or_refused_with_the_choices(memory, shop, tmp_path):
    azure = "dev.azure.com/acme/web/_git/blog"
    for repo in (SHOP, "github.com/rival/shop", azure, "My Label"):
        memory.remember("fact", repo=repo)
    repos = memory.as_caller(tmp_path).repos

    for typed in ("acme/shop", "Acme/Shop.git", "./shop", SHOP, f"{SHOP}/tree/main/src"):
        assert repos.meant(typed) == "github.com/acme/shop"
    assert repos.meant("blog") == repos.meant("web/blog") == azure
    assert repos.meant("My Label") == "My Label"
    assert repos.meant("git@host.example:new/one.git") == "host.example/new/one"
    assert memory.as_caller(shop).repos.meant("shop") == "github.com/acme/shop"
    with pytest.raises(AmbiguousError, match=r"github\.com/acme/shop, github\.com/rival/shop$"):
        repos.meant("shop")
    for typed in ("hop", "acme/shpo", "commit:12", "global"):
        with pytest.raises(InvalidInputError, match=r"use one of .*github\.com/acme/shop"):
            repos.meant(typed)
    for typed in (" ", "./nowhere", "a\0b", "x" * 1000):
        with pytest.raises(InvalidInputError):
            repos.meant(typed)


def test_the_library_keeps_a_programs_own_labels(memory, shop):
    remember_in(memory, shop, "the repository's")

    assert memory.remember("the program's", repo="shop").repo == "shop"
    assert texts(memory, repo="shop") == ["the program's"]


def test_a_stored_mark_that_is_only_the_end_of_a_name_holds_and_can_be_lifted(memory, shop):
    replica_of(memory).settings.set("never_share", ["acme/shop", "nothing"])

    with refused():
        memory.remember("x", scope="team", repo=SHOP)
    memory.as_caller(shop).repos.unmark("never_share")
    memory.repos.unmark("never_share", "nothing")
    assert replica_of(memory).settings.read().never_share == ()


def test_an_agent_in_a_never_share_folder_leaves_no_draft_for_the_team(memory, shop):
    replica_of(memory).settings.set("agent_drafts", True)
    memory.as_caller(shop).repos.mark("never_share")

    with refused():
        memory.as_caller(shop).delegate.remember("learned here", scope="team")


def test_marking_a_new_project_covers_its_early_entries_and_keeps_its_name(homes, shop, tmp_path):
    a, b = homes.team("a", "b")
    folder = clone(shop, tmp_path / "copy", SHOP)
    remember_in(a, folder, "for the team", scope="team")
    personal = remember_in(a, folder, "personal")
    set_url(folder, "https://github.com/ann/moonshot")

    a.as_caller(folder).repos.mark("never_share")

    with refused():
        a.share(personal.id)
    sync(a, b)
    assert files_holding(b.home, "moonshot") == []


def test_no_reason_to_retire_goes_from_a_marked_folder_to_the_team(memory, shop):
    entry = memory.remember("a global fact", scope="team")
    there = memory.as_caller(shop)
    there.repos.mark("never_share")

    with refused():
        there.retire(entry.id, reason="The shop does it otherwise")

    assert there.retire(entry.id)[0].retired


def test_a_repository_that_git_cannot_read_is_not_taken_for_none(memory, shop):
    repos = memory.as_caller(shop).repos
    repos.mark("never_share"), repos.mark("no_capture")
    (shop / ".git" / "config").write_text("[broken")
    there = memory.as_caller(shop)

    with pytest.raises(AmbiguousError, match="git cannot read"):
        remember_in(memory, shop, "This would be global")
    with pytest.raises(AmbiguousError, match="git cannot read"):
        there.remember("This would get round the mark", scope="team")
    Agent(memory.home, cwd=shop).hears("A prompt about a wombat")

    assert there.remember("Elsewhere", repo=there.repos.meant("example.org/a/b")).repo
    assert not files_holding(memory.home, "wombat")
