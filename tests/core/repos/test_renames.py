import shutil

import pytest

from lorelog import NotAllowedError
from lorelog.engine.log.operation import NewOperation
from lorelog.entries.content import EntryKind
from lorelog.memory.internals import replica_of, store_of
from tests.builders import files_holding, forget_every, sync, sync_all, texts
from tests.repositories import clone, git, needs_git, remember_in, repository, set_url, texts_in

pytestmark = needs_git

SHOP, STORE = "https://github.com/acme/shop", "https://github.com/acme/store"


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop", origin=SHOP)


def test_entries_stay_from_git_init_to_the_first_remote(homes, tmp_path):
    a, b = homes.team("a", "b")
    git(tmp_path, "init", "new")
    git(tmp_path, "init", "other")
    new = tmp_path / "new"

    remember_in(a, new, "before a commit", scope="team")
    assert texts_in(a, tmp_path / "other") == []
    git(new, "commit", "--allow-empty", "-m", "first")
    remember_in(a, new, "before a remote", scope="team")
    git(new, "remote", "add", "origin", SHOP)

    assert texts_in(a, new) == ["before a commit", "before a remote"]
    sync(a, b)
    assert texts_in(b, clone(new, tmp_path / "b", SHOP)) == ["before a commit", "before a remote"]


@pytest.mark.parametrize("url", [STORE, "git@github.com:newco/shop", "https://new.example/x/y"])
def test_after_a_rename_all_clones_have_one_memory(homes, shop, tmp_path, url):
    a, b, c = homes.team("a", "b", "c")
    stale = clone(shop, tmp_path / "stale", SHOP)
    remember_in(a, shop, "before", scope="team")
    remember_in(a, shop, "personal")
    remember_in(b, stale, "twice", scope="team")

    set_url(shop, url)
    remember_in(a, shop, "twice", scope="team")
    remember_in(b, stale, "at the old address", scope="team")
    sync_all(a, b, c)

    everyones = ["at the old address", "before", "twice"]
    assert texts_in(a, shop) == sorted([*everyones, "personal"])
    assert texts_in(b, stale) == texts_in(c, clone(shop, tmp_path / "fresh", url)) == everyones
    assert {entry.repo for entry in c.list()} == {a.as_caller(shop).repos.clone_name}
    assert c.verify() == []
    c.rebuild()
    assert texts(c, repo=url) == texts(c, repo=SHOP) == everyones


def test_a_clone_is_followed_through_renames_a_move_and_the_loss_of_its_remote(memory, shop):
    remember_in(memory, shop, "fact")
    for url in (STORE, SHOP, "https://github.com/acme/mall"):
        shop = shop.rename(shop.with_name(f"{shop.name}-moved"))
        set_url(shop, url)
        assert texts_in(memory, shop) == ["fact"]
        assert memory.list()[0].repo == url.removeprefix("https://")

    git(shop, "remote", "remove", "origin")
    assert memory.as_caller(shop).repos.here() == "github.com/acme/mall"


def test_a_clone_that_only_pulled_follows_a_rename(homes, shop, tmp_path):
    a, b = homes.team("a", "b")
    remember_in(a, shop, "fact", scope="team")
    sync(a, b)
    readers = clone(shop, tmp_path / "b", SHOP)
    git(shop, "commit", "--allow-empty", "-m", "more")
    git(readers, "-c", f"url.{shop}.insteadOf={SHOP}", "pull")
    texts_in(b, readers)

    set_url(readers, "https://github.com/newco/store")

    assert texts_in(b, readers) == ["fact"]


def test_a_new_project_in_the_folder_of_a_deleted_one_is_another(memory, shop):
    remember_in(memory, shop, "fact")
    shutil.rmtree(shop)

    assert texts_in(memory, repository(shop, origin=STORE)) == []


def test_a_change_from_before_the_first_look_is_found_in_what_git_still_shows(memory, tmp_path):
    first = repository(tmp_path / "first")
    cloned = clone(first, tmp_path / "cloned", SHOP)
    root = memory.as_caller(first).repos.clone_name
    memory.remember("under the root", repo=root)
    memory.remember("under the old remote", repo=SHOP)
    git(first, "remote", "add", "origin", "https://github.com/acme/blog")
    set_url(cloned, STORE)

    assert texts_in(memory, first) == ["under the root"]
    assert texts_in(memory, cloned) == ["under the old remote"]


@pytest.mark.parametrize(
    "url", ["https://github.com/acme/service-template", "https://github.com/vendor/commerce", None]
)
@pytest.mark.parametrize("way", ["set-url", "remove and add", "upstream"])
def test_projects_made_from_one_template_stay_apart(homes, tmp_path, url, way):
    if way == "upstream" and url and "template" not in url:
        url += "-starter"  # Under any other name, an `upstream` makes a fork.
    a, b = homes.team("a", "b")
    template = repository(tmp_path / "template", **({"origin": url} if url else {}))
    remember_in(a, template, "template", scope="team")
    projects = [clone(template, tmp_path / name, url or template) for name in ("shop", "blog")]
    for folder in projects:
        remember_in(a, folder, f"early {folder.name}", scope="team")
        own = f"https://github.com/acme/{folder.name}"
        if way == "set-url":
            set_url(folder, own)
        else:
            change = ("rename", "origin", "upstream") if way == "upstream" else ("remove", "origin")
            git(folder, "remote", *change)
            texts_in(a, folder)
            git(folder, "remote", "add", "origin", own)
        remember_in(a, folder, f"late {folder.name}", scope="team")
    sync(a, b)

    for memory in (a, b):
        assert texts_in(memory, template) == ["template"]
        for folder in projects:
            assert texts_in(memory, folder) == [f"early {folder.name}", f"late {folder.name}"]
    a.as_caller(projects[0]).repos.mark("never_share")
    assert remember_in(a, projects[1], "x", scope="team") and remember_in(
        a, template, "x", scope="team"
    )


def test_a_name_that_becomes_two_projects_was_a_template(homes, tmp_path):
    a, b = homes.team("a", "b")
    base = repository(tmp_path / "base", origin=(url := "https://github.com/acme/base"))
    remember_in(a, base, "base", scope="team")
    folders = {
        memory: clone(base, tmp_path / name, url) for memory, name in ((a, "shop"), (b, "blog"))
    }
    for memory, folder in folders.items():
        remember_in(memory, folder, folder.name, scope="team")
        set_url(folder, f"https://github.com/acme/{folder.name}")
        texts_in(memory, folder)
    sync(a, b)

    assert [texts_in(*one) for one in folders.items()] == [["shop"], ["blog"]]
    sync(a, b)
    assert texts_in(a, base) == ["base"]


def test_forks_of_one_repository_are_not_taken_for_two_projects(homes, shop, tmp_path):
    a, b = homes.team("a", "b")
    for memory, name in ((a, "ann"), (b, "bob")):
        folder = clone(shop, tmp_path / name, SHOP)
        remember_in(memory, folder, name, scope="team")
        set_url(folder, f"https://github.com/{name}/shop")
        texts_in(memory, folder)
    sync(a, b)

    assert texts_in(a, shop) == texts_in(b, shop) == ["ann", "bob"]


def test_a_wrong_guess_can_be_put_right_for_everyone(homes, shop, tmp_path):
    a, b = homes.team("a", "b")
    remember_in(a, shop, "old", scope="team")
    store = repository(tmp_path / "store", origin=STORE)
    remember_in(a, store, "new", scope="team")

    assert a.as_caller(store).repos.join("shop").other_names == ["github.com/acme/shop"]
    sync(a, b)
    assert texts_in(b, store) == ["new", "old"]

    assert b.as_caller(store).repos.split("shop").other_names == []
    sync(a, b)
    assert (texts_in(a, shop), texts_in(a, store)) == (["old"], ["new"])


@pytest.mark.parametrize("why", ["personal", "never-share", "team off"])
def test_a_private_name_reaches_my_devices_and_not_the_team(homes, tmp_path, why):
    a, a2, b = homes.team("a", "a2", "b")
    folder = repository(tmp_path / "work", origin="https://github.com/ann/firstname")
    remember_in(a, folder, "fact", scope="me" if why == "personal" else "team")
    set_url(folder, "https://github.com/ann/secondname")
    if why == "never-share":
        a.as_caller(folder).repos.mark("never_share")
    replica_of(a).settings.set("team", why != "team off")

    texts_in(a, folder)
    a.repos.follow_all()
    sync_all(a, a2, b)

    assert texts(a2, repo="github.com/ann/secondname") == ["fact"]
    assert files_holding(b.home, "secondname") == []
    assert why != "personal" or files_holding(b.home, "firstname") == []


def test_the_team_hears_of_an_old_name_only_once_it_has_entries_under_it(homes, shop):
    a, b = homes.team("a", "b")
    personal = remember_in(a, shop, "shared later")
    set_url(shop, STORE)
    a.as_caller(shop).share(personal.id)
    texts_in(a, shop)
    sync(a, b)
    assert files_holding(b.home, "acme/shop") == []

    b.remember("at the old address", scope="team", repo=SHOP)
    sync(a, b)
    a.repos.follow_all()
    sync(a, b)
    assert texts(b, repo=STORE) == ["at the old address", "shared later"]


def test_a_removed_devices_later_alias_and_a_malformed_one_count_for_nothing(homes, shop):
    a, b, c = homes.team("a", "b", "c")
    remember_in(b, shop, "fact", scope="team")
    with store_of(c).writing():
        replica_of(c).append(
            replica_of(c).access().scopes["team"], [NewOperation(EntryKind.ALIAS, b"\xc1")]
        )
    sync_all(a, b, c)
    a.network.remove("b")

    set_url(shop, STORE)
    texts_in(b, shop)
    sync(b, c)
    assert c.list()[0].repo == "github.com/acme/store"
    sync(a, c)

    assert a.list()[0].repo == c.list()[0].repo == "github.com/acme/shop"


def test_computers_agree_on_an_alias_whose_forget_waits_for_a_review(homes, shop):
    a, b, c, d = homes.team("a", "b", "c", "d")
    remember_in(d, shop, "fact", scope="team")
    set_url(shop, STORE)
    texts_in(d, shop)
    sync_all(a, b, c, d)
    assert c.list()[0].repo == "github.com/acme/store"
    a.network.remove("b")

    forget_every(b, "team", EntryKind.ALIAS)
    sync(b, c)
    sync(a, c)

    assert a.list()[0].repo == c.list()[0].repo == "github.com/acme/shop"


def test_an_entry_moves_and_the_move_merges_with_other_edits(homes):
    a, b = homes.team("a", "b")
    entries = [a.remember(f"fact {n}", scope="team", repo=SHOP) for n in range(8)]
    sync(a, b)
    for entry in entries:
        assert a.edit(entry.id, repo=STORE).repo == "github.com/acme/store"
        b.edit(entry.id, f"corrected {entry.text}")
    sync(a, b)

    assert texts(a, repo=STORE) == texts(b, repo=STORE) == [f"corrected {e.text}" for e in entries]

    a.edit(entries[0].id, repo=None)
    b.edit(entries[0].id, repo="my-label")
    sync(a, b)
    assert a.get(entries[0].id).repo == b.get(entries[0].id).repo in (None, "my-label")


def test_a_move_does_not_get_round_never_share(memory):
    private, shared = memory.remember("private", repo=SHOP), memory.remember("x", scope="team")
    replica_of(memory).settings.set("never_share", [SHOP, STORE])

    for id, repo in ((private.id, None), (private.id, "github.com/acme/blog"), (shared.id, SHOP)):
        with pytest.raises(NotAllowedError, match="never-share"):
            memory.edit(id, repo=repo)
    assert memory.edit(private.id, repo=STORE).repo == "github.com/acme/store"


@pytest.mark.parametrize("is_seen", [True, False])
@pytest.mark.parametrize("way", ["clone", "copy"])
def test_copies_of_a_template_with_no_remote_do_not_claim_its_root(memory, tmp_path, way, is_seen):
    template, project = repository(tmp_path / "base"), tmp_path / "project"
    root = memory.as_caller(template).repos.clone_name
    if is_seen:
        remember_in(memory, template, "template")
    if way == "copy":
        memory.remember("template", repo=root, created_at="2020-01-01")
        shutil.copytree(template, project)
    else:
        git(clone(template, project, template), "remote", "remove", "origin")
        memory.remember("template", repo=root)
    if is_seen:
        texts_in(memory, project)

    git(project, "remote", "add", "origin", SHOP)
    remember_in(memory, project, "project")

    assert (texts_in(memory, template), texts_in(memory, project)) == (["template"], ["project"])


@pytest.mark.parametrize("way", ["copy", "pull"])
def test_a_project_that_was_not_cloned_from_its_template_stays_apart(memory, tmp_path, way):
    url = "https://github.com/acme/" + ("base" if way == "copy" else "template")
    template, project = repository(tmp_path / "template", origin=url), tmp_path / "project"
    remember_in(memory, template, "template")
    if way == "copy":
        shutil.copytree(template, project)
    else:
        git(tmp_path, "init", project)
        git(project, "remote", "add", "origin", url)
        git(project, "-c", f"url.{template}.insteadOf={url}", "pull", "origin", "trunk")
    remember_in(memory, project, "project")

    set_url(project, SHOP)

    assert (texts_in(memory, project), texts_in(memory, template)) == (["project"], ["template"])


@pytest.mark.parametrize(("is_cloned", "url"), [(False, STORE), (True, "git@new.example:x/shop")])
def test_a_rename_is_followed_across_a_time_with_no_remote(memory, shop, tmp_path, is_cloned, url):
    folder = clone(shop, tmp_path / "cloned", SHOP) if is_cloned else shop
    memory.remember("from elsewhere", repo=SHOP)
    remember_in(memory, folder, "from here")

    git(folder, "remote", "remove", "origin")
    texts_in(memory, folder)
    git(folder, "remote", "add", "origin", url)

    assert texts_in(memory, folder) == ["from elsewhere", "from here"]


def test_a_project_that_has_left_its_template_is_followed_through_a_rename(memory, tmp_path):
    project = clone(repository(tmp_path / "base"), tmp_path / "shop", "https://x.example/a/base")
    set_url(project, SHOP)
    memory.remember("from elsewhere", repo=SHOP)
    texts_in(memory, project)

    set_url(project, "https://github.com/newco/store")

    assert texts_in(memory, project) == ["from elsewhere"]


@pytest.mark.parametrize("way", ["fresh clone", "store", STORE])
def test_a_rename_and_its_mark_are_found_from_outside_the_clone(memory, shop, tmp_path, way):
    remember_in(memory, shop, "fact")
    memory.as_caller(shop).repos.mark("never_share")
    set_url(shop, STORE)

    if way == "fresh clone":
        repo = memory.as_caller(repository(tmp_path / "fresh", origin=STORE)).repos.here()
    else:
        repo = memory.as_caller(tmp_path).repos.meant(way)

    assert texts(memory, repo=repo) == ["fact"]
    with pytest.raises(NotAllowedError, match="never-share"):
        memory.remember("more", scope="team", repo=repo)


def test_teammates_share_an_address_that_only_one_of_them_redirects(homes, tmp_path):
    a, b = homes.team("a", "b")
    url = "https://git.corp.example/acme/shop"
    mine, theirs = (repository(tmp_path / name, origin=url) for name in ("mine", "theirs"))
    git(mine, "config", "url.https://mirror.corp.example/.insteadOf", "https://git.corp.example/")

    remember_in(a, mine, "fact", scope="team")
    a.repos.follow_all()
    sync(a, b)

    assert texts_in(b, theirs) == ["fact"]
