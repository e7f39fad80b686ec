"""One repository under several names, through the commands, the hook and the page."""

import pytest

from tests.cli.web.serving import running_ui
from tests.hooks import start_block
from tests.repositories import git, needs_git, repository, set_url

pytestmark = needs_git

NAME = "github.com/acme/shop"


@pytest.fixture
def shop(tmp_path):
    return repository(tmp_path / "shop", origin=f"https://{NAME}.git")


def test_a_rename_keeps_the_memory_block_and_a_later_mark_holds(a, shop):
    entry = a.run("remember", "We deploy on Tuesdays", cwd=shop)
    set_url(shop, "git@github.com:acme/store.git")

    block = start_block(a.home, shop)

    assert "Tuesdays" in block and "acme/store" in block
    assert a.run("repo", "never-share", cwd=shop) == {
        "repo": "github.com/acme/store",
        "other_names": [NAME],
        "never_share": True,
        "no_capture": False,
    }
    assert "never-share" in a.refusal("share", entry["id"])
    assert a.run("repo", "split", "shop", cwd=shop)["other_names"] == []
    assert a.run("repo", "join", NAME, cwd=shop)["other_names"] == [NAME]


def test_the_memory_block_of_a_new_clone_has_what_an_alias_filed(homes, shop, tmp_path):
    memory = homes.open("a")
    memory.remember("We deploy on Tuesdays", repo="git@work:acme/shop")
    (tmp_path / ".ssh").mkdir()
    (tmp_path / ".ssh/config").write_text("Host work\n  HostName github.com\n")

    assert "Tuesdays" in start_block(memory.home, shop)


def test_edit_moves_an_entry_to_a_typed_repository_or_refuses(a, shop):
    a.run("remember", "known", cwd=shop)
    id = a.run("remember", "fact")["id"]

    assert a.run("edit", id, "--repo", "acme/shop")["repo"] == NAME
    assert a.texts("--repo", "shop") == ["fact", "known"]
    for command in (("edit", id, "--repo"), ("list", "--repo"), ("config", "set", "never_share")):
        assert NAME in a.refusal(*command, "shpo")
    assert a.attempt("edit", id, "--repo", "shop", "--global").returncode == 2
    assert a.run("edit", id, "--global")["repo"] is None


def test_half_an_address_is_refused_with_the_choices(a, shop):
    a.run("remember", "known", cwd=shop)

    for typed in ("github.com/acme", "https://git.example", "github:acme/shop"):
        assert NAME in a.refusal("repo", "never-share", typed)


def test_the_page_resolves_or_refuses_what_is_typed(a, shop):
    a.run("remember", "known", cwd=shop)

    with running_ui(a) as ui, ui.client() as api:
        added = api.post("/remember", json={"text": "x", "repo": "acme/shop"})
        assert added.json()["result"]["repo"] == NAME
        refusals = [api.post("/remember", json={"text": "x", "repo": "blog"})]
        for name in ("never_share", "no_capture"):
            refusals.append(api.post("/set", json={"name": name, "value": "blog", "seen": ""}))
            saved = api.post("/set", json={"name": name, "value": "shop", "seen": ""})
            assert saved.json()["result"] == NAME

    assert all(one.is_client_error and NAME in one.text for one in refusals)


def test_the_page_refuses_in_a_never_share_folder_what_the_commands_do(a, homes, shop):
    memory, a.cwd = homes.open("a"), shop
    shared, draft = memory.remember("for all", scope="team"), memory.propose("a suggestion")
    a.run("repo", "never-share")
    git(shop, "remote", "add", "upstream", "git@github.com:parent/store")
    note = a.run("remember", "a note")
    assert "never-share" in a.refusal("share", note["id"])

    with running_ui(a) as ui, ui.client() as api:

        def seen(id):
            return {"id": id, "seen": api.post("/entry", json={"id": id}).json()["seen"]}

        answers = [
            api.post("/share", json=seen(note["id"])),
            api.post("/edit", json=seen(shared.id) | {"text": "learned here"}),
            api.post("/remember", json={"text": "learned here", "scope": "team"}),
            api.post("/approve", json={"id": draft.id, "team": True}),
        ]

    assert all("never-share" in answer.text for answer in answers)
    assert memory.list(scope="team") == [shared]


def test_a_clone_where_only_the_hook_has_run_is_followed(homes, shop):
    memory = homes.open("a")
    start_block(memory.home, shop)
    memory.remember("We deploy on Tuesdays", repo=NAME)
    set_url(shop, "git@github.com:acme/store.git")

    assert "Tuesdays" in start_block(memory.home, shop)
